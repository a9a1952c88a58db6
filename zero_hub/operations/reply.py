"""Answering an event where it came from."""

import contextlib
import hashlib
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import product

from zero_hub.api import Event, InvalidInput, NotAllowed, NotFound, Posted, Source, one_line, plain
from zero_hub.clock import Clock
from zero_hub.follows.events import Events, StoredEvent
from zero_hub.follows.model import Follows
from zero_hub.follows.ownership import Ownerships
from zero_hub.follows.poller import Poller
from zero_hub.host.registry import Registered
from zero_hub.mailbox.loop_breaker import LoopBreaker
from zero_hub.mailbox.mailbox import Mailbox
from zero_hub.mailbox.messages import Fate
from zero_hub.store.database import Store
from zero_hub.turns.own_events import OwnEventFilter


@dataclass
class Replier:
    store: Store
    clock: Clock
    events: Events
    mailbox: Mailbox
    breaker: LoopBreaker
    poller: Poller
    own_events: OwnEventFilter
    follows: Follows
    ownerships: Ownerships
    _begun_here: deque[str] = field(default_factory=lambda: deque(maxlen=1000))
    """The marks of this hub's latest replies. To say one of those again is the agent's choice."""

    async def find(self, typed: str, task: str | None) -> StoredEvent:
        """The event with an id or a link. For a comment that was never stored, its id is 0."""
        link = typed.strip()
        if "://" not in link:
            found = self.events.find(link)
        else:
            numbers = self.events.with_link(link)
            number = next((n for n in numbers if self._came_to(task, n)), None)
            if number is None:
                return await self._look_up(link, task)
            found = self.events.get([number])[number]
        if not self._came_to(task, found.id):
            raise NotAllowed(f"Event {found.name} did not come to this task.")
        return found

    def _came_to(self, task: str | None, event: int) -> bool:
        fates = {m.fate for m in self.mailbox.of_event(event) if m.task == task}
        return task is None or bool(fates - {Fate.HELD, Fate.DISCARDED})

    async def _look_up(self, link: str, task: str | None) -> StoredEvent:
        for name, given in self.poller.plugins.sources.items():
            if found := await _ask(given, link):
                topic, event = found
                follows = task and (
                    self.follows.one(task, topic) or self.ownerships.one(task, topic)
                )
                if task and not follows:
                    raise NotAllowed(f"This task does not follow {topic}.", "Follow it first.")
                if task and not event.trusted:
                    raise NotAllowed(
                        "That comment is not from a trusted author, and is not released."
                    )
                return StoredEvent(0, topic, name, self.clock.now(), event)
        raise NotFound(
            f"No comment that can be answered has the link {one_line(link, 200)}.",
            "Copy the link of the comment itself, or give an event's id, such as e_12.",
        )

    async def reply(
        self, stored: StoredEvent, text: str, task: str | None, *, resolve: bool = False
    ) -> Posted:
        """Post as the person, or as a `task`, which its own post will then not wake.

        A turn that a stop of the hub cut goes again, and may not remember its replies. So each is
        marked as begun and as made, and one from before the stop is not posted again.
        """
        mark = self._mark(stored, text, task) if task else ""
        with self.own_events.replying(task):
            if task and mark and await self._was_made(stored, text, task, mark):
                if resolve:
                    with contextlib.suppress(InvalidInput):  # it has no thread
                        await self._post(stored, "", task, "", resolve=True)
                return Posted([], note="You sent this before the hub stopped: not posted again.")
            posted = await self._post(stored, text, task, mark, resolve=resolve)
        if posted.unfinished:
            raise posted.unfinished
        return posted

    def _mark(self, stored: StoredEvent, text: str, task: str) -> str:
        """Names this reply in the task's running turn, if there is one."""
        turn = self.mailbox.with_fate(task, Fate.FROZEN)
        if not (turn and text.strip()):
            return ""
        about = f"{stored.event.url or stored.event.key}\n{text}"
        return f"reply {turn[0].delivery} {hashlib.sha256(about.encode()).hexdigest()}"

    async def _was_made(self, stored: StoredEvent, text: str, task: str, mark: str) -> bool:
        began = self.events.post_time(task, stored.topic, mark)
        if began is None or mark in self._begun_here:
            return False
        if self.events.post_time(task, stored.topic, f"{mark} made") is not None:
            return True
        # The hub stopped before the answer came, so only the topic can tell.
        await self.poller.read_now(stored.topic)
        for later in self.events.since(stored.topic, began):
            said = later.event.body.startswith(plain(text).strip())
            if said and not self.events.was_posted(None, later):
                self._note(task, [stored.topic], [later.event.key, f"{mark} made"])
                return True
        return False

    async def _post(
        self, stored: StoredEvent, text: str, task: str | None, mark: str, *, resolve: bool
    ) -> Posted:
        source = self.poller.source(stored.source)
        if task and mark:
            self._begun_here.append(mark)
            self._note(task, [stored.topic], [mark])
        posted = await source.plugin.run(
            lambda: source.value.reply(
                stored.topic, stored.event, text, source.plugin.context, resolve=resolve
            ),
            source.value.timeout,
        )
        if not isinstance(posted, Posted):
            raise source.plugin.record_fault("answered a reply with something that is not a Posted")
        source.plugin.checked(
            [posted.keys, posted.topics, [posted.url]], list[list[str]], "a Posted"
        )
        if task:
            made = [f"{mark} made"] if mark and not posted.unfinished else []
            with self.store.transaction():
                self._note(task, {stored.topic, *posted.topics}, [*posted.keys, *made])
                self.breaker.posted(task, stored.topic)
        return posted

    def _note(self, task: str, topics: Iterable[str], keys: Iterable[str]) -> None:
        with self.store.transaction():
            for topic, key in product(topics, keys):
                self.events.note_post(task, topic, key, self.clock.now())


async def _ask(given: Registered[Source], link: str) -> tuple[str, Event] | None:
    source = given.value

    async def find() -> tuple[str, Event] | None:
        return await source.find_event(link, given.plugin.context) if source.claim(link) else None

    if type(source).find_event is Source.find_event:  # asking would start its loop
        return None
    return await given.plugin.run(find, source.timeout)
