"""A conversation as Markdown, a page at a time, so that its length costs no memory."""

import re
import time
from collections.abc import Iterator

from zero_hub.api import one_line, quote, shorten
from zero_hub.api.text import escaped
from zero_hub.tasks.model import Task
from zero_hub.transcripts.transcript import EntryKind, Transcript, TranscriptEntry

_HEADINGS = {
    EntryKind.PERSON: "Person",
    EntryKind.WAKE_UP: "Zero",
    EntryKind.SAID: "Agent",
    EntryKind.TOOL: "Tool",
    EntryKind.TABLE: "Table",
    EntryKind.NOTICE: "Notice",
}
_TICKS = re.compile("`{3,}")
# Only the export's own lines may look like the start of a message.
_LIKE_HEADING = re.compile(rf"^(?=## (?:{'|'.join(_HEADINGS.values())})\b)", re.MULTILINE)


def markdown(transcript: Transcript, task: Task, through: int | None = None) -> Iterator[str]:
    label, folder = escaped(task.label), escaped(task.folder)
    yield f"# {label}\n\nTask {task.id}, with {task.provider}, in {folder}.\n"
    for page in transcript.pages(task.id, through):
        yield "".join(f"\n{section(entry)}\n" for entry in page)


def section(entry: TranscriptEntry, *, timed: bool = False) -> str:
    heading = f"## {_HEADINGS[entry.kind]} ({entry.name})"
    if timed and entry.at:
        heading += time.strftime(" %a %d %b %H:%M:%S", time.localtime(entry.at))
    if entry.kind is EntryKind.TOOL:
        call = entry.data
        name = one_line(entry.text) + (" (failed)" if call.get("failed") else "")
        # What a tool read came from outside, and a transcript is often handed to another agent.
        output = call.get("output") and quote(call["output"].rstrip())
        return "\n\n".join(filter(None, [f"{heading}: {name}", _fenced(call["input"]), output]))
    if entry.kind is EntryKind.TABLE:
        return f"{heading}\n\n{_fenced(entry.text)}"
    text = _LIKE_HEADING.sub(r"\\", entry.text) if "## " in entry.text else entry.text
    return f"{heading}\n\n{text}"


def _fenced(text: str) -> str:
    fence = "`" * (max(map(len, _TICKS.findall(text)), default=2) + 1)
    return text and f"{fence}\n{text}\n{fence}"


def tail(transcript: Transcript, task: str, through: int, room: int) -> tuple[str, int]:
    """The last entries that fit in `room` characters, and the id of the one before them, or 0."""
    parts: list[str] = []
    before = through + 1
    while page := transcript.last(task, 50, before=before):
        for entry in reversed(page):
            text = section(entry)
            if len(text) > room:
                return "\n\n".join(reversed(parts)) or shorten(text, room), entry.id
            parts.append(text)
            room -= len(text) + 2
        before = page[0].id
    return "\n\n".join(reversed(parts)), 0


def excerpt(transcript: Transcript, task: str, through: int, room: int) -> str:
    """A conversation in `room` characters. A long one keeps its start, which has its purpose."""
    whole, before = tail(transcript, task, through, room)
    if not before:
        return whole
    end, before = tail(transcript, task, through, room * 3 // 4)
    start = "\n\n".join(map(section, next(transcript.pages(task, before))))
    return f"{shorten(start, room // 4)}\n\n[The middle is left out.]\n\n{end}"
