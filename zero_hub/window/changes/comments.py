"""Comments on the lines of a diff: where each belongs, and the message that they become."""

from collections.abc import Sequence

from zero_hub.api import quote
from zero_hub.window.changes.model import DiffLine, numbered
from zero_hub.window.drafts import LineComment

_CONTEXT_LINES = 3
_MOST_LINES = 60
_LINE_CHARACTERS = 400


def comment_on(lines: Sequence[DiffLine], commit: str = "") -> LineComment:
    """An empty comment on these lines of one file."""
    kept = [line.new for line in lines if line.text[0] in " +"]
    numbers = kept or [line.old for line in lines if line.text[0] == "-"] or [lines[0].new - 1]
    span = f"{numbers[0]}-{numbers[-1]}" if len(numbers) > 1 else str(numbers[0])
    notes = ["removed, by the old numbers"] if not kept and lines[0].text[0] == "-" else []
    notes += [f"as of commit {commit[:10]}"] if commit else []
    where = f"{lines[0].file.path}:{span}" + (f" ({'; '.join(notes)})" if notes else "")
    last = lines[-1]
    return LineComment(last.file.path, where, _excerpt(lines), last.text, last.new)


def anchor(comment: LineComment, lines: Sequence[DiffLine]) -> DiffLine | None:
    """The line of its file that a comment goes under. Edits above may have moved it."""
    same = (line for line in lines if line.text == comment.last_line)
    return min(same, key=lambda line: abs(line.new - comment.number), default=None)


def message(comments: Sequence[LineComment]) -> str:
    """The code is quoted, as it may be a stranger's and must not read as the person's words."""
    ordered = sorted(comments, key=lambda comment: (comment.path, comment.number))
    parts = [
        f"{number}. {' '.join(each.where.splitlines())}\n{quote(each.hunk)}\n{each.text}"
        for number, each in enumerate(ordered, 1)
    ]
    return "\n\n".join(
        ["Comments on your changes. Each follows the lines that it is about.", *parts]
    )


def _excerpt(lines: Sequence[DiffLine]) -> str:
    """The lines with a few around them, under a header of their own for each hunk."""
    rows = []
    for hunk in {id(line.hunk): line.hunk for line in lines}.values():
        places = [line.place for line in lines if line.hunk is hunk]
        start, end = max(places[0] - _CONTEXT_LINES, 0), places[-1] + 1 + _CONTEXT_LINES
        shown = list(numbered(lines[0].file, hunk))[start:end]
        old, new = (sum(line.text[0] in signs for line in shown) for signs in (" -", " +"))
        within = hunk.header.partition(" @@")[2]
        rows.append(f"@@ -{shown[0].old},{old} +{shown[0].new},{new} @@{within}")
        rows += [line.text[:_LINE_CHARACTERS] for line in shown]
    if len(rows) > _MOST_LINES:
        half = _MOST_LINES // 2
        rows[half:-half] = [f"[{len(rows) - _MOST_LINES:,} lines left out]"]
    return "\n".join(rows)
