"""What a task has done lately, from which a source tells the task's changes from other people's."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

_SLACK_SECONDS = 2  # services and git cut their times to whole seconds, and reports take a moment
_LETTERS_COMPARED = 30


@dataclass(frozen=True, slots=True)
class ToolCall:
    """A tool call that an agent made. For a shell tool, `input` is the command."""

    id: str
    """The same in the reports of its start and its end."""
    name: str
    input: str
    output: str | None = None
    """None until the call has ended."""
    failed: bool = False
    at: float = 0
    """When it started, on the hub's clock. The hub fills this in."""
    ended: float = 0
    """Likewise when it ended, or 0 if that was not seen."""

    def covers(self, moment: float) -> bool:
        """Whether it was running then, give or take a moment."""
        return self.at - _SLACK_SECONDS <= moment <= max(self.at, self.ended) + _SLACK_SECONDS


@dataclass(frozen=True, slots=True)
class Doings:
    """The evidence for `Source.made_by`."""

    folder: Path
    """Where the task works."""
    calls: Sequence[ToolCall] = ()
    """Its recent tool calls, oldest first."""
    blind_turns: Sequence[ToolCall] = ()
    """If its provider reports none: each recent turn as one call, whose `output` is the answer."""

    def unseen_at(self, moment: float) -> bool:
        """Whether it may have done anything at all then, as it was in one of `blind_turns`."""
        return any(turn.covers(moment) for turn in self.blind_turns)

    def posted(self, words: str, at: float, receipt: str) -> bool | None:
        """`made_by` for a post on the hub's account: a call sent its words and got its id back."""
        start = _letters(words)[:_LETTERS_COMPARED]
        if start and any(
            not call.failed
            and call.at < at + _SLACK_SECONDS
            and _letters(receipt) in _letters(call.output or "")
            and start in _letters(call.input.replace("\\n", " "))
            for call in self.calls
        ):
            return True
        return None if self.unseen_at(at) else False


def _letters(text: str) -> str:
    return re.sub(r"\W+", "", text)
