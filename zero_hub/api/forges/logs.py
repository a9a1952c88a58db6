"""Cuts the log of a failed CI job down to the cause, reading it once and in bounded memory."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from zero_hub.api.forges import log_lines
from zero_hub.api.forges.log_step import StepLines
from zero_hub.api.text import shorten

EXCERPT_CHARACTERS = 5000
_LINE_BYTES = 2000
_MOST_STEPS = 3


@dataclass(frozen=True, slots=True)
class FailedStep:
    """The step that failed a job, as the forge lists it. On GitLab, the name is a section's."""

    name: str = "step_script"
    started: datetime | None = None
    ended: datetime | None = None


class LogExcerpt:
    """`log_excerpt` for a log that is still arriving: give `feed` to `ctx.request` as `stream`."""

    def __init__(self, step: FailedStep | None = None, limit: int = EXCERPT_CHARACTERS) -> None:
        self._failed = step = step or FailedStep()
        self._limit = limit
        # Forges give whole seconds, and a step's last line may be stamped just after its end.
        self._from = _second(step.started) if step.started else ""
        self._until = _second(step.ended + timedelta(seconds=1)) if step.ended else "9"
        self._partial = b""
        self._stamp = self._began = self._marked_at = self._section = self._title = ""
        self._in_preamble = False
        """Among the script and variables that the runner lists before it runs a step."""
        self._step = StepLines("")
        self._best: list[StepLines] = []
        self._best_fit: tuple[bool, ...] = ()
        self._last_marked: StepLines | None = None

    def feed(self, chunk: bytes) -> None:
        """Take the next bytes of the log, which may end anywhere."""
        *lines, partial = (self._partial + chunk).split(b"\n")
        self._partial = _both_ends(partial)
        for line in lines:
            self._read(_both_ends(line).decode(errors="replace"))

    def finish(self) -> str:
        """The excerpt of all that was fed."""
        self.feed(b"\n")
        self._start_step("")
        parts, room = [], self._limit
        for left, step in zip(range(len(self._best), 0, -1), self._best, strict=True):
            title = shorten(step.title, 200)
            parts.append(f"{title}\n{step.text(room // left - len(title) - 3)}".strip("\n"))
            room -= len(parts[-1]) + 2
        return "\n\n".join(parts)[: self._limit]

    def _read(self, raw: str) -> None:
        stamp, raw = log_lines.split_stamp(raw)
        self._stamp = stamp or self._stamp
        self._began = self._began or stamp
        for edge, name in log_lines.SECTION.findall(raw):
            if edge == "start" and not self._section:  # those inside it are the script's own
                self._section = name
                self._start_step(name)
            elif edge == "end" and name == self._section:
                self._section = ""
        text = log_lines.as_shown(log_lines.SECTION.sub("", raw))
        if not text.strip():
            return
        title, self._title = self._title, ""
        if title and log_lines.opens_preamble(title, text):
            self._start_step(title)
            self._in_preamble = True
        elif title:
            self._step.add(title)
        if start := log_lines.STEP_START.match(text):
            self._title = start[1]
        elif text == log_lines.CLEAN_UP:
            self._start_step(text)
        elif group := log_lines.GROUP.match(text):
            self._in_preamble = False
            if name := text[group.end() :].strip():
                self._step.add(name)
        elif log_lines.MARKED_ERROR.match(text):
            self._marked_at, self._in_preamble = self._stamp, False
            self._step.add(text)
        elif not self._in_preamble:
            self._step.add(text)

    def _start_step(self, title: str) -> None:
        """Keep the step that ends here if none fits the failed one better. Equals all stay."""
        step = self._step
        in_time = self._from <= self._began <= self._until
        erred = step.marked and self._from <= self._marked_at <= self._until
        named = step.title == self._failed.name
        signs = (True, True) if step.marked else (step.failures > 0, step.output > 0)
        fit = (erred and in_time, erred, in_time, step.marked, named, *signs)
        if fit > self._best_fit:
            # A step that only says `exit 1` passes on the failure of one that was allowed to fail.
            earlier = [self._last_marked] if self._last_marked and not step.output else []
            self._best, self._best_fit = [*earlier, step], fit
        elif fit == self._best_fit:
            self._best = [*self._best, step][-_MOST_STEPS:]
        if step.marked:
            self._last_marked = step
        self._step, self._began = StepLines(title), self._stamp


def log_excerpt(
    chunks: Iterable[bytes], step: FailedStep | None = None, limit: int = EXCERPT_CHARACTERS
) -> str:
    """Each distinct failure in a job's log, with the lines that explain it, in `limit` characters.

    It reads the step markers of GitHub, Gitea and GitLab, and takes a log with none as one step.
    Without `step`, the last three steps that have a marked error share the room.
    """
    excerpt = LogExcerpt(step, limit)
    for chunk in chunks:
        excerpt.feed(chunk)
    return excerpt.finish()


def _second(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%dT%H:%M:%S}"


def _both_ends(line: bytes) -> bytes:
    half = _LINE_BYTES // 2
    return line if len(line) <= _LINE_BYTES else line[:half] + line[-half:]
