"""The hub's own record of each conversation, whatever the provider keeps."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

import msgspec

from zero_hub import limits
from zero_hub.api import NotFound, ToolCall, one_line, plain
from zero_hub.api.text import shorten_middle
from zero_hub.clock import Clock, Signal
from zero_hub.host.secrets import Secrets
from zero_hub.listeners import Listeners
from zero_hub.mailbox.messages import MESSAGE_PREFIX, parse_id
from zero_hub.store.database import Store

ENTRY_PREFIX = "c_"
_SELECT = "SELECT id, at, kind, text, data FROM transcript WHERE task = ?"
_PAGE_CHARACTERS = 1 << 16
_RECENT_ENTRIES = 40
_NO_END = 1 << 62
_RECENT_CALLS = 500
_CUT = "The agent stopped before this ended."
_UNSEEN = "The hub stopped during this turn. What the agent did next is not shown."
_UNSEEN_SECONDS = 900
"""For how long an agent that the hub has lost sight of is taken to have gone on."""


class EntryKind(StrEnum):
    PERSON = "person"
    """A turn's input that was all the person's."""
    WAKE_UP = "wake-up"
    """Any other input."""
    SAID = "said"
    TOOL = "tool"
    TABLE = "table"
    NOTICE = "notice"


@dataclass(frozen=True, slots=True)
class TranscriptEntry:
    id: int
    at: float
    kind: EntryKind
    text: str
    data: Any

    @property
    def name(self) -> str:
        return f"{ENTRY_PREFIX}{self.id}"


class Transcript:
    def __init__(self, store: Store, clock: Clock, secrets: Secrets) -> None:
        self.changes = Signal(clock)
        self.call_ended: Listeners[[str, ToolCall]] = Listeners()
        self.drafts: dict[str, str] = {}
        """What each agent is in the middle of saying."""
        self._store = store
        self._clock = clock
        self._redact = secrets.redact
        self._open_calls: dict[str, dict[str, tuple[int, float]]] = {}

    def add(self, task: str, kind: EntryKind, text: str, data: object = None) -> int:
        with self._store.transaction():
            self._store.after_commit(self.changes.fire)
            row = self._store.execute(
                "INSERT INTO transcript (task, at, kind, text, data) VALUES (?, ?, ?, ?, ?)",
                *(task, self._clock.now(), kind, self.clean(text), _json(data)),
            )
        return row.lastrowid or 0

    def said(self, task: str, text: str, *, partial: bool) -> None:
        with self._store.transaction():
            self._restore_on_rollback(self.drafts, task)
            if partial:
                self.drafts[task] = self.drafts.get(task, "") + text
                self._store.after_commit(self.changes.fire)
            else:
                self.drafts.pop(task, None)
                self.add(task, EntryKind.SAID, text)

    def called(self, task: str, call: ToolCall, at: float | None = None) -> None:
        """Record a tool call's start, or its end in the same entry."""
        calls = self._open_calls.setdefault(task, {})
        entry, at = calls.get(call.id, (None, self._clock.now() if at is None else at))
        output = None if call.output is None else self._bounded(call.output)
        ended = self._clock.now() if at and output is not None else 0
        call = replace(call, input=self._bounded(call.input), output=output, at=at, ended=ended)
        with self._store.transaction():
            self._restore_on_rollback(calls, call.id)
            if entry is None:
                entry = self.add(task, EntryKind.TOOL, call.name, call)
            else:
                self._store.after_commit(self.changes.fire)
                self._store.execute(
                    "UPDATE transcript SET data = ? WHERE id = ?", _json(call), entry
                )
            if call.output is None:
                calls[call.id] = (entry, at)
            else:
                calls.pop(call.id, None)
                self._store.after_commit(lambda: self.call_ended.announce(task, call))

    def agent_gone(self, task: str) -> None:
        """End the tool calls that it left running. After a crash, only the store knows them."""
        self._open_calls.pop(task, None)
        with self._store.transaction():
            self._store.after_commit(self.changes.fire)
            self._store.execute(
                "UPDATE transcript "
                "SET data = json_set(data, '$.output', ?, '$.failed', json('true'), "
                "'$.ended', min(?, at + ?)) "
                "WHERE json_extract(data, '$.output') IS NULL AND id IN (SELECT id FROM transcript "
                "WHERE task = ? AND kind = 'tool' ORDER BY id DESC LIMIT ?)",
                *(_CUT, self._clock.now(), _UNSEEN_SECONDS, task, _RECENT_CALLS),
            )

    def note_unseen(self, task: str) -> None:
        """Record that its agent outlived the hub, and so may have made calls that nobody heard."""
        for entry in self.last(task, 1):
            self.add(task, EntryKind.NOTICE, _UNSEEN, {"since": entry.at})

    def unseen_spans(self, task: str) -> list[ToolCall]:
        """Each as one failed call with no name."""
        notices = self.last(task, _RECENT_ENTRIES, EntryKind.NOTICE)
        spans = (
            (each, each.data["since"]) for each in notices if each.text == _UNSEEN and each.data
        )
        return [
            ToolCall(each.name, "", "", "", True, since, min(each.at, since + _UNSEEN_SECONDS))
            for each, since in spans
        ]

    def turn_ended(self, task: str) -> None:
        if draft := self.drafts.get(task):
            self.said(task, draft, partial=False)

    def last(
        self, task: str, count: int, kind: EntryKind | None = None, before: int | None = None
    ) -> list[TranscriptEntry]:
        """The newest entries, oldest first."""
        rows = self._store.execute(
            f"{_SELECT} {'AND kind = ?' if kind else ''} AND id < ? ORDER BY id DESC LIMIT ?",
            *([task, kind] if kind else [task]),
            *(before or _NO_END, count),
        ).fetchall()
        return [_entry(*row) for row in reversed(rows)]

    def pages(self, task: str, through: int | None = None) -> Iterator[list[TranscriptEntry]]:
        """Every entry in order. No query stays open between pages, so their reader may wait."""
        after, end = 0, self.end(task) if through is None else through
        while True:
            page, size = [], 0
            query = f"{_SELECT} AND id > ? AND id <= ? ORDER BY id"
            with closing(self._store.execute(query, task, after, end)) as rows:
                while size < _PAGE_CHARACTERS and (row := rows.fetchone()):
                    page.append(_entry(*row))
                    size += len(row[3]) + len(row[4] or "") + 100
            if not page:
                return
            yield page
            after = page[-1].id

    def copy(self, source: str, through: int, task: str) -> int:
        """Begin a transcript with another's entries, and give the id of the last copy."""
        with self._store.transaction():
            self._store.after_commit(self.changes.fire)
            self._store.execute(
                "INSERT INTO transcript (task, at, kind, text, data) "
                "SELECT ?, at, kind, text, data FROM transcript "
                "WHERE task = ? AND id <= ? ORDER BY id",
                *(task, source, through),
            )
        return self.end(task)

    def end(self, task: str) -> int:
        """The id of the newest entry, or 0."""
        newest = "SELECT max(id) FROM transcript WHERE task = ?"
        return self._store.execute(newest, task).fetchone()[0] or 0

    def find(self, tasks: Sequence[str], typed: str) -> tuple[str, int]:
        """An entry's task and id, by its name or that of a message that was delivered in it."""
        where, key = "id = ?", parse_id(typed, ENTRY_PREFIX)
        if sent := parse_id(typed, MESSAGE_PREFIX):
            key = sent
            where = (
                "kind IN ('person', 'wake-up') AND json_extract(data, '$.delivery') = "
                "(SELECT delivery FROM mailbox WHERE id = ?)"
            )
        for task in tasks:
            query = f"SELECT max(id) FROM transcript WHERE task = ? AND {where}"
            if found := self._store.execute(query, task, key).fetchone()[0]:
                return task, found
        raise NotFound(
            f"The conversation of {' or '.join(tasks)} has no message {one_line(typed, 40)!r}.",
            f"`zero read {tasks[0]}` shows the ids.",
        )

    def recent_calls(self, task: str) -> list[ToolCall]:
        return [ToolCall(**entry.data) for entry in self.last(task, _RECENT_CALLS, EntryKind.TOOL)]

    def recent_turns(self, task: str, last_ended: float) -> list[ToolCall]:
        """Each as one call, for an agent that reports none. A turn ends with its answer."""
        turns: list[ToolCall] = []
        for entry in self.last(task, _RECENT_ENTRIES):
            if entry.kind in (EntryKind.PERSON, EntryKind.WAKE_UP):
                turns.append(ToolCall(entry.name, "", "", "", at=entry.at))
            elif turns and entry.kind is EntryKind.SAID:
                turns[-1] = replace(turns[-1], output=entry.text, ended=entry.at)
        if turns and not turns[-1].ended:
            turns[-1] = replace(turns[-1], ended=last_ended)
        return turns

    def result(self, task: str) -> str | None:
        """The task's last answer."""
        row = self._store.execute("SELECT text FROM results WHERE task = ?", task).fetchone()
        return row[0] if row else None

    def set_result(self, task: str, text: str) -> None:
        with self._store.transaction():
            self._store.execute("REPLACE INTO results VALUES (?, ?)", task, self.clean(text))

    def forget(self, task: str) -> None:
        for table in ("transcript", "results"):
            self._store.execute(f"DELETE FROM {table} WHERE task = ?", task)

    def clean(self, text: str) -> str:
        return self._redact(plain(text))

    def _restore_on_rollback(self, held: dict[str, Any], key: str) -> None:
        before = held.get(key)
        self._store.on_rollback(
            lambda: held.pop(key, None) if before is None else held.update({key: before})
        )

    def _bounded(self, text: str) -> str:
        return shorten_middle(self.clean(text), limits.TOOL_TEXT_CHARACTERS, "\n[…]\n")


def _entry(key: int, at: float, kind: str, text: str, data: str | None) -> TranscriptEntry:
    return TranscriptEntry(key, at, EntryKind(kind), text, data and msgspec.json.decode(data))


def _json(data: object) -> str | None:
    return None if data is None else msgspec.json.encode(data).decode()
