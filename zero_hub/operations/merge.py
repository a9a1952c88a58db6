"""Merging a task's own pull request: the card that asks, and carrying out a yes."""

import contextlib
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal

import msgspec

from zero_hub.api import InvalidInput, MergeResult, PullStatus, TryLater, ZeroError, one_line
from zero_hub.api.agents import Answer, AskKind, AskState
from zero_hub.asks.inbox import Inbox
from zero_hub.asks.merge_wording import merge_card
from zero_hub.asks.model import Ask
from zero_hub.background import BackgroundJobs
from zero_hub.clock import Changes, Clock
from zero_hub.follows.model import Follows, Topics
from zero_hub.follows.ownership import Ownerships
from zero_hub.follows.poller import Poller
from zero_hub.host.secrets import Secrets
from zero_hub.mailbox.mailbox import Mailbox
from zero_hub.mailbox.messages import MessageKind
from zero_hub.store.database import Store
from zero_hub.store.records import Records
from zero_hub.tasks.model import Task
from zero_hub.tasks.repository import Tasks

_RETRY_SECONDS = (5, 15, 60, 300, 900, 1800)


class Merge(msgspec.Struct, frozen=True, omit_defaults=True):
    """Where the merge of one commit stands. While there is one, its topic gets no new card."""

    topic: str
    source: str
    task: str
    commit: str
    base: str
    state: Literal["asked", "agreed", "settled"]
    """`agreed` commits with the person's yes, and lasts until the forge has answered."""
    declined: bool = False
    tries: int = 0
    retry_at: float = 0

    def is_about(self, pull: PullStatus) -> bool:
        return (pull.head, pull.base_branch) == (self.commit, self.base)


class Merges(Records[Merge]):
    """By topic."""

    def __init__(self, store: Store, changes: Changes) -> None:
        super().__init__(store, "merges", Merge, changes.fire)


def obstacle(pull: PullStatus) -> str:
    """Why it may not be merged now. A commit that the queue ejected may be tried again."""
    if pull.state != "open":
        return f"It is {pull.state}."
    blockers = [each.text for each in pull.blockers if each.kind != "ejected"]
    if pull.ready or (pull.blockers and not blockers):
        return ""
    return f"It is not ready: {'; '.join(blockers) or 'the forge does not say why'}."


