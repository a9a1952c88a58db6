"""Claude Code in its own interface: messages go in as a person's would, and hooks answer."""

import asyncio
import time
from dataclasses import replace
from pathlib import Path

from zero_claude import approvals, history, hooks, launch_options, parser, stalls, terminal_text
from zero_claude.terminal_input import Keyboard
from zero_claude.terminal_turns import LOOK_SECONDS, Watch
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

_TYPING_SECONDS = 60.0  # a draft that has not changed for so long has been left
_NOT_TAKEN = Outcome(Ending.FAILED, "Claude Code did not take the message that was typed in.")


class TerminalAgent(Agent):
    _screen: Screen
    _keys: Keyboard

    def __init__(self, launch: Launch, host: Host) -> None:
        lost = launch.session and not history.transcript_of(launch.session, launch.program)
        self._launch = replace(launch, session=None) if lost else launch
        self._preface = HISTORY_LOST if lost else ""
        self._host = host
        self._holdups = stalls.Holdups(host, launch.task)
        self._watch = Watch(host, history.settings_folder(launch.program), self._holdups)
        self._last_draft = "", 0.0
        """The person's, and since when it has been so."""
        self._offered: tuple[str, asyncio.Future[Outcome]] | None = None
        self._interrupted = False
        self._cut = False
        """Whether our Escape may have put our own message back in the input box."""
        self._added: list[str] = []
        """Words that came with a yes. They go with the next hook that can carry any."""
        self._gone: Outcome | None = None

    async def start(self) -> None:
        # The hooks do nothing without the mark, so they leave the person's own Claude Code alone.
        env = launch_options.environment(self._launch) | {"ZERO_TERMINAL": "1"}
        self._screen = await self._host.open_screen(launch_options.in_terminal(self._launch), env)
        self._keys = Keyboard(self._screen)
        self._jobs = [asyncio.create_task(job) for job in (self._watch.run(), self._await_exit())]

    async def turn(self, prompt: Prompt) -> Outcome:
        self._interrupted = False
        end: asyncio.Future[Outcome] = asyncio.get_running_loop().create_future()
        self._offered = prompt.id, end
        try:
            if await self._until_free():
                await self._hand_over(prompt)
            taken = self._offered is None
        finally:
            self._offered = None
        if not taken:
            if self._interrupted:
                return Outcome(Ending.INTERRUPTED, taken=False)
            return replace(self._gone or _NOT_TAKEN, taken=False)
        self._preface = ""
        if self._interrupted:
            await self.interrupt()
        return await end

    async def interrupt(self) -> None:
        self._interrupted = True
        if (turn := self._watch.turn) and not turn.cut:  # a second Escape would open a dialog
            turn.cut = self._cut = True
            await self._screen.press("Escape")

    async def steer(self, text: str) -> None:
        if self._watch.status() == "busy" and await self._keys.draft() == "":
            await self._keys.write("[zero]", f" {text} ")
            await self._keys.enter("[zero]")

    async def close(self) -> None:
        for job in self._jobs:
            job.cancel()

    async def hook(self, name: str, event: Json, pid: str) -> Json:
        """The reply to a hook. `pid` tells ours from that of a Claude Code which ours started."""
        watch = self._watch
        if watch.pid is None:
            watch.pid = pid
        if pid != watch.pid:
            return {}
        if name == "turn-end":
            why = self._take_added() or watch.stopping(event)
            return {"decision": "block", "reason": why} if why else {}
        return hooks.reply(event, await self._hook_fields(name, event))

    async def _hook_fields(self, name: str, event: Json) -> Json:
        turn = self._watch.turn
        match name, event:
            case "session-start", {"transcript_path": str(path)}:
                self._watch.follow(Path(path))
                return {"additionalContext": terminal_text.AT_START}
            case "prompt", {"prompt": str(text), "session_id": str(session)}:
                self._host.report(SessionId(session))
                if self._is_typed(text):
                    return {"additionalContext": terminal_text.TYPED_HERE}
            case "permission", {"tool_name": str(tool)} if tool != "AskUserQuestion":
                if verdict := await self._ask(event):
                    return {"decision": verdict}
            case "question", {"tool_name": "Bash", "tool_input": dict(given)}:
                added = {"additionalContext": self._take_added()} if self._added else {}
                return approvals.with_time_to_wait(given) | added
            case "question", {"tool_name": "AskUserQuestion"} if not (turn and turn.watched):
                if verdict := await self._ask(event):
                    return {
                        "permissionDecision": verdict["behavior"],
                        "permissionDecisionReason": verdict.get("message", ""),
                        "updatedInput": verdict.get("updatedInput", event["tool_input"]),
                    }
        return {}

    def _is_typed(self, text: str) -> bool:
        """Note a prompt, and say whether it is the person's."""
        if self._offered and f"[zero {self._offered[0]}]" in text:
            end, self._offered = self._offered[1], None
            self._watch.begin(lambda outcome: None if end.done() else end.set_result(outcome))
            return False
        typed = "" if text.startswith("[zero") else history.words_typed(text)
        self._watch.prompted(typed)
        return bool(typed)

    async def _until_free(self) -> bool:
        """Wait until keys would go into an empty input box, and not a dialog or a draft."""
        try:
            while not (self._gone or self._interrupted):
                if not self._watch.turn:  # in one, the watch tells of any holdup
                    if (holdup := await self._holdup()) is None:
                        return True
                    self._holdups.note(holdup)
                await asyncio.sleep(LOOK_SECONDS * (5 if self._holdups.told else 1))
            return False
        finally:
            self._holdups.note(stalls.NONE)

    async def _holdup(self) -> Stalled | None:
        lines = await self._screen.lines()
        draft, status = terminal_text.draft_on(lines), self._watch.status()
        if status == "waiting" or terminal_text.has_dialog(lines):
            return stalls.DIALOG
        if status == "busy" or self._watch.turn:
            return stalls.NONE
        if draft is None or self._watch.pid is None:
            return stalls.STARTING
        cut, self._cut = self._cut, False
        if not draft:
            return None
        if cut and draft.startswith("[zero d_"):
            await self._screen.press("C-c")
        if draft != self._last_draft[0]:
            self._last_draft = draft, time.monotonic()
        is_left = time.monotonic() >= self._last_draft[1] + _TYPING_SECONDS
        return stalls.DRAFT_LEFT if is_left else stalls.DRAFT

    async def _hand_over(self, prompt: Prompt) -> None:
        text = terminal_text.to_paste(prompt, self._preface)
        await self._keys.write(terminal_text.lead_in(prompt), text, prompt.images)
        await self._keys.submit(
            f"[zero {prompt.id}]", lambda: bool(self._offered and not self._gone)
        )

    async def _ask(self, event: Json) -> Json | None:
        """The person's verdict; None if they gave none, or gave it in the terminal."""
        request = {**event, "input": event["tool_input"]}
        turn, shown = self._watch.turn, False
        said = turn.said if turn else ""
        asking = asyncio.create_task(approvals.settle(request, self._launch, self._host, said))
        self._watch.cards += 1
        self._holdups.note(stalls.NONE)
        try:
            while not asking.done():
                await asyncio.wait([asking], timeout=LOOK_SECONDS * 2)
                status = self._watch.status()
                shown = shown or status == "waiting"
                moved_on = self._watch.turn is not turn or (shown and status not in ("waiting", ""))
                if moved_on and not asking.done():
                    return None
        finally:
            asking.cancel()
            self._watch.cards -= 1
        verdict = asking.result()
        if verdict.granted:
            self._launch = replace(self._launch, permission=verdict.granted)
            self._host.report(Granted(verdict.granted))
        if verdict.words:
            self._added.append(verdict.words)
        if verdict.lapsed:
            return None
        self._watch.answered = time.time()
        return verdict.reply

    def _take_added(self) -> str:
        added, self._added = self._added, []
        return "\n".join(added)

    async def _await_exit(self) -> None:
        ending = f"Claude Code left its terminal. {await self._screen.ended()}".strip()
        error = parser.exit_error(ending, self._launch.task)
        self._gone = Outcome(Ending.FAILED, str(error), retry=not isinstance(error, InvalidInput))
        self._watch.end(self._gone)
        self._host.report(Exited())
