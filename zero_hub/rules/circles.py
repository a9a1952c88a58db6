"""Keeps what a rule's task does from setting that rule off again, at once or through others."""

from dataclasses import dataclass

from zero_hub.api import Source
from zero_hub.api.sources import Cause
from zero_hub.follows.events import StoredEvent
from zero_hub.follows.ownership import Ownerships
from zero_hub.follows.rule_records import RuleRecords, StartedItem
from zero_hub.tasks.activity import Activity
from zero_hub.tasks.repository import Tasks
from zero_hub.turns.own_events import OwnEventFilter

_RECENT_SECONDS = 86400
_UNSURE_ROUNDS = 3
"""How often a rule may start on events that its own tasks perhaps caused, one after another."""


@dataclass(frozen=True)
class EventOrigin:
    """The rule's task that caused an event."""

    started: StartedItem
    sure: bool

    @property
    def chain(self) -> tuple[str, ...]:
        return (*self.started.chain, self.started.rule)

    def closes_circle(self, rule: str) -> bool:
        return self.chain.count(rule) >= (1 if self.sure else _UNSURE_ROUNDS)


@dataclass
class CircleFinder:
    records: RuleRecords
    tasks: Tasks
    activity: Activity
    ownerships: Ownerships
    own_events: OwnEventFilter

    def owner(self, stored: StoredEvent) -> StartedItem | None:
        """The rule's task that made the event's item, such as by opening that pull request."""
        item = stored.event.item
        topic = item.topic if item else ""
        owners = [each.task for each in self.ownerships.by_topic.get(topic, {}).values()]
        found = map(self.records.started.by_task.get, sorted(self.tasks.whole_teams(owners)))
        return next(filter(None, found), None)

    async def origin(self, stored: StoredEvent, *, maybe_own: bool) -> EventOrigin | None:
        if maybe_own or await self.own_events.is_reply(stored):
            recent = {
                task: started
                for started in self.records.started.all()
                if started.task in self.tasks
                for task in self.tasks.whole_teams([started.task])
                if self._was_at_work(task, stored)
            }
            verdicts = await self.own_events.who_caused(stored, list(recent))
            suspects = [EventOrigin(recent[task], sure) for task, sure in verdicts.items()]
            if suspects:
                return max(suspects, key=lambda each: (each.sure, len(each.chain)))
        owner = self.owner(stored)
        return EventOrigin(owner, sure=True) if owner else None

    def count_round(self, name: str, stored: StoredEvent, cause: Cause) -> None:
        """Count an event that is to start a task, if its source cannot say who caused it.

        It may be anyone's, so it is never skipped. However many follow one start are one round.
        """
        given, state = self.own_events.plugins.sources.get(stored.source), self.records.states[name]
        if not given or type(given.value).made_by is not Source.made_by or cause == "outside":
            return
        started = [each for each in self.records.started.of_rule(name) if each.task in self.tasks]
        steered = any(self.tasks[each.task].person_wrote_at > state.round_at for each in started)
        follows_work = any(self._was_at_work(each.task, stored) for each in reversed(started))
        if cause == "human" or steered or not follows_work:
            self.records.states.update(name, rounds=0, round_at=stored.at)
        elif state.round_at <= started[-1].at <= stored.at:
            self.records.states.update(name, rounds=state.rounds + 1, round_at=stored.at)

    def _was_at_work(self, task: str, stored: StoredEvent) -> bool:
        last = self.tasks[task].ended_at or self.tasks[task].created
        return self.activity.busy(task) or last > stored.at - _RECENT_SECONDS
