"""Reads the transcripts that Claude Code keeps. Their format is internal, so we are lenient."""

import asyncio
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from zero_claude import parser, sign_in
from zero_hub.api import ToolCall
from zero_hub.api.agents import Json, Outside, Program, Said, Typed, json_object, output_of

HistoryEntry = Typed | Said | ToolCall
_NOT_TYPED = ("<command-", "<local-command-", "<task-notification>", "<bash-", "[Request interrupt")
_SESSION_ID = re.compile(r"[0-9a-fA-F-]{36}")
_PASTE_MARK = re.compile(r'\n*</?pasted_content id="\w+">\n*')


def transcript_of(session: str, program: Program) -> Path | None:
    return next(sign_in.settings_folder(program).glob(f"projects/*/{session}.jsonl"), None)


def rows_in(lines: Iterable[bytes]) -> Iterator[Json]:
    return filter(None, map(json_object, lines))


def typed_text(text: str) -> str:
    """What the person wrote, or nothing if this is a message of Claude Code's own."""
    return "" if text.lstrip().startswith(_NOT_TYPED) else _PASTE_MARK.sub("\n", text).strip()


class TranscriptReader:
    """Turns rows into entries. A tool call comes twice, the second time with its output."""

    def __init__(self) -> None:
        self._calls: dict[str, ToolCall] = {}

    def entries(self, row: Json) -> list[HistoryEntry]:
        hidden = ("isMeta", "isCompactSummary", "isSidechain", "isApiErrorMessage")
        try:
            return [] if any(map(row.get, hidden)) else list(self._entries(row))
        except (LookupError, TypeError, AttributeError):
            return []

    def _entries(self, row: Json) -> Iterator[HistoryEntry]:
        match row:
            case {"type": "attachment", "attachment": {"type": "queued_command", "prompt": given}}:
                content = given
            case {"type": "user" | "assistant", "message": {"content": given}}:
                content = given
            case _:
                return
        for block in [{"type": "text", "text": content}] if isinstance(content, str) else content:
            match block:
                case {"type": "text", "text": str(text)} if row["type"] == "assistant":
                    yield Said(text)
                case {"type": "text", "text": str(text)} if typed_text(text):
                    yield Typed(typed_text(text))
                case {"type": "tool_use", "id": str(key), "name": str()}:
                    self._calls[key] = parser.tool_call(block)
                    yield self._calls[key]
                case {"type": "tool_result", "tool_use_id": str(key)} if key in self._calls:
                    yield parser.with_result(self._calls.pop(key), block)


def active_branch(rows: list[Json]) -> list[Json]:
    """The rows that lead to the last message. A rewind leaves others behind, as a dead branch."""
    main = (row for row in rows if not row.get("isSidechain"))
    left = {row["uuid"]: row for row in main if isinstance(row.get("uuid"), str)}
    results = {_answered_call(row): row for row in left.values()}
    row = next((r for r in reversed(left.values()) if r.get("type") in ("user", "assistant")), None)
    found = []
    while row:
        found.append(left.pop(row["uuid"]))
        row = left.get(str(row.get("parentUuid") or row.get("logicalParentUuid")))
    # Of calls made side by side, only the last one's result is on the path.
    aside = [row for key, row in results.items() if key and row["uuid"] in left]
    return [*reversed(found), *aside]


def _answered_call(row: Json) -> str:
    match row:
        case {"message": {"content": [{"tool_use_id": str(key)}, *_]}}:
            return key
    return ""


def conversation(session: str, rows: list[Json]) -> Outside | None:
    path, reader = active_branch(rows), TranscriptReader()
    # Take the first `cwd`, since later rows follow the agent's shell as it changes folder.
    folder = next((row["cwd"] for row in path if isinstance(row.get("cwd"), str)), None)
    if folder is None:
        return None
    history: dict[object, HistoryEntry] = {}
    for entry in (entry for row in path for entry in reader.entries(row)):
        history[entry.id if isinstance(entry, ToolCall) else len(history)] = entry
    titles = [row[key] for key in ("aiTitle", "customTitle") for row in rows if row.get(key)]
    return Outside(session, Path(folder), str(titles[-1]) if titles else "", [*history.values()])


async def outside(session: str, program: Program) -> Outside | None:
    if not _SESSION_ID.fullmatch(session):
        return None
    # Check open sessions first, because their transcripts may be unfinished or missing.
    for live in json.loads(await output_of(sign_in.hidden_from(program), "agents", "--json")):
        if live.get("sessionId") == session:
            return Outside(session, Path(), open_in=f"Claude Code (pid {live.get('pid')})")
    path = transcript_of(session, program)
    return await asyncio.to_thread(_read, session, path) if path else None


def _read(session: str, path: Path) -> Outside | None:
    with path.open("rb") as lines:
        kept = (row for row in rows_in(lines) if "uuid" in row or "title" in str(row.get("type")))
        return conversation(session, list(kept))


class TranscriptTail:
    """Reads the rows that are appended to a transcript from now on."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._offset = path.stat().st_size if path.exists() else 0

    def rows(self) -> list[Json]:
        try:
            with self.path.open("rb") as file:
                file.seek(self._offset)
                whole, end, _ = file.read().rpartition(b"\n")
        except FileNotFoundError:
            return []
        self._offset += len(whole + end)
        return list(rows_in(whole.split(b"\n")))
