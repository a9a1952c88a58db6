"""The part of an `Agent` that is the same for every CLI that stays running between turns."""

import asyncio
import re
from abc import abstractmethod
from collections.abc import AsyncIterator, Coroutine, Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from zero_hub.api.agents.approval_cards import plan_card, words_for_no
from zero_hub.api.agents.asks import AskState
from zero_hub.api.agents.launch import Launch, Prompt
from zero_hub.api.agents.processes import Child, Json
from zero_hub.api.agents.providers import Agent, Host
from zero_hub.api.agents.reports import Ending, Exited, Granted, Outcome, OwnTurn, Stalled, Typed
from zero_hub.api.context import Context
from zero_hub.api.errors import ZeroError
from zero_hub.api.json_rpc import JsonRpcClient
from zero_hub.api.rights import Permission

_REVIEW = object()
_COMPACT = re.compile(r"/compact(?:\s+|$)")
HISTORY_LOST = (
    "[zero] Your earlier conversation could not be resumed, so this is a new one. "
    "`zero read` prints what was said in it."
)
"""What to put before the first prompt of a conversation that could not be resumed."""


class Conversation(Agent):
    """Reads a CLI's messages, and turns its death into a failed turn.

    A subclass sends a prompt in `begin`, acts on each message in `handle`, and calls `began` and
    `end` as the CLI's turns do. Its attributes are the constructor's arguments, `interrupted` for
    this turn, and `json_rpc`, a `JsonRpcClient` for a CLI that speaks JSON-RPC. Set `history_lost`
    when the conversation could not be resumed: the next prompt then says so.
    """

    seconds_to_exit = 1.5
    """How long the CLI gets, from the end of its input, before it is killed."""

    def __init__(self, launch: Launch, host: Host, ctx: Context, child: Child) -> None:
        self.launch = launch
        self.host = host
        self.ctx = ctx
        self.child = child
        self.json_rpc = JsonRpcClient(child.name, child.send)
        self.history_lost = False
        self.interrupted = False
        self._turn: asyncio.Future[Outcome] | None = None
        self._work: dict[Hashable, asyncio.Task[None]] = {}
        self._working = False
        self._exit_reason = ""
        self._quit_reason = ""
        self._stalled = ""

    @abstractmethod
    async def begin(self, prompt: Prompt, preface: str) -> None:
        """Send a prompt to the CLI, with `preface` before it if that is not empty."""

    @abstractmethod
    def handle(self, message: Json) -> None:
        """Act on one message, ignoring unknown kinds. An error from a malformed one is logged."""

    @abstractmethod
    async def stop(self) -> None:
        """Ask the CLI to stop its turn, if it has one, and its commands in the background."""

    async def compact(self) -> bool:
        """Begin a turn that compacts the conversation. With False, `/compact` goes to `begin`."""
        return False

    @property
    def in_turn(self) -> bool:
        """Whether a turn that the hub began is running."""
        return self._turn is not None and not self._turn.done()

    def listen(self, messages: AsyncIterator[Json]) -> None:
        """Start passing messages to `handle`. When they end, the CLI is taken to have exited."""
        self._listening = asyncio.create_task(self._read(messages))

    async def turn(self, prompt: Prompt) -> Outcome:
        """Calls `begin`, and waits for `end`."""
        if self._exit_reason:
            raise ZeroError(self._exit_reason)
        self.interrupted = False
        if prompt.typed and (command := _COMPACT.match(prompt.text)):
            self._turn = asyncio.get_running_loop().create_future()
            if await self.compact():
                outcome = await self._turn
                prompt = replace(prompt, text=prompt.text[command.end() :])
                if outcome.ending is not Ending.COMPLETED or not prompt.text:
                    return outcome
        self._turn = asyncio.get_running_loop().create_future()
        preface, self.history_lost = HISTORY_LOST if self.history_lost else "", False
        await self.begin(prompt, preface)
        return await self._turn

    async def interrupt(self) -> None:
        """Withdraws a plan under review, and calls `stop`."""
        self.interrupted = True
        if self.withdraw(_REVIEW):
            self.end(Outcome(Ending.INTERRUPTED))
        await self.stop()

    async def close(self) -> None:
        """Ends the CLI: at once during a turn, and otherwise within `seconds_to_exit`."""
        if self._working:  # with only its input closed, a CLI would finish the turn unwatched
            await self.host.end(self.child.process)
        await self.child.finish(self.seconds_to_exit)

    async def show(self, argv: Sequence[str], env: Mapping[str, str] | None = None) -> None:
        """Open the CLI's own interface on this conversation. Quitting it stops the agent."""
        screen = await self.host.open_screen(argv, env)

        async def end_with_it() -> None:
            last_lines = await screen.ended()
            self._quit_reason = f"{self.child.name} left its terminal. {last_lines}".strip()
            await self.host.end(self.child.process)

        self._showing = asyncio.create_task(end_with_it())

    def prompted(self, text: str) -> None:
        """Call this when the CLI echoes a prompt. One that the person typed is reported."""
        if self.launch.terminal and not self.in_turn and not text.startswith("[zero]"):
            self.interrupted = False
            self.host.report(Typed(text))

    def began(self) -> None:
        """Call this when the CLI begins a turn, whether the hub or the agent started it."""
        self._working = True
        if not self.in_turn:
            self.host.report(OwnTurn())
        typed = self.launch.terminal and not self.in_turn
        if self.interrupted and not typed:  # the interrupt came before there was a turn to stop
            self.attend(object(), self.stop())

    def review(self, plan: str) -> None:
        """Call this instead of `end` if a turn ends with a plan, to have the person review it."""
        self.attend(_REVIEW, self._review(plan))

    def grant(self, permission: Permission) -> None:
        """Switch to the permission level that the person has just approved, and report it."""
        self.launch = replace(self.launch, permission=permission)
        self.host.report(Granted(permission))

    def end(self, outcome: Outcome, *, own: bool = False) -> None:
        """End the hub's turn. With `own`, or if the hub has none, end the agent's own turn."""
        self._working = False
        self.stall("")
        if self._turn and self.in_turn and not own:
            self._turn.set_result(outcome)
        else:
            self.host.report(OwnTurn(outcome))

    def stall(self, reason: str) -> None:
        """Report why the turn is making no progress, if that has changed. Empty clears it."""
        if reason != self._stalled:
            self._stalled = reason
            self.host.report(Stalled(reason))

    async def exchange(self, key: Hashable, message: Json) -> Json:
        """Send a request, and wait until `replied` is called with its key."""
        return await self.json_rpc.exchange(key, message)

    def replied(self, key: Hashable, reply: Json) -> None:
        """Give `exchange` its reply."""
        self.json_rpc.resolve(key, reply)

    def attend(self, key: Hashable, work: Coroutine[Any, Any, None]) -> None:
        """Run slow work, such as asking the person, in the background under `key`."""
        self._work[key] = task = asyncio.create_task(work)
        task.add_done_callback(lambda _: self._attended(key, task))

    def withdraw(self, key: Hashable) -> bool:
        """Cancel the work under `key`, which withdraws its card. Return whether it was running."""
        return key in self._work and self._work.pop(key).cancel()

    def withdraw_all(self) -> None:
        """Cancel all that `attend` started."""
        for key in list(self._work):
            self.withdraw(key)

    async def _review(self, plan: str) -> None:
        answer = await self.host.ask(plan_card(plan, Permission.ACCEPT_EDITS))
        del self._work[_REVIEW]
        if answer.state is AskState.ANSWERED:
            self.grant(Permission.ACCEPT_EDITS)
            words = f"Your person approved the plan. Carry it out. {answer.text}".strip()
        elif answer.state is AskState.DECLINED and answer.text:
            words = words_for_no(answer)
        else:
            return self.end(Outcome(Ending.COMPLETED, plan))
        return self.attend(object(), self.begin(Prompt("", f"[zero] {words}"), ""))

    def _attended(self, key: Hashable, task: asyncio.Task[None]) -> None:
        if self._work.get(key) is task:
            del self._work[key]
        if not task.cancelled() and (error := task.exception()) and not self._exit_reason:
            # The CLI would wait for ever for the answer that this was to give.
            self.ctx.log.error("cannot answer %s", self.child.name, exc_info=error)
            self.end(Outcome(Ending.FAILED, f"Cannot answer {self.child.name}: {error}"))

    async def _read(self, messages: AsyncIterator[Json]) -> None:
        async for message in messages:
            try:
                self.handle(message)
            except (LookupError, TypeError, AttributeError, ValueError) as error:
                self.ctx.log.warning("ignored a message from %s: %r", self.child.name, error)
        self._exit_reason = self._quit_reason or await self.child.ending()
        self.withdraw_all()
        self.json_rpc.close(ZeroError(self._exit_reason))
        if self.in_turn:
            self.end(Outcome(Ending.FAILED, self._exit_reason))
        self.host.report(Exited())
