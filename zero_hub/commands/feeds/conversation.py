"""One task's conversation and queue, a page at a time and then as they change."""

import asyncio
from dataclasses import dataclass, field
from typing import NoReturn

from zero_hub.api import Caller, Result, one_line
from zero_hub.api.agents import split_ending
from zero_hub.clock import Changes
from zero_hub.commands.feeds.board import GAP_SECONDS
from zero_hub.follows.events import Events
from zero_hub.mailbox.mailbox import Mailbox
from zero_hub.mailbox.messages import FROM_TOPICS, Fate, Message, MessageKind
from zero_hub.transcripts.transcript import EntryKind, Transcript, TranscriptEntry

_PAGE = 60
_CAUSES = 8
_QUEUED = 200
_DRAFT_CHARACTERS = 8_000


@dataclass
class ConversationFeed:
    task: str
    changes: Changes
    transcript: Transcript
    mailbox: Mailbox
    events: Events
    _newest: int = 0
    _running: set[int] = field(default_factory=set)
    """The tool calls that were sent without their ends."""

    async def run(self, caller: Caller) -> NoReturn:
        draft, queue = "", None
        while True:
            seen = self._signals()
            update, said = self._news(), self._draft()
            if (waiting := self._queue()) != queue:
                update["queue"] = queue = waiting
            if update or said != draft:
                await caller.emit(Result(update | {"draft": (draft := said)}))
            await self._change_since(seen)
            await asyncio.sleep(GAP_SECONDS)

    def page(self, after: int, before: int | None) -> dict[str, object]:
        """With `more`, there are entries between `after` and the first of these."""
        found = [
            e for e in self.transcript.last(self.task, _PAGE + 1, before=before) if e.id > after
        ]
        entries = found[-_PAGE:]
        self._newest = entries[-1].id if entries else self._newest
        return {"entries": list(map(self._shown, entries)), "more": len(found) > _PAGE}

    def _news(self) -> dict[str, object]:
        calls = [self.transcript.last(self.task, 1, before=n + 1) for n in self._running]
        ended = [self._shown(entry) for found in calls for entry in found if not _runs(entry)]
        grown = self.transcript.end(self.task) > self._newest
        page = self.page(self._newest, None) if grown else {}
        return page | {"ended": ended} if ended else page

    def _shown(self, entry: TranscriptEntry) -> dict[str, object]:
        shown: dict[str, object] = {"id": entry.id, "at": entry.at, "kind": entry.kind}
        shown["text"] = entry.text
        if entry.kind is EntryKind.SAID:
            shown["text"], shown["ending"] = split_ending(entry.text)
        elif entry.kind is EntryKind.TOOL:
            (self._running.add if _runs(entry) else self._running.discard)(entry.id)
            shown["call"] = entry.data
        elif entry.kind is EntryKind.TABLE:
            shown["table"] = entry.data
        elif entry.kind is EntryKind.WAKE_UP and entry.data:
            causes = self.mailbox.in_delivery(entry.data.get("delivery"), _CAUSES + 1)
            shown |= {"causes": self._lines(causes[:_CAUSES]), "more": len(causes) > _CAUSES}
        return shown

    def _draft(self) -> str:
        draft = self.transcript.clean(self.transcript.drafts.get(self.task, ""))
        if len(draft) <= _DRAFT_CHARACTERS:
            return draft
        start, end = draft[:-_DRAFT_CHARACTERS], draft[-_DRAFT_CHARACTERS:]
        return f"```\n{end}" if start.count("```") % 2 else end  # a cut block of code stays one

    def _queue(self) -> list[dict[str, object]]:
        return self._lines(self.mailbox.waiting(self.task, _QUEUED))

    def _lines(self, messages: list[Message]) -> list[dict[str, object]]:
        """The person's words whole, and a line for anything else."""
        events = self.events.get(m.event for m in messages if m.event)
        lines: list[dict[str, object]] = []
        for message in messages:
            title, text = message.title, message.text
            if message.event:
                title, text = events[message.event].event.text, events[message.event].event.body
            followed = message.kind in FROM_TOPICS
            lines.append(
                {
                    "id": message.name,
                    "kind": message.kind,
                    "topic": message.peer if followed else "",
                    "draft": message.fate is Fate.DRAFT,
                    "title": one_line(title),
                    "text": text if message.kind is MessageKind.PERSON else one_line(text[:1000]),
                }
            )
        return lines

    def _signals(self) -> tuple[int, int]:
        return self.changes.count, self.transcript.changes.count

    async def _change_since(self, seen: tuple[int, int]) -> None:
        waits = [
            asyncio.create_task(signal.until(lambda: self._signals() != seen))
            for signal in (self.changes, self.transcript.changes)
        ]
        try:
            await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for wait in waits:
                wait.cancel()


def _runs(entry: TranscriptEntry) -> bool:
    return entry.data["output"] is None
