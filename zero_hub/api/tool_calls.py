"""A task's recent tool calls, by which a source tells the task's changes from other people's."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

_MARGIN_SECONDS = 2  # Services and git round times down to seconds, and reports take a moment.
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
    """When it ended, on the hub's clock, or 0 if its end was not seen."""

    def covers(self, moment: float) -> bool:
        """Whether the call was running at `moment`, give or take two seconds."""
        return self.at - _MARGIN_SECONDS <= moment <= max(self.at, self.ended) + _MARGIN_SECONDS


@dataclass(frozen=True, slots=True)
class Doings:
    """What a task did recently. `Source.made_by` uses it to tell if the task caused an event."""

    folder: Path
    """Where the task works."""
    calls: Sequence[ToolCall] = ()
    """Its recent tool calls, oldest first."""
    blind_turns: Sequence[ToolCall] = ()
    """If the provider reports no calls: one call per recent turn, with its answer as `output`.
    For any provider, a failed one is a time for which its agent outlived a crashed hub."""

    def unseen_at(self, moment: float) -> bool:
        """Whether `moment` is in one of `blind_turns`, when the task could have done anything."""
        return any(turn.covers(moment) for turn in self.blind_turns)

    def posted(self, words: str, at: float, receipt: str) -> bool | None:
        """Answer `made_by` for a post: did a call send `words` and get `receipt`, its id, back?"""
        start = _letters(words)[:_LETTERS_COMPARED]
        if start and any(
            not call.failed
            and call.at < at + _MARGIN_SECONDS
            and _letters(receipt) in _letters(call.output or "")
            and start in _letters(call.input.replace("\\n", " "))
            for call in self.calls
        ):
            return True
        return None if self.unseen_at(at) else False


def _letters(text: str) -> str:
    return re.sub(r"\W+", "", text)
