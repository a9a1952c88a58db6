"""Follows the turns of a Claude Code that runs in its own interface.

A hook says when a turn begins, and the transcript what happens in it. No hook follows an interrupt
or a failure, so its end comes from the status that Claude Code publishes for `claude agents`.
"""

import asyncio
import json
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from zero_claude import history, parser, stalls, terminal_text
from zero_hub.api.agents import (
    Background,
    Ending,
    Host,
    Json,
    Outcome,
    OwnTurn,
    Said,
    Typed,
    split_ending,
)

LOOK_SECONDS = 0.1
_LAST_ROWS_SECONDS = 1.0  # they may be written a little after the turn's end
_NEWS_SECONDS = 10.0  # how long it must be idle before no news means that none is coming


@dataclass
class Turn:
    finish: Callable[[Outcome], None]
    watched: bool = False
    """Whether the person has typed in it."""
    began: float = field(default_factory=time.time)
    answer: str | None = None
    """Set once the agent has ended the turn itself."""
    first_answer: str | None = None
    """The one that it was sent back for."""
    said: str = ""
    failure: Outcome | None = None
    cut: bool = False
    """Whether the hub has interrupted it."""
    recorded: bool = False
    """Whether the transcript has its end."""


class Watch:
    def __init__(self, host: Host, settings: Path, held: stalls.Holdups) -> None:
        self.turn: Turn | None = None
        self.pid: str | None = None
        self.cards = 0
        """How many of its dialogs are in the inbox."""
        self.answered = 0.0
        """When the inbox last answered one, which then takes a moment to close."""
        self._host = host
        self._holdups = held
        self._settings = settings
        self._tail: history.Tail | None = None
        self._reader = history.Reader()
        self._background = False
        self._last_busy = 0.0
        self._stirred = asyncio.Event()

    def follow(self, transcript: Path) -> None:
        """It changes with `/clear` and `/resume`."""
        if self._tail is None or self._tail.path != transcript:
            self._read()
            self._tail = history.Tail(transcript)

    def status(self, since: float = 0) -> str:
        """`idle`, `busy`, `waiting` at a dialog, `shell` with commands in the background, or ``."""
        try:
            published = json.loads((self._settings / f"sessions/{self.pid}.json").read_bytes())
            is_new = published["statusUpdatedAt"] >= int(since * 1000)
            return str(published["status"]) if is_new else "busy"
        except (OSError, ValueError, LookupError, TypeError):
            return ""

    def begin(self, finish: Callable[[Outcome], None]) -> None:
        """A turn of the hub's has begun."""
        self.end()
        self.turn, self._last_busy = Turn(finish), time.monotonic()
        self._stirred.set()

    def prompted(self, typed: str) -> None:
        """The agent has a prompt that is not the hub's; `typed` is the person's words in it."""
        if self.turn is None or self.turn.answer is not None:
            self.begin(lambda outcome: self._host.report(OwnTurn(outcome)))
            self._host.report(OwnTurn())
        if typed and self.turn:
            self.turn.watched = True
            self._host.report(Typed(typed))

    def stopping(self, event: Json) -> str:
        """The agent means to end its turn. Give the reason to send it back, if there is one."""
        turn, answer = self.turn, str(event.get("last_assistant_message") or "")
        if turn is None:
            return ""
        self._background = bool(event.get("background_tasks"))
        self._host.report(Background(self._background))
        if (
            not turn.watched
            and turn.first_answer is None
            and (why := terminal_text.send_back(answer))
        ):
            turn.first_answer = answer
            return why
        turn.answer = answer
        return ""

    def end(self, failure: Outcome | None = None) -> None:
        self._read()
        self._holdups.note(stalls.NONE)
        turn, self.turn = self.turn, None
        if turn and turn.answer is not None:
            # An answer that only adds the ending line leaves the first one standing.
            first = "" if split_ending(turn.answer)[0] else split_ending(turn.first_answer or "")[0]
            turn.finish(Outcome(Ending.COMPLETED, f"{first}\n{turn.answer}".strip()))
        elif turn:
            turn.finish(turn.failure or failure or Outcome(Ending.INTERRUPTED, turn.said))

    async def run(self) -> None:
        while True:
            if not (self.turn or self._background):
                self._stirred.clear()
                await self._stirred.wait()
            await asyncio.sleep(LOOK_SECONDS)
            self._read()
            if self.turn:
                self._look_at(self.turn)
            # Claude Code starts a turn when a command ends, but not when one is stopped.
            elif self._idle_for(self.status() == "idle") > _NEWS_SECONDS:
                self._background = False
                self._host.report(Background(False))

    def _look_at(self, turn: Turn) -> None:
        status = self.status(turn.began)
        # With no rows it counts as interrupted, so a failure's that come late would lose a message.
        is_known = turn.answer is not None or turn.failure or turn.cut
        patience = _LAST_ROWS_SECONDS if is_known else _NEWS_SECONDS
        idle = self._idle_for(status in ("idle", "shell"))
        if idle > patience or (turn.recorded and status != "busy"):
            self.end()
        else:
            at_dialog = not self.cards and self.status(self.answered) == "waiting"
            self._holdups.note(stalls.DIALOG if at_dialog else stalls.NONE)

    def _idle_for(self, is_idle: bool) -> float:
        if not is_idle:
            self._last_busy = time.monotonic()
        return time.monotonic() - self._last_busy

    def _read(self) -> None:
        for row in self._tail.rows() if self._tail else ():
            said = ""
            for entry in self._reader.entries(row):
                if not isinstance(entry, Typed):  # the hook has told of those
                    self._host.report(entry)
                    said = entry.text if isinstance(entry, Said) else said
            if turn := self.turn:
                turn.said = said or turn.said
                turn.failure = _failure(row) or (None if said else turn.failure)
                turn.recorded = _ends_a_turn(row) or (turn.recorded and "message" not in row)


def _failure(row: Json) -> Outcome | None:
    match row:
        case {"isApiErrorMessage": True, "message": {"content": [{"text": str(text)}, *_]}}:
            result = {
                "is_error": True,
                "result": text,
                "api_error_status": row.get("apiErrorStatus"),
            }
            resets_at = (row.get("quotaLimits") or {}).get("resetsAt")
            return parser.outcome(result, str(row.get("error") or ""), resets_at)
    return None


def _ends_a_turn(row: Json) -> bool:
    match row:
        case {"message": {"content": [{"text": str(text)}]}, "type": "user"}:
            return text.startswith("[Request interrupted by user")
    return row.get("subtype") == "turn_duration"
