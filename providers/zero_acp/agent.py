"""One ACP agent's process: its turns, its updates and its requests."""

import asyncio
import hashlib
import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Self

from zero_acp import approvals, parser
from zero_acp.session import AcpSession, Offer, greet
from zero_acp.session_notes import SessionNotes
from zero_hub.api import Context, JsonRpcError, Permission, ZeroError
from zero_hub.api.agents import (
    PROPOSE_PLAN,
    Cause,
    Child,
    Conversation,
    Ending,
    Exited,
    Host,
    Json,
    Launch,
    Outcome,
    PermissionNote,
    Program,
    Prompt,
    Said,
    SessionId,
    Spent,
    Usage,
    encoded_image,
    input_refused,
    proposed_plan,
    run_briefly,
)

_HELLO_SECONDS = 25
_COMPACTED_BELOW = 0.75


class AcpAgent(Conversation):
    """A subclass adapts it to an agent that is known by name."""

    arguments: tuple[str, ...] = ()
    sign_in = "Sign in with its own command."
    session: AcpSession
    _notes: SessionNotes

    def __init__(self, launch: Launch, host: Host, ctx: Context, child: Child) -> None:
        super().__init__(launch, host, ctx, child)
        self.draft = ""
        """The message that is streaming."""
        self._message: object = None
        self._answer = ""
        self._calls: dict[str, Json] = {}
        """The tool calls that have not ended, each with its updates merged."""
        self._asking: set[int | str] = set()
        self._words: list[str] = []
        """What the person added to their answers, for which the protocol has no field."""
        self._prompting = False
        self._heard = False
        """Whether it has been prompted. Until then, its updates replay what is already stored."""
        self._instructions = ""
        """What has to go in a message, for want of a better place."""
        self._signed_out: Outcome | None = None

    @classmethod
    async def start(cls, launch: Launch, host: Host, ctx: Context) -> Self:
        command = launch.program.command
        process = await host.spawn([*command, *cls.arguments], cls.environment(launch))
        agent = cls(launch, host, ctx, Child(os.path.basename(command[0]), process))
        await agent._open()
        return agent

    @classmethod
    async def probe(cls, program: Program, ctx: Context) -> Offer:
        """An agent shows its modes and models, and whether it is signed in, only in a session."""
        (folder := ctx.folder / "empty").mkdir(exist_ok=True)
        async with run_briefly(program, *cls.arguments) as process:
            child = Child(os.path.basename(program.command[0]), process)
            with child.json_rpc() as rpc:
                try:
                    async with asyncio.timeout(_HELLO_SECONDS):
                        offer = cls.accept(await greet(rpc, child.name))
                        place = {"cwd": str(folder), "mcpServers": []}
                        offer.session = await rpc.call("session/new", place)
                except JsonRpcError as error:
                    failure = parser.failure(child.name, error.error, cls.sign_in)
                    raise ZeroError(failure.text) from None
                except TimeoutError:
                    hint = (
                        "Its command must start it as an ACP agent, such as with `acp` or `--acp`."
                    )
                    raise ZeroError(f"{child.name} did not answer over ACP.", hint) from None
                finally:
                    await child.finish(cls.seconds_to_exit)  # it may be saving a new token
        return offer

    @classmethod
    def environment(cls, launch: Launch) -> Mapping[str, str]:
        return {}

    @classmethod
    def accept(cls, offer: Offer) -> Offer:
        """Raise if the agent is one that Zero cannot run."""
        return offer

    def shows_server_instructions(self) -> bool:
        """Whether it is known to put an MCP server's instructions in each request."""
        return False

    def normalized(self, call: Json) -> Json:
        """A tool call with its command in `rawInput`, and an MCP tool as `mcp__SERVER__TOOL`."""
        return call

    async def turn(self, prompt: Prompt) -> Outcome:
        if self._signed_out:
            self.host.report(Exited())  # a new process reads the new sign-in
            return self._signed_out
        return await super().turn(prompt)

    async def begin(self, prompt: Prompt, preface: str) -> None:
        self.host.report(SessionId(self.session.id))
        self.began()
        self.attend(object(), self._converse(self._blocks(prompt, preface)))

    async def stop(self) -> None:
        self._words.clear()
        self._cancel()

    def handle(self, message: Json) -> None:
        self.json_rpc.dispatch(message, self._on_request, self._on_notification)

    def on_update(self, update: Json) -> None:
        match update["sessionUpdate"]:
            case "agent_message_chunk" if self._prompting and update["content"].get("text"):
                if update.get("messageId") != self._message:
                    self._end_message()
                self._message = update.get("messageId")
                self.draft += update["content"]["text"]
                self.stall("")
                self.host.report(Said(update["content"]["text"], partial=True))
            case "tool_call" | "tool_call_update" if self._prompting:
                self._on_call(update)
            case "usage_update":
                self._on_usage(update)
            case "current_mode_update":
                self._on_mode(update["currentModeId"])
            case "config_option_update":
                self._on_mode(replace(self.session.offer, session=update).setting("mode").current)

    async def _open(self) -> None:
        self.listen(self.child.messages())
        offer = self.accept(await greet(self.json_rpc, self.child.name))
        self.child.name, self.session = offer.name, AcpSession(self.json_rpc, offer)
        try:
            earlier = await self.session.open(self.launch, self._place())
        except JsonRpcError as error:
            outcome = parser.failure(offer.name, error.error, self.sign_in)
            if outcome.cause is not Cause.SIGNED_OUT:
                raise ZeroError(outcome.text) from None
            self._signed_out = replace(outcome, taken=False)
            return
        self.history_lost = bool(self.launch.session or self.launch.fork) and not earlier
        self._notes = SessionNotes(self.ctx, earlier)
        await self.session.configure(self.launch)
        self.host.report(PermissionNote(offer.permission_note(self.launch.permission)))

    def _place(self) -> Json:
        """A session's folder, tools and instructions, which go again whenever it is resumed."""
        launch = self.launch
        text = launch.instructions.read_text("utf-8")
        place: Json = {"cwd": str(launch.folder), "mcpServers": []}
        # An agent may give a server only the variables that are named here.
        env = {k: v for k, v in launch.program.env.items() if k in ("ZERO_HOME", "ZERO_TASK")}
        if self.session.offer.can("sessionCapabilities", "systemPrompt"):
            place["systemPrompt"] = {"mode": "append", "content": [_text(text)]}
        elif launch.mcp and self.shows_server_instructions():
            env["ZERO_MCP_INSTRUCTIONS"] = str(launch.instructions)
        else:
            self._instructions = text
        if launch.mcp:
            variables = [{"name": name, "value": value} for name, value in env.items()]
            server = {"command": launch.mcp[0], "args": launch.mcp[1:], "env": variables}
            place["mcpServers"] = [{"name": "zero", **server}]
        return place

    def _blocks(self, prompt: Prompt, preface: str) -> list[Json]:
        # Agents take a prompt's start for a command, so nothing may come before the person's own.
        texts = [prompt.text]
        if not (prompt.typed and prompt.text.startswith("/")):
            untold = self._notes.told != _digest(self._instructions)
            planning = PROPOSE_PLAN if self.launch.permission is Permission.PLAN else ""
            before = [self._instructions if untold else "", preface]
            texts = [*filter(None, before), prompt.text, *filter(None, [planning])]
            if not prompt.typed and not texts[0].startswith("[zero]"):
                texts.insert(0, "[zero]")
        if self.session.offer.can("promptCapabilities", "image"):
            encoded = map(encoded_image, prompt.images)
            images = [{"type": "image", "mimeType": kind, "data": data} for kind, data in encoded]
        else:
            images = [_text(f"Attached image: {path}") for path in prompt.images]
        return [_text("\n\n".join(texts)), *images]

    async def _converse(self, blocks: list[Json]) -> None:
        self._answer = ""
        outcome = await self.prompt(blocks)
        while self._words and outcome.ending is not Ending.FAILED:
            words, self._words = "\n".join(self._words), []
            outcome = await self.prompt([_text(f"[zero] {words}")])
        self._words.clear()
        planning = self.launch.permission is Permission.PLAN and outcome.ending is Ending.COMPLETED
        if planning and (plan := proposed_plan(outcome.text)):
            self.review(plan)
        else:
            self.end(outcome)

    async def prompt(self, blocks: list[Json]) -> Outcome:
        """Send one prompt, and wait for the agent to stop."""
        name = self.child.name
        self._prompting = self._heard = True
        told = self._notes.told
        if self._instructions in blocks[0]["text"]:
            self._notes.told = _digest(self._instructions)
        try:
            params = {"sessionId": self.session.id, "prompt": blocks}
            reply = await self.json_rpc.call("session/prompt", params)
        except JsonRpcError as error:
            self._notes.told = told  # the agent may not have kept the message
            if not self.interrupted:
                return parser.failure(name, error.error, self.sign_in)
            reply = {"stopReason": "cancelled"}
        finally:
            cut_in_answer = bool(self.draft)
            self._end_prompt()
        if tokens := (reply.get("usage") or {}).get("totalTokens"):
            self.host.report(Spent(tokens=tokens))
        match "cancelled" if self.interrupted else reply.get("stopReason"):
            case "cancelled":
                return Outcome(Ending.INTERRUPTED, self._answer)
            case "refusal":
                return input_refused(name, "It declined to go on.")
            case "max_tokens" if not cut_in_answer:
                return input_refused(name, "It does not fit in the context window.")
            case "max_tokens":
                return Outcome(Ending.COMPLETED, f"{self._answer}\n\n[Cut off at the token limit.]")
            case "max_turn_requests":
                text = f"{name} stopped at its limit of steps, or in a loop. Send it a message."
                return Outcome(Ending.FAILED, text, retry=False)
        return Outcome(Ending.COMPLETED, self._answer)

    def _end_prompt(self) -> None:
        self._prompting = False
        self._end_message()
        self._drop_requests()
        for call in self._calls.values():
            self.host.report(replace(parser.tool_call(call), output="", failed=True))
        self._calls.clear()
        self._notes.save(self.session.id)

    def _end_message(self) -> None:
        if self.draft.strip():
            self._answer = self.draft
            self.host.report(Said(self.draft))
        self.draft = ""

    def _cancel(self) -> None:
        if self._prompting:
            self.json_rpc.notify("session/cancel", {"sessionId": self.session.id})
        self._drop_requests()

    def _drop_requests(self) -> None:
        while self._asking:
            self.withdraw(key := self._asking.pop())
            self.json_rpc.respond(key, approvals.CANCELLED)

    def _on_notification(self, method: str, params: Json) -> None:
        if method == "session/update" and self._heard and params["sessionId"] == self.session.id:
            self.on_update(params["update"])

    def _on_request(self, key: int | str, method: str, params: Json) -> None:
        if method != "session/request_permission":
            self.json_rpc.respond(key, None)
        elif self.interrupted or not self._prompting:
            self.json_rpc.respond(key, approvals.CANCELLED)
        else:
            self._asking.add(key)
            self.attend(key, self._permit(key, params))

    async def _permit(self, key: int | str, request: Json) -> None:
        call = self._merged(self._calls.get(request["toolCall"]["toolCallId"]), request["toolCall"])
        allowed, words = await approvals.decide(call, self.launch, self.host)
        self._asking.discard(key)
        self.json_rpc.respond(key, approvals.reply(request["options"], allowed))
        if words:
            self._words.append(f"About your call `{parser.input_of(call)[:200]}`: {words}")
        if not allowed:  # else the model would go on, and work round a no that it has not heard
            self._cancel()

    def _merged(self, before: Json | None, update: Json) -> Json:
        given = {key: value for key, value in update.items() if value is not None}
        return self.normalized((before or {}) | given)

    def _on_call(self, update: Json) -> None:
        self._end_message()
        self.stall("")
        before = self._calls.pop(update["toolCallId"], None)
        if before is None and update["sessionUpdate"] == "tool_call_update":
            return  # it has ended already
        call = self._merged(before, update)
        if call.get("status") in ("completed", "failed"):
            self.host.report(parser.ended_call(before, call))
        else:
            self._calls[call["toolCallId"]] = call
            if before is None or parser.tool_call(call) != parser.tool_call(before):
                self.host.report(parser.tool_call(call))

    def _on_usage(self, update: Json) -> None:
        notes, cost = self._notes, update.get("cost") or {}
        if 0 < update["used"] < notes.context * _COMPACTED_BELOW:
            notes.told = ""
        notes.context = update["used"] or notes.context
        if cost.get("currency") == "USD":
            self.host.report(Usage(cost["amount"]).since(Usage(notes.cost)))
            notes.cost = cost["amount"]
        notes.save(self.session.id)

    def _on_mode(self, mode: str) -> None:
        """An agent that has left the mode in which it asks would be beyond the task's level."""
        if mode not in ("", self.session.mode):
            self.attend(object(), self.session.keep_mode())


def _text(text: str) -> Json:
    return {"type": "text", "text": text}


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
