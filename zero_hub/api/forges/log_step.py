"""Ranks the lines of one step of a CI log by how much each says about its failure."""

from collections import Counter, deque
from dataclasses import dataclass

from zero_hub.api.forges import log_lines
from zero_hub.api.text import shorten_middle

# A lower rank is shown first. Each line of distance from a failure or from the end adds one.
_SUSPECT_RANK = 12
_REPEAT_RANK = 7
_WORST_RANK = 30
_LINES_BEFORE = 10
_RUN_LINES = 3
_MOST_ALIKE = 8
_MOST_LINES = 600
_MOST_REMEMBERED = 5000
_LINE_CHARACTERS = 400
_GAP = "…"


@dataclass(slots=True)
class _Owner:
    """A Go test, of which only a later line says whether its output matters."""

    outcome: str = ""
    has_output: bool = False


@dataclass(slots=True)
class _Line:
    number: int
    text: str
    owner: _Owner | None
    rank: float = _WORST_RANK

    @property
    def passed(self) -> bool:
        return self.owner is not None and self.owner.outcome in ("PASS", "SKIP")

    @property
    def order(self) -> tuple[float, int]:
        failed = self.owner is not None and self.owner.outcome == "FAIL"
        return self.rank / 3 if failed else self.rank, -self.number


class StepLines:
    """Holds a bounded number of lines, however many are added."""

    def __init__(self, title: str) -> None:
        self.title = title
        self.marked = False
        """Whether the runner marked an error in it."""
        self.failures = 0
        self.output = 0
        """How many lines the step itself printed, passes aside."""
        self._count = self._frames = 0
        self._kept: dict[int, _Line] = {}
        self._recent: deque[_Line] = deque(maxlen=_WORST_RANK)
        self._shapes: Counter[int] = Counter()
        self._tests: dict[str, _Owner] = {}
        self._owner: _Owner | None = None
        self._run_shape = self._run_length = 0
        self._heading: _Line | None = None
        self._next_rank: float = _WORST_RANK

    def add(self, text: str) -> None:
        if test := log_lines.GO_TEST.match(text):
            self._add_go_test(text, test[2] or test[1], test[3])
        elif mark := log_lines.MARKED_ERROR.match(text):
            self.marked, self._owner = True, None
            self._add_failure(self._line(f"Error: {text[mark.end() :]}"), -1)
        elif log_lines.PASSING.match(text):
            self._next_rank += 3
        elif log_lines.LIBRARY_FRAME.match(text):
            self._frames += 1
            self._keep(self._line(text, recent=False), self._next_rank + 10 * self._frames)
        else:
            self._add_output(self._line(text))

    def text(self, room: int) -> str:
        """The best lines that fit, in the log's order, with a mark where some are left out."""
        ending = [line for line in reversed(self._recent) if not line.passed]
        for distance, line in enumerate(ending):
            self._keep(line, distance + (2 if self.failures else 0))
        chosen: list[_Line] = []
        said: set[str] = set()
        alike: Counter[int] = Counter()
        for line in self._best():
            # A short line, such as a brace in a diff, means something each time that it comes.
            repeated = len(line.text) > 40 and line.text.strip() in said
            shape = log_lines.shape(line.text)
            repeated = repeated or (alike[shape] >= _MOST_ALIKE and line.rank > _SUSPECT_RANK)
            if not repeated and (cost := len(line.text) + len(_GAP) + 2) <= room:
                room -= cost
                chosen.append(line)
                said.add(line.text.strip())
                alike[shape] += 1
        shown, last = [], None
        for line in sorted(chosen, key=lambda line: line.number):
            if last is not None and line.number > last + 1:
                shown.append(_GAP)
            shown.append(line.text)
            last = line.number
        return "\n".join(shown)

    def _add_output(self, line: _Line) -> None:
        self.output, self._frames = self.output + 1, 0
        if log_lines.FAILURE.search(line.text):
            if line.text.startswith(("panic:", "FAIL\t")):
                self._owner = line.owner = None
            self._add_failure(line, 0)
        elif line.owner and not line.owner.has_output:
            # A test's first complaint tends to be the cause of the rest.
            line.owner.has_output, self._run_length = True, 0
            self._keep(line, self._with_repeats(line, 0))
            self._next_rank = _SUSPECT_RANK
        elif self._continues_run(line):
            self._keep(line, self._next_rank)
        elif log_lines.SUSPECT.search(line.text.lower()):
            self._keep(line, self._next_rank / 2 if self._next_rank < 24 else _WORST_RANK)
            self._keep_with_context(line, _SUSPECT_RANK)
        else:
            self._keep(line, min(self._next_rank, _WORST_RANK - 1 if line.owner else _WORST_RANK))
            self._next_rank += 1
        if not line.text[0].isspace():
            self._heading = line

    def _continues_run(self, line: _Line) -> bool:
        """Of lines in a row that differ only in numbers, the first two and the last are kept."""
        shape = log_lines.shape(line.text)
        same = shape == self._run_shape and not line.text.lstrip().startswith(("+", "-"))
        self._run_shape, self._run_length = shape, self._run_length + 1 if same else 1
        if self._run_length <= _RUN_LINES:
            return False
        self._kept.pop(self._recent[-2].number, None)
        del self._recent[-2]
        return True

    def _add_failure(self, line: _Line, rank: float) -> None:
        """Where there are too many to explain, the first are explained and the rest named."""
        self._keep_with_context(line, rank + min(self.failures / 5, 4))
        self.failures, self._run_length = self.failures + 1, 0

    def _with_repeats(self, line: _Line, rank: float) -> float:
        """Repeats rank ever lower, so that a thousand of one failure cannot crowd out another."""
        if len(self._shapes) > _MOST_REMEMBERED:
            self._shapes = Counter(dict(self._shapes.most_common(_MOST_REMEMBERED // 2)))
        shape = log_lines.shape(line.text)
        self._shapes[shape] += 1
        return rank + _REPEAT_RANK * min(self._shapes[shape] - 1, 3)

    def _keep_with_context(self, line: _Line, rank: float) -> None:
        rank = self._with_repeats(line, rank)
        self._keep(line, rank)
        if self._heading and line.text[0].isspace():
            self._keep(self._heading, rank + 1)  # a linter names the file once, above its findings
        for distance, before in zip(range(_LINES_BEFORE), reversed(self._recent), strict=False):
            self._keep(before, rank + 1 + 2 * distance)
        self._next_rank = min(self._next_rank + 1, rank + 1)

    def _add_go_test(self, text: str, event: str, name: str) -> None:
        """`go test -v` prints a test's output before its outcome, mixed with that of others."""
        if len(self._tests) > _MOST_REMEMBERED:
            self._tests.clear()
        self._run_length = 0
        if event in ("RUN", "CONT", "NAME"):
            self._owner = self._tests.setdefault(name, _Owner())
            self._next_rank = _WORST_RANK
            self._keep(self._line(text), _SUSPECT_RANK)  # after a crash, nothing else names it
            return
        self._owner = None
        if event != "PAUSE":
            self._tests.pop(name, _Owner()).outcome = event
        if event == "FAIL":
            self._add_failure(self._line(text), -1)
            self.output += 1

    def _line(self, text: str, *, recent: bool = True) -> _Line:
        self._count += 1
        line = _Line(self._count, shorten_middle(text, _LINE_CHARACTERS), self._owner)
        if recent:
            self._recent.append(line)
        return line

    def _keep(self, line: _Line, rank: float) -> None:
        if rank < line.rank:
            line.rank, self._kept[line.number] = rank, line
            if len(self._kept) > 2 * _MOST_LINES:
                self._kept = {each.number: each for each in self._best()[:_MOST_LINES]}

    def _best(self) -> list[_Line]:
        lines = (line for line in self._kept.values() if not line.passed)
        return sorted(lines, key=lambda line: line.order)
