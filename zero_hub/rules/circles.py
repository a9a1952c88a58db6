"""Keeps what a rule's task does from setting that rule off again, at once or through others."""

from dataclasses import dataclass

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
        owners = [each.task for each in self.ownerships.all() if each.topic == topic]
        found = map(self.records.started.by_task.get, sorted(self.tasks.whole_teams(owners)))
        return next(filter(None, found), None)

    async def origin(self, stored: StoredEvent, *, maybe_own: bool) -> EventOrigin | None:
        if maybe_own or await self.own_events.is_reply(stored):
            recent = {
                task: started
                for started in self.records.started.all()
                if started.task in self.tasks
                for task in self.tasks.whole_teams([started.task])
                if self.activity.busy(task)
                or (self.tasks[task].ended_at or 0) > stored.at - _RECENT_SECONDS
            }
            verdicts = await self.own_events.who_caused(stored, list(recent))
            suspects = [EventOrigin(recent[task], sure) for task, sure in verdicts.items()]
            if suspects:
                return max(suspects, key=lambda each: (each.sure, len(each.chain)))
        owner = self.owner(stored)
        return EventOrigin(owner, sure=True) if owner else None
