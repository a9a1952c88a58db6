"""Keeps a rule's task asleep through news that leaves it nothing to do.

Nothing is dropped: such news goes along with the task's next wake-up.
"""

from dataclasses import dataclass

from zero_hub.api import ALL_CLEAR, PullStatus
from zero_hub.follows.events import Events
from zero_hub.follows.model import Follows
from zero_hub.follows.ownership import Ownerships
from zero_hub.follows.poller import Poller
from zero_hub.follows.router import TROUBLE_TITLE
from zero_hub.follows.rule_records import UNMATCHED, RuleRecords, StartedItem, mailbox_of
from zero_hub.mailbox.mailbox import Mailbox
from zero_hub.mailbox.messages import Fate, Message
from zero_hub.tasks.repository import Tasks


@dataclass
class QuietNews:
    tasks: Tasks
    mailbox: Mailbox
    events: Events
    follows: Follows
    ownerships: Ownerships
    poller: Poller
    rules: RuleRecords

    async def screen(self, task: str) -> None:
        """Call it as a turn is about to start, so that it goes by how things stand then."""
        if (item := self.rules.started.by_task.get(task)) is None:
            return
        if any(self._is_about_item(message, item) for message in self._waking(task)):
            # A merge closes its issue, and the issue may be the first to be read.
            for follow in self.follows.of_task(task):
                if follow.own:
                    await self.poller.read_now(follow.topic)
        merged = {pull.state for pull in self.ownerships.pulls_of([task])} == {"merged"}
        for message in self._waking(task):
            closed = merged and self._is_about_item(message, item)
            if closed or self._is_for_others(message, item):
                self.mailbox.revise(message, due=None)
            elif (since := self._carded_since(message, item)) is not None:
                # A task that worked meanwhile may have a step to try again. Without its subject
                # the notice is not cancelled by the recovery, which then wakes the task.
                worked = (self.tasks[task].ended_at or since) >= since
                self.mailbox.revise(message, due=None, subject=None if worked else message.subject)

    def _waking(self, task: str) -> list[Message]:
        return [m for m in self.mailbox.with_fate(task, Fate.QUEUED) if m.due is not None]

    def _is_about_item(self, message: Message, item: StartedItem) -> bool:
        """Whether it is about the state of the task's item, as opposed to what someone said."""
        if not message.event:
            return message.subject == UNMATCHED
        event = self.events.get([message.event])[message.event].event
        if event.item:
            return not event.item.matches
        is_own = self.ownerships.one(item.task, item.topic) is not None
        return message.peer == item.topic and not (event.body or is_own)

    def _is_for_others(self, message: Message, item: StartedItem) -> bool:
        """A fact, such as green checks, about a pull request that is in others' hands."""
        follow = self.follows.one(message.task, message.peer)
        if not (message.event and follow and follow.adopted):
            return False
        pull = self.poller.topics[follow.topic].pull
        event = self.events.get([message.event])[message.event].event
        if pull is None:
            return False
        if event.priority == ALL_CLEAR and not pull.draft:
            return True
        # A red branch is an item with no topic, and its task is there to mend the base.
        if item.topic and _waits_for_base(pull):
            return not (event.body and event.author)
        return _needs_nothing(pull) and not event.body

    def _carded_since(self, message: Message, item: StartedItem) -> float | None:
        """When it began, if this tells of trouble that the task's rule has too, and so a card."""
        topics = self.poller.topics
        if message.title != TROUBLE_TITLE or message.peer not in topics:
            return None
        healths = [
            self.poller.health(follow.topic)
            for follow in self.follows.of_task(mailbox_of(item.rule))
            if topics[follow.topic].source == topics[message.peer].source
        ]
        return min((each.failing_since for each in healths if each.failures), default=None)


def _waits_for_base(pull: PullStatus) -> bool:
    """All that fails does so on the base too. The task is woken when that is mended."""
    waits = all(each.kind == "checks" or each.waits_for == "reviewers" for each in pull.blockers)
    return pull.state == "open" and waits and 0 < pull.checks.failed == pull.checks.failed_on_base


def _needs_nothing(pull: PullStatus) -> bool:
    """A review that nobody has been asked for is the author's to ask for."""
    others = ("checks", "reviewers") if pull.reviews.requested else ("checks",)
    checks = pull.checks
    in_doubt = checks.failed or (checks.skipped and not checks.passed)
    waits = all(each.waits_for in others for each in pull.blockers)
    return pull.state == "open" and waits and not in_doubt
