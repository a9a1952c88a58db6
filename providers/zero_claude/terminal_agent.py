"""Claude Code in its own interface: messages go in as a person's would, and hooks answer."""

import asyncio
import time
from dataclasses import replace
from pathlib import Path

from zero_claude import (
    approvals,
    history,
    hooks,
    launch_options,
    parser,
    sign_in,
    stalls,
    terminal_text,
)
from zero_claude.terminal_input import TerminalInput
from zero_claude.terminal_turns import POLL_SECONDS, TurnTracker
from zero_hub.api import InvalidInput
from zero_hub.api.agents import (
    HISTORY_LOST,
    Agent,
    Ending,
    Exited,
    Granted,
    Host,
    Json,
    Launch,
    Outcome,
    Prompt,
    Screen,
    SessionId,
    Stalled,
)

_TYPING_SECONDS = 60.0  # a draft that is unchanged for this long counts as abandoned
_NOT_TAKEN = Outcome(Ending.FAILED, "Claude Code did not take the message that was typed in.")


class TerminalAgent(Agent):
    _screen: Screen
    _input: TerminalInput

    def __init__(self, launch: Launch, host: Host) -> None:
        lost = launch.session and not history.transcript_of(launch.session, launch.program)
        self._launch = replace(launch, session=None) if lost else launch
        self.history_lost = bool(lost)
        self._host = host
        self._stalls = stalls.StallReporter(host, launch.task)
        self._tracker = TurnTracker(host, sign_in.settings_folder(launch.program), self._stalls)
        self._last_draft = "", 0.0
        """The person's unsent text, and when it last changed."""
        self._pending: tuple[str, asyncio.Future[Outcome]] | None = None
        self._interrupted = False
        self._escaped = False
        """Whether our Escape may have put our own message back in the input box."""
        self._notes: list[str] = []
        """Comments that came with a yes. The next hook that can carry them passes them on."""
        self._exited: Outcome | None = None

    async def start(self) -> None:
        # The hooks do nothing without the mark, so they leave the person's own Claude Code alone.
        env = launch_options.ENVIRONMENT | {"ZERO_TERMINAL": "1"}
        argv = launch_options.in_terminal(self._launch)
        argv = await launch_options.supported(argv, self._launch.program)
        self._screen = await self._host.open_screen(argv, env)
        self._input = TerminalInput(self._screen)
        self._jobs = [asyncio.create_task(job) for job in (self._tracker.run(), self._await_exit())]

    async def turn(self, prompt: Prompt) -> Outcome:
        self._interrupted = False
        end: asyncio.Future[Outcome] = asyncio.get_running_loop().create_future()
        self._pending = prompt.id, end
        try:
            if await self._wait_for_input_box():
                await self._send_prompt(prompt)
            taken = self._pending is None
        finally:
            self._pending = None
        if not taken:
            if self._interrupted:
                return Outcome(Ending.INTERRUPTED, taken=False)
            return replace(self._exited or _NOT_TAKEN, taken=False)
        self.history_lost = False
        if self._interrupted:
            await self.interrupt()
        return await end

    async def interrupt(self) -> None:
        self._interrupted = True
        if (turn := self._tracker.turn) and not turn.escaped:  # a second Escape would open a dialog
            turn.escaped = self._escaped = True
            await self._screen.press("Escape")

    async def steer(self, text: str) -> None:
        if self._tracker.status() == "busy" and await self._input.draft() == "":
            await self._input.write("[zero]", f" {text} ")
            await self._input.enter("[zero]")

    async def close(self) -> None:
        for job in self._jobs:
            job.cancel()

    async def hook(self, name: str, event: Json, pid: str) -> Json:
        """Reply to a hook. `pid` lets us ignore hooks of a Claude Code that the agent started."""
        if self._tracker.pid is None:
            self._tracker.pid = pid
        if pid != self._tracker.pid:
            return {}
        if name == "turn-end":
            why = self._take_notes() or self._tracker.on_stop(event)
            return {"decision": "block", "reason": why} if why else {}
        return hooks.reply(event, await self._hook_fields(name, event))

    async def _hook_fields(self, name: str, event: Json) -> Json:
        turn = self._tracker.turn
        match name, event:
            case "session-start", {"transcript_path": str(path)}:
                self._tracker.follow(Path(path))
                return {"additionalContext": terminal_text.AT_START}
            case "prompt", {"prompt": str(text), "session_id": str(session)}:
                self._host.report(SessionId(session))
                if self._is_typed(text):
                    return {"additionalContext": terminal_text.TYPED_HERE}
            case "permission", {"tool_name": str(tool)} if tool != "AskUserQuestion":
                if verdict := await self._ask(event):
                    return {"decision": verdict}
            case "question", {"tool_name": "Bash", "tool_input": dict(given)}:
                added = {"additionalContext": self._take_notes()} if self._notes else {}
                return approvals.extend_timeout(given) | added
            case "question", {"tool_name": "AskUserQuestion"} if not (turn and turn.attended):
                if verdict := await self._ask(event):
                    return {
                        "permissionDecision": verdict["behavior"],
                        "permissionDecisionReason": verdict.get("message", ""),
                        "updatedInput": verdict.get("updatedInput", event["tool_input"]),
                    }
        return {}

    def _is_typed(self, text: str) -> bool:
        """Note a prompt, and say whether it is the person's."""
        if self._pending and (mark := f"[zero {self._pending[0]}]") in text:
            end, self._pending = self._pending[1], None
            self._tracker.begin(
                lambda outcome: None if end.done() else end.set_result(outcome), mark
            )
            return False
        typed = "" if text.startswith("[zero") else history.typed_text(text)
        self._tracker.prompted(typed)
        return bool(typed)

    async def _wait_for_input_box(self) -> bool:
        """Wait until keys would go into an empty input box, and not a dialog or a draft."""
        try:
            while not (self._exited or self._interrupted):
                if not self._tracker.turn:  # during a turn, the tracker reports stalls
                    if (stall := await self._find_stall()) is None:
                        return True
                    self._stalls.note(stall)
                await asyncio.sleep(POLL_SECONDS * (5 if self._stalls.reported else 1))
            return False
        finally:
            self._stalls.note(stalls.NONE)

    async def _find_stall(self) -> Stalled | None:
        lines = await self._screen.lines()
        draft, status = terminal_text.draft_on(lines), self._tracker.status()
        if status == "waiting" or terminal_text.has_dialog(lines):
            return stalls.DIALOG
        if status == "busy" or self._tracker.turn:
            return stalls.NONE
        if draft is None or self._tracker.pid is None:
            return stalls.STARTING
        escaped, self._escaped = self._escaped, False
        if not draft:
            return None
        if escaped and draft.startswith("[zero d_"):
            await self._screen.press("C-c")
        if draft != self._last_draft[0]:
            self._last_draft = draft, time.monotonic()
        is_left = time.monotonic() >= self._last_draft[1] + _TYPING_SECONDS
        return stalls.DRAFT_LEFT if is_left else stalls.DRAFT

    async def _send_prompt(self, prompt: Prompt) -> None:
        text = terminal_text.to_paste(prompt, HISTORY_LOST if self.history_lost else "")
        await self._input.write(terminal_text.lead_in(prompt), text, prompt.images)
        mark = f"[zero {prompt.id}]"
        await self._input.submit(mark, lambda: bool(self._pending and not self._exited))

    async def _ask(self, event: Json) -> Json | None:
        """The person's verdict; None if they gave none, or gave it in the terminal."""
        request = {**event, "input": event["tool_input"]}
        turn, shown = self._tracker.turn, False
        said = turn.said if turn else ""
        asking = asyncio.create_task(approvals.decide(request, self._launch, self._host, said))
        self._tracker.cards += 1
        self._stalls.note(stalls.NONE)
        try:
            while not asking.done():
                await asyncio.wait([asking], timeout=POLL_SECONDS * 2)
                status = self._tracker.status()
                shown = shown or status == "waiting"
                dialog_closed = shown and status not in ("waiting", "")
                if (dialog_closed or self._tracker.turn is not turn) and not asking.done():
                    return None
        finally:
            asking.cancel()
            self._tracker.cards -= 1
        verdict = asking.result()
        if verdict.granted:
            self._launch = replace(self._launch, permission=verdict.granted)
            self._host.report(Granted(verdict.granted))
        if verdict.words:
            self._notes.append(verdict.words)
        if verdict.unanswered:
            return None
        self._tracker.answered = time.time()
        return verdict.reply

    def _take_notes(self) -> str:
        added, self._notes = self._notes, []
        return "\n".join(added)

    async def _await_exit(self) -> None:
        ending = f"Claude Code left its terminal. {await self._screen.ended()}".strip()
        error = parser.exit_error(ending, self._launch.task)
        self._exited = Outcome(Ending.FAILED, str(error), retry=not isinstance(error, InvalidInput))
        self._tracker.end(self._exited)
        self._host.report(Exited())