@dataclass
class Merger:
    store: Store
    clock: Clock
    changes: Changes
    jobs: BackgroundJobs
    secrets: Secrets
    tasks: Tasks
    inbox: Inbox
    mailbox: Mailbox
    topics: Topics
    follows: Follows
    ownerships: Ownerships
    poller: Poller
    merges: Merges
    _under_way: set[str] = field(default_factory=set)

    async def run(self) -> None:
        """Keep the cards in step with the pull requests, and carry out each yes."""
        while True:
            self._review()
            later = []
            for merge in self.merges.all():
                if merge.state != "agreed" or merge.topic in self._under_way:
                    continue
                if 0 < merge.retry_at - self.clock.now() <= _RETRY_SECONDS[-1]:
                    later.append(merge.retry_at)
                else:
                    self._under_way.add(merge.topic)
                    self.jobs.keep(partial(self._in_background, merge.topic))
            await self.changes.wait(min(later, default=None))

    def own_pull(self, task: Task, number: int | None) -> tuple[str, PullStatus]:
        """The topic and the status of the task's one open pull request, or of that number."""
        owned = self.ownerships.with_pulls(task.id)
        pulls = [(each.topic, pull) for each, pull in owned if number in (None, pull.number)]
        if not pulls:
            raise InvalidInput(
                f"{task.name} has no pull request{f' #{number}' if number else ''} of its own.",
                "Only one that it opened, or was given with `zero spawn --pr`, can be merged.",
                code="no_pull",
            )
        *others, (topic, pull) = [each for each in pulls if each[1].state == "open"] or pulls[-1:]
        if others:
            links = ", ".join([*(each.url for _, each in others), pull.url])
            raise InvalidInput(
                f"{task.name} has several open pull requests: {links}.", "Name one with --pr."
            )
        if pull.state == "open" and not self.follows.one(task.id, topic):
            remedy = f"`zero follow {pull.url} --session {task.id}` follows it again."
            if task.archived_at is not None:
                remedy = f"Bring it back with `zero unarchive {task.id}`."
            raise InvalidInput(f"{task.name} no longer follows {pull.url}.", remedy)
        return topic, pull

    async def ask_for(self, task: Task, topic: str) -> Ask | None:
        """Raise the card at an agent's request. None if the person has agreed already."""
        await self.poller.read_now(topic)
        pull = self._pull(task.id, topic)
        if why := obstacle(pull) if pull else "It is no longer followed.":
            raise InvalidInput(why, "Your person is asked once it is ready.", code="not_ready")
        assert pull
        self._review()
        if (merge := self.merges.get(topic)) and merge.state == "agreed":
            return None
        return self._card(topic) or self._ask(task.id, topic, pull)

    async def merge_now(self, task: Task, topic: str, pull: PullStatus) -> MergeResult:
        """For the person's own command. `TryLater` means that the hub goes on trying."""
        await self.changes.until(lambda: topic not in self._under_way)
        if topic not in self.topics or pull.state != "open":
            verdict = _verdict(self._pull(task.id, topic) or pull, pull.head, pull.base_branch)
            return verdict or MergeResult("refused", reason="It is no longer followed.")
        with self.store.transaction():
            if card := self._card(topic):
                self.inbox.close(card.id, Answer(AskState.ANSWERED))
            self._record(task.id, topic, pull, "agreed")
        self._under_way.add(topic)
        try:
            return await self._attempt(self.merges[topic], watched=True)
        finally:
            self._under_way.discard(topic)
            self.changes.fire()

    def settle(self, ask: Ask, answer: Answer) -> None:
        """Record the answer to a card, in the transaction that closes it."""
        topic, commit = ask.about
        merge = self.merges.get(topic)
        if merge is None or merge.commit != commit:
            return
        agreed = answer.state is AskState.ANSWERED
        self.merges.update(topic, state="agreed" if agreed else "settled", declined=not agreed)
        if answer.text or not agreed:
            self.mailbox.put(
                merge.task,
                MessageKind.ANSWER,
                f"{'Yes' if agreed else 'No'}. {answer.text}".strip(),
                title=f'Your person\'s answer to "Merge it?" for {topic} at {commit[:7]}',
                delay=0 if answer.text and not agreed else None,
                peer=ask.id,
            )

    def _review(self) -> None:
        for merge in self.merges.all():
            if merge.state != "agreed" and (why := self._outdated(merge)):
                with self.store.transaction():
                    if card := self._card(merge.topic):
                        self.inbox.close(card.id, Answer(AskState.WITHDRAWN, why))
                    self.merges.remove(merge.topic)
        for topic in self.topics.all():
            if topic.pull and topic.pull.ready and topic.id not in self.merges:
                for follow in self.follows.of_topic(topic.id):
                    if follow.own and follow.task in self.tasks:
                        self._ask(follow.task, topic.id, topic.pull)
                        break

    def _outdated(self, merge: Merge) -> str:
        pull = self._pull(merge.task, merge.topic)
        if pull and pull.state != "open":
            return obstacle(pull)
        if not (pull and self.follows.one(merge.task, merge.topic)):
            return "Its task no longer follows it."
        if not merge.is_about(pull):
            return _changed(pull, merge.commit)
        return "" if merge.declined else obstacle(pull)

    def _ask(self, task: str, topic: str, pull: PullStatus, refusal: str = "") -> Ask:
        with self.store.transaction():
            self._record(task, topic, pull, "asked")
            card, label = merge_card(pull, refusal), self.tasks[task].label
            return self.inbox.open(
                card, lasting=True, task=task, agent=label, about=(topic, pull.head)
            )

    def _record(
        self, task: str, topic: str, pull: PullStatus, state: Literal["asked", "agreed"]
    ) -> None:
        source = self.topics[topic].source
        self.merges.put(topic, Merge(topic, source, task, pull.head, pull.base_branch, state))

    def _card(self, topic: str) -> Ask | None:
        cards = self.inbox.open_asks(AskKind.MERGE)
        return next((ask for ask in cards if ask.about[0] == topic), None)

    def _pull(self, task: str, topic: str) -> PullStatus | None:
        ownership = self.ownerships.one(task, topic)
        return self.ownerships.pull(ownership) if ownership else None

    async def _in_background(self, topic: str) -> None:
        with contextlib.suppress(TryLater):
            await self._attempt(self.merges[topic], watched=False)
        self._under_way.discard(topic)
        self.changes.fire()

    async def _attempt(self, merge: Merge, *, watched: bool) -> MergeResult:
        """Unless the person has `watched` it fail, a refusal that is theirs to mend gets a card."""
        try:
            result = await self._send(merge)
        except ZeroError as error:
            if isinstance(error, TryLater) and merge.tries < len(_RETRY_SECONDS):
                wait = min(max(_RETRY_SECONDS[merge.tries], error.after or 0), _RETRY_SECONDS[-1])
                retry_at = self.clock.now() + wait
                self.merges.update(merge.topic, tries=merge.tries + 1, retry_at=retry_at)
                raise
            result = MergeResult("refused", reason=str(error))
        result = replace(result, reason=self.secrets.redact(one_line(result.reason, 600)))
        with self.store.transaction():
            self.merges.update(merge.topic, state="settled")
            if result.state == "refused":
                self._pass_on(merge, result, watched=watched)
        self.poller.hint(merge.topic)
        return result

    async def _send(self, merge: Merge) -> MergeResult:
        """The yes may be hours old, so the pull request is read first."""
        await self.poller.read_now(merge.topic)
        pull = self._pull(merge.task, merge.topic)
        if pull and (verdict := _verdict(pull, merge.commit, merge.base)):
            return verdict
        source = self.poller.source(merge.source)
        given = await source.plugin.run(
            lambda: source.value.merge(merge.topic, merge.commit, source.plugin.context),
            source.value.timeout,
        )
        return source.plugin.checked(given, MergeResult, "a MergeResult")

    def _pass_on(self, merge: Merge, refusal: MergeResult, *, watched: bool) -> None:
        pull = self._pull(merge.task, merge.topic)
        if pull is None or self._outdated(merge):  # the task has had the event that says why
            return
        if refusal.author_can_mend:
            title = f"Your person agreed to merge {merge.commit[:7]}, but it was refused. Fix this"
            self.mailbox.put(
                merge.task, MessageKind.NOTICE, refusal.reason, title=title, peer=merge.topic
            )
        elif not watched:
            self._ask(merge.task, merge.topic, pull, refusal.reason)


def _verdict(pull: PullStatus, commit: str, base: str) -> MergeResult | None:
    """The result, if it is plain without asking the forge to merge."""
    if pull.state == "merged":
        return MergeResult("merged")
    if pull.state == "closed":
        return MergeResult("refused", reason="It is closed. Reopen it first.")
    if (pull.head, pull.base_branch) != (commit, base):
        return MergeResult("refused", reason=_changed(pull, commit))
    if pull.waits_for == "queue":
        return MergeResult("queued")
    return MergeResult("refused", reason=why) if (why := obstacle(pull)) else None


def _changed(pull: PullStatus, commit: str) -> str:
    if pull.head != commit:
        return f"It has been pushed to, and is now at {pull.head[:7]}."
    return f"Its base is now {one_line(pull.base_branch, 100)}."
