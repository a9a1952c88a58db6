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
    hook_blocked,
    split_ending,
)

POLL_SECONDS = 0.1
_LAST_ROWS_SECONDS = 1.0  # they may be written a little after the turn's end
_QUIET_SECONDS = 10.0  # once it has been idle this long, no more rows or turns are expected


@dataclass
class TerminalTurn:
    finish: Callable[[Outcome], None]
    mark: str = ""
    """What the hub's prompt begins with."""
    attended: bool = False
    """Whether the person has typed in it."""
    began: float = field(default_factory=time.time)
    answer: str | None = None
    """Set once the agent has ended the turn itself."""
    first_answer: str | None = None
    """The answer that the Stop hook refused, if any."""
    said: str = ""
    failure: Outcome | None = None
    escaped: bool = False
    """Whether the hub has interrupted it."""
    recorded: bool = False
    """Whether the transcript has its end."""


class TurnTracker:
    def __init__(self, host: Host, settings: Path, reporter: stalls.StallReporter) -> None:
        self.turn: TerminalTurn | None = None
        self.pid: str | None = None
        self.cards = 0
        """How many of its dialogs are in the inbox."""
        self.answered = 0.0
        """When a dialog was last answered from the inbox. It then takes a moment to close."""
        self._host = host
        self._stalls = reporter
        self._settings = settings
        self._tail: history.TranscriptTail | None = None
        self._reader = history.TranscriptReader()
        self._blocked = ""
        """The last notice that a hook blocked a prompt. It may come before our own hook does."""
        self._background = False
        self._last_busy = 0.0
        self._turn_began = asyncio.Event()

    def follow(self, transcript: Path) -> None:
        """Start reading this transcript. The path changes with `/clear` and `/resume`."""
        if self._tail is None or self._tail.path != transcript:
            self._read()
            self._tail = history.TranscriptTail(transcript)

    def status(self, since: float = 0) -> str:
        """`idle`, `busy`, `waiting` at a dialog, `shell` with commands in the background, or ``."""
        try:
            published = json.loads((self._settings / f"sessions/{self.pid}.json").read_bytes())
            is_new = published["statusUpdatedAt"] >= int(since * 1000)
            return str(published["status"]) if is_new else "busy"
        except (OSError, ValueError, LookupError, TypeError):
            return ""

    def begin(self, finish: Callable[[Outcome], None], mark: str = "") -> None:
        """A turn of the hub's has begun."""
        self.end()
        self.turn, self._last_busy = TerminalTurn(finish, mark), time.monotonic()
        self._turn_began.set()

    def prompted(self, typed: str) -> None:
        """The agent has a prompt that is not the hub's; `typed` is the person's words in it."""
        if self.turn is None or self.turn.answer is not None:
            self.begin(lambda outcome: self._host.report(OwnTurn(outcome)))
            self._host.report(OwnTurn())
        if typed and self.turn:
            self.turn.attended = True
            self._host.report(Typed(typed))

    def on_stop(self, event: Json) -> str:
        """The agent means to end its turn. Give the reason to send it back, if there is one."""
        turn, answer = self.turn, str(event.get("last_assistant_message") or "")
        if turn is None:
            return ""
        self._background = bool(event.get("background_tasks"))
        self._host.report(Background(self._background))
        may_send_back = not turn.attended and turn.first_answer is None
        if may_send_back and (why := terminal_text.reason_to_go_on(answer)):
            turn.first_answer = answer
            return why
        turn.answer = answer
        return ""

    def end(self, failure: Outcome | None = None) -> None:
        self._read()
        self._stalls.note(stalls.NONE)
        turn, self.turn = self.turn, None
        if turn and turn.answer is not None:
            # If the second answer is only the ending line, keep the text of the first.
            first = "" if split_ending(turn.answer)[0] else split_ending(turn.first_answer or "")[0]
            turn.finish(Outcome(Ending.COMPLETED, f"{first}\n{turn.answer}".strip()))
        elif turn:
            turn.finish(turn.failure or failure or Outcome(Ending.INTERRUPTED, turn.said))

    async def run(self) -> None:
        while True:
            if not (self.turn or self._background):
                self._turn_began.clear()
                await self._turn_began.wait()
            await asyncio.sleep(POLL_SECONDS)
            self._read()
            if self.turn:
                self._check_turn(self.turn)
            # Claude Code starts a turn when a command ends, but not when one is stopped.
            elif self._idle_for(self.status() == "idle") > _QUIET_SECONDS:
                self._background = False
                self._host.report(Background(False))

    def _check_turn(self, turn: TerminalTurn) -> None:
        status = self.status(turn.began)
        # Wait longer if the outcome is unknown: a failure taken for an interrupt loses a message.
        is_known = turn.answer is not None or turn.failure or turn.escaped
        patience = _LAST_ROWS_SECONDS if is_known else _QUIET_SECONDS
        idle = self._idle_for(status in ("idle", "shell"))
        if turn.mark and turn.mark in self._blocked:
            self.end(hook_blocked("Claude Code", parser.hook_words(self._blocked)))
        elif idle > patience or (turn.recorded and status != "busy"):
            self.end()
        else:
            at_dialog = not self.cards and self.status(self.answered) == "waiting"
            self._stalls.note(stalls.DIALOG if at_dialog else stalls.NONE)

    def _idle_for(self, is_idle: bool) -> float:
        if not is_idle:
            self._last_busy = time.monotonic()
        return time.monotonic() - self._last_busy

    def _read(self) -> None:
        for row in self._tail.rows() if self._tail else ():
            said = ""
            if row.get("type") == "system" and row.get("preventContinuation"):
                self._blocked = str(row.get("content"))
            for entry in self._reader.entries(row):
                if not isinstance(entry, Typed):  # the prompt hook has already reported those
                    self._host.report(entry)
                    said = entry.text if isinstance(entry, Said) else said
            if turn := self.turn:
                turn.said = said or turn.said
                turn.failure = _failure(row) or (None if said else turn.failure)
                turn.recorded = _ends_a_turn(row) or (turn.recorded and "message" not in row)


def _failure(row: Json) -> Outcome | None:
    match row:
        case {"isApiErrorMessage": True, "message": {"content": [{"text": str(text)}, *_]}}:
            status = row.get("apiErrorStatus")
            result = {"is_error": True, "result": text, "api_error_status": status}
            resets_at = (row.get("quotaLimits") or {}).get("resetsAt")
            return parser.outcome(result, str(row.get("error") or ""), resets_at)
        case {"type": "system", "preventContinuation": True, "content": str(notice)}:
            if notice.startswith(("UserPromptSubmit", "Operation stopped by hook")):
                return hook_blocked("Claude Code", parser.hook_words(notice))
    return None


def _ends_a_turn(row: Json) -> bool:
    match row:
        case {"message": {"content": [{"text": str(text)}]}, "type": "user"}:
            return text.startswith("[Request interrupted by user")
    return row.get("subtype") == "turn_duration"
