"""The hub's own record of each conversation, whatever the provider keeps."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

import msgspec

from zero_hub import limits
from zero_hub.api import ToolCall, plain
from zero_hub.clock import Clock, Signal
from zero_hub.store.database import Store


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
class Entry:
    id: int
    at: float
    kind: EntryKind
    text: str
    data: Any


class Transcript:
    def __init__(self, store: Store, clock: Clock, redact: Callable[[str], str]) -> None:
        self.changes = Signal(clock)
        self.drafts: dict[str, str] = {}
        """What each agent is in the middle of saying."""
        self._store = store
        self._clock = clock
        self._redact = redact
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
        if partial:
            self.drafts[task] = self.drafts.get(task, "") + text
            self.changes.fire()
        else:
            self.drafts.pop(task, None)
            self.add(task, EntryKind.SAID, text)

    def called(self, task: str, call: ToolCall) -> None:
        """Record a tool call's start, or its end in the same entry."""
        calls = self._open_calls.setdefault(task, {})
        entry, at = calls.pop(call.id, (None, self._clock.now()))
        output = None if call.output is None else self._bounded(call.output)
        call = replace(call, input=self._bounded(call.input), output=output, at=at)
        if entry is None:
            entry = self.add(task, EntryKind.TOOL, call.name, call)
        else:
            with self._store.transaction():
                self._store.after_commit(self.changes.fire)
                self._store.execute(
                    "UPDATE transcript SET data = ? WHERE id = ?", _json(call), entry
                )
        if call.output is None:
            calls[call.id] = (entry, at)

    def turn_ended(self, task: str) -> None:
        if draft := self.drafts.pop(task, ""):
            self.add(task, EntryKind.SAID, draft)

    def last(self, task: str, count: int, kind: EntryKind | None = None) -> list[Entry]:
        """The newest entries, oldest first."""
        rows = self._store.execute(
            "SELECT id, at, kind, text, data FROM transcript "
            f"WHERE task = ? {'AND kind = ?' if kind else ''} ORDER BY id DESC LIMIT ?",
            *([task, kind, count] if kind else [task, count]),
        ).fetchall()
        return [
            Entry(key, at, EntryKind(kind), text, data and msgspec.json.decode(data))
            for key, at, kind, text, data in reversed(rows)
        ]

    def recent_calls(self, task: str) -> list[ToolCall]:
        return [ToolCall(**entry.data) for entry in self.last(task, 500, EntryKind.TOOL)]

    def result(self, task: str) -> str | None:
        """The task's last answer."""
        row = self._store.execute("SELECT text FROM results WHERE task = ?", task).fetchone()
        return row[0] if row else None

    def set_result(self, task: str, text: str) -> None:
        with self._store.transaction():
            self._store.execute("REPLACE INTO results VALUES (?, ?)", task, self.clean(text))

    def clean(self, text: str) -> str:
        return self._redact(plain(text))

    def _bounded(self, text: str) -> str:
        text, half = self.clean(text), limits.TOOL_TEXT_CHARACTERS // 2
        return text if len(text) <= 2 * half else f"{text[:half]}\n[…]\n{text[-half:]}"


def _json(data: object) -> str | None:
    return None if data is None else msgspec.json.encode(data).decode()
