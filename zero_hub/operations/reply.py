"""Answering an event where it came from."""

from dataclasses import dataclass

from zero_hub.api import NotAllowed, Posted
from zero_hub.clock import Clock
from zero_hub.follows.events import Events, StoredEvent
from zero_hub.follows.poller import Poller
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

    async def reply(
        self, stored: StoredEvent, text: str, task: str | None, *, resolve: bool = False
    ) -> Posted:
        """Post as the person, or as a `task`, which its own post will then not wake."""
        fates = [m.fate for m in self.mailbox.of_event(stored.id) if m.task == task]
        if task and not set(fates) - {Fate.HELD, Fate.DISCARDED}:
            raise NotAllowed(f"Event {stored.name} did not come to this task.")
        source = self.poller.source(stored.source)
        with self.own_events.replying(task):
            posted = await source.plugin.run(
                lambda: source.value.reply(
                    stored.topic, stored.event, text, source.plugin.context, resolve=resolve
                ),
                source.value.timeout,
            )
            if not isinstance(posted, Posted):
                raise source.plugin.record_fault(
                    "answered a reply with something that is not a Posted"
                )
            source.plugin.checked(
                [posted.keys, posted.topics, [posted.url]], list[list[str]], "a Posted"
            )
            if task:
                with self.store.transaction():
                    for topic in {stored.topic, *posted.topics}:
                        for key in posted.keys:
                            self.events.note_post(task, topic, key, self.clock.now())
                    self.breaker.posted(task, stored.topic)
        if posted.unfinished:
            raise posted.unfinished
        return posted
