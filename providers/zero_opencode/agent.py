"""One OpenCode server with one session, and the turns that it runs."""

import asyncio
import contextlib
import time
from dataclasses import replace

from zero_hub.api import Context, NotFound, Permission, ZeroError
from zero_hub.api.agents import (
    Cause,
    Conversation,
    Ending,
    Host,
    Json,
    Launch,
    Outcome,
    Prompt,
    Said,
    SessionId,
    encoded_image,
    proposed_plan,
)
from zero_opencode import account, approvals, launch_options, parser, profile_rules, session_edits
from zero_opencode.costs import OpenCodeCostMeter
from zero_opencode.server import OpenCodeServer


async def start(launch: Launch, host: Host, ctx: Context) -> "OpenCodeAgent":
    launch_options.prompt(launch)  # a wrong model is refused before the slow start
    agent = OpenCodeAgent(launch, host, ctx, await OpenCodeServer.start(launch, host))
    await agent.open()
    return agent


class OpenCodeAgent(Conversation):
    def __init__(self, launch: Launch, host: Host, ctx: Context, server: OpenCodeServer) -> None:
        super().__init__(launch, host, ctx, server.child)
        self._server = server
        self._session = ""
        self._busy = False
        self._streaming: set[str] = set()
        """The text parts that are being written."""
        self._inputs: dict[str, Json] = {}
        """The inputs of the tool calls that are running."""
        self._summary = ""
        """The message in which OpenCode last compacted the conversation."""
        self._answer = ""
        self._costs = OpenCodeCostMeter(host, ctx)
        self._started_ms = time.time() * 1000
        server.guard.before_model_call = self._check_budget
        self._answered = False
        """Whether the turn's last model call has ended, so that an interrupt cuts nothing."""
        self._failure: Outcome | None = None

    async def open(self) -> None:
        server, events = self._server, self._server.events()
        first, _, health, config = await asyncio.gather(
            anext(events, None),
            self._find_session(),
            server.call("GET", "/global/health"),
            server.call("GET", "/config"),  # this fails with what is wrong with its settings
        )
        if first is None:
            raise ZeroError(await self.child.ending())
        self.listen(events)
        account.require_supported(health["version"])
        self._require_plugin(config)
        self._costs.config = config
        self._mcp_start = asyncio.create_task(self._start_mcp_servers())
        self._session = self._session or await self._new_session()
        if self.launch.terminal:  # its interface is one more client of the server
            attach = ("attach", server.url, "--session", self._session)
            await self.show([*self.launch.program.command, *attach], server.sign_in)

    async def _start_mcp_servers(self) -> None:
        """Asking for their status starts them, so they get ready while it prepares the prompt."""
        with contextlib.suppress(ZeroError):
            await self._server.call("GET", "/mcp")

    def _require_plugin(self, config: Json) -> None:
        """Check that our plugin has loaded, by the marks that it adds to the permissions."""
        marks = {profile_rules.MARK: "the task's profile"} if self.launch.profile.layers else {}
        if launch_options.is_gated(self.launch.permission):
            marks[launch_options.MCP_TOOLS] = f"`{self.launch.permission}`"
        elif self.launch.permission is Permission.AUTO:
            marks[profile_rules.MARK] = "`auto`"
        for mark, enforced in marks.items():
            if mark not in (config.get("permission") or ()):
                raise ZeroError(
                    f"OpenCode did not load Zero's plugin, which enforces {enforced}.",
                    "Run it without OPENCODE_PURE or --pure.",
                )

    async def _find_session(self) -> None:
        if self.launch.session:
            with contextlib.suppress(ZeroError):  # it is gone, or cannot be read
                session = await self._server.call("GET", f"/session/{self.launch.session}")
                self._session = session["id"]
            self.history_lost = not self._session

    async def _new_session(self) -> str:
        call = self._server.call
        if self.launch.fork and not self.launch.session:
            made = await call("POST", f"/session/{self.launch.fork}/fork", {})
        else:  # a title saves the model call that would make one up
            made = await call("POST", "/session", {"title": f"Zero task {self.launch.task}"})
        return str(made["id"])

    async def turn(self, prompt: Prompt) -> Outcome:
        began = time.time()  # by OpenCode's clock
        outcome = await super().turn(prompt)
        await self._costs.estimate()
        if outcome.cause is not Cause.REFUSED:
            return outcome
        dropped = await session_edits.drop_since(self._server, self._session, began)
        return replace(outcome, taken=not dropped)

    async def compact(self) -> bool:
        model = launch_options.prompt(self.launch).get("model")
        if not await session_edits.compact(self._server, self._session, model):
            self.end(Outcome(Ending.COMPLETED))
        return True

    async def begin(self, prompt: Prompt, preface: str) -> None:
        parts = [{"type": "text", "text": text} for text in (preface, prompt.text) if text]
        parts += [
            {"type": "file", "mime": kind, "url": f"data:{kind};base64,{data}"}
            for kind, data in map(encoded_image, prompt.images)
        ]
        body = {**launch_options.prompt(self.launch), "parts": parts}
        await self._server.call("POST", f"/session/{self._session}/prompt_async", body)

    async def steer(self, text: str) -> None:
        if self._busy:
            await self.begin(Prompt("", text), "")

    async def stop(self) -> None:
        await self._server.call("POST", f"/session/{self._session}/abort")

    async def close(self) -> None:
        await self.host.end(self.child.process)  # it does not exit when its input closes
        await super().close()

    def handle(self, message: Json) -> None:
        event = message.get("properties") or {}
        ours = event.get("sessionID") == self._session  # not a subagent's
        match message["type"]:
            case "message.part.delta" if event["partID"] in self._streaming:
                self.host.report(Said(event["delta"], partial=True))
            case "message.part.updated":
                self._on_part(event["part"])
            case "message.updated":
                self._costs.note_message(event["info"])
                if event["info"].get("summary") is True:
                    self._summary = event["info"]["id"]
            case "permission.asked":
                self.attend(event["id"], self._permit(event))
            case "question.asked":
                self.attend(event["id"], self._question(event))
            case "permission.replied" | "question.replied" | "question.rejected":
                self.withdraw(event["requestID"])
            case "session.status" if ours:
                self._on_status(event["status"])
            case "session.error" if ours and event["error"]["name"] != "MessageAbortedError":
                self._failure = self._failure or parser.failure(event["error"])
                if self.in_turn and not self._busy:  # it refused the prompt
                    self.end(self._failure)

    def _on_part(self, part: Json) -> None:
        ours = part["sessionID"] == self._session and part["messageID"] != self._summary
        match part:
            case {"type": "tool", "callID": key, "state": {"status": status, "input": given}}:
                if status == "running" and key not in self._inputs:
                    self._inputs[key] = given
                    self.host.report(parser.tool_call(part))
                elif status in ("completed", "error"):
                    self._inputs.pop(key, None)
                    self.host.report(parser.tool_call(part))
            case {"type": "text", "time": {"end": _}} if part["id"] in self._streaming:
                self._streaming.remove(part["id"])
                if part["text"].strip():
                    self._answer = part["text"]
                    self.host.report(Said(part["text"]))
            case {"type": "text", "time": _, "text": ""} if ours:
                self._streaming.add(part["id"])
            case {"type": "text", "text": text} if ours and not {"time", "synthetic"} & part.keys():
                self.prompted(text)
            case {"type": "step-finish"} if self._busy:  # a fork's history is replayed before that
                self._answered = ours and part.get("reason") == "stop"
                self._costs.count(part)
            case {"type": "step-start"} if ours:
                self.stall("")
                self._answered = False
                self._failure = None  # it has recovered, as by compacting

    async def _check_budget(self, session: str) -> str:
        """The event with the last call's cost may still be on its way, so this asks for it."""
        if self.host.capped:
            for message in await self._server.call("GET", f"/session/{session}/message?limit=3"):
                is_new = message["info"]["time"]["created"] >= self._started_ms
                self._costs.note_message(message["info"])
                for part in message["parts"]:
                    if is_new and part["type"] == "step-finish":
                        self._costs.count(part)
        await self._costs.estimate()
        if self.host.allowance > 0:
            return ""
        self.interrupted, self._answered = True, False
        return "The budget is used up."

    def _on_status(self, status: Json) -> None:
        if status["type"] == "idle":
            if self._busy:  # after an abort or an error, it says so twice
                self._busy = False
                self._on_end()
            return
        if not self._busy:
            self._busy, self._answer, self._failure = True, "", None
            self._answered = False
            self.host.report(SessionId(self._session))
            self.began()
        if status["type"] == "retry":
            self.stall(parser.describe_retry(status))
            if limit := parser.usage_limit(status, time.time()):  # by OpenCode's clock
                self._failure = limit
                self.attend("stop", self.stop())

    def _on_end(self) -> None:
        self.withdraw_all()  # an abort drops its prompts without a word
        self._server.guard.withdraw()
        plan = proposed_plan(self._answer) if self.launch.permission is Permission.PLAN else ""
        finished_at_cap = self._answered and self.host.allowance <= 0 and not plan
        if self.interrupted and not finished_at_cap:
            self.end(Outcome(Ending.INTERRUPTED, self._answer))
        elif self._failure:
            self.end(self._failure)
        elif plan:
            self.review(plan)
        else:
            self.end(Outcome(Ending.COMPLETED, self._answer))

    async def _permit(self, request: Json) -> None:
        given = self._inputs.get((request.get("tool") or {}).get("callID", ""), {})
        approved = given.get("command") == self._server.guard.approved_command
        if approved and request["permission"] == "external_directory":  # one card is enough
            return await self._reply("permission", request["id"], {"reply": "once"})
        reply = await approvals.permit(request, given, self.launch, self.host)
        if reply["reply"] == "once" and reply.get("message"):  # it forwards only a rejection's text
            await self.steer(reply["message"])
        return await self._reply("permission", request["id"], reply)

    async def _question(self, request: Json) -> None:
        reply = await approvals.answers(request["questions"], self.host)
        await self._reply("question", request["id"], reply)

    async def _reply(self, kind: str, key: str, reply: Json) -> None:
        with contextlib.suppress(NotFound):  # the agent has moved on
            await self._server.call("POST", f"/{kind}/{key}/reply", reply)
