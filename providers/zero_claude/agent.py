"""One Claude Code process, and the turns that it runs."""

import asyncio
import time
import uuid
from dataclasses import replace

from zero_claude import (
    account,
    approvals,
    costs,
    hooks,
    launch_options,
    parser,
    profile_rules,
    sign_in,
)
from zero_claude.account import control_request
from zero_hub.api import Context, Permission, ToolCall
from zero_hub.api.agents import (
    GENERAL_TOOL,
    Background,
    Cause,
    Child,
    Conversation,
    Host,
    Json,
    Launch,
    Outcome,
    PermissionNote,
    Prompt,
    Said,
    SessionId,
    Usage,
    encoded_image,
    hook_blocked,
)

_BASH_HOOK = {"matcher": "Bash", "hookCallbackIds": ["bash"]}
_ZERO_HOOK = {"matcher": f"mcp__zero__{GENERAL_TOOL}", "hookCallbackIds": ["zero"]}
_STEP_HOOK = {"hookCallbackIds": ["step"]}
# On a subscription, asking for the cost also fetches the limits, so it is done sparingly.
_UNCAPPED_COST_SECONDS = 30.0
_OWN_TURN_SECONDS = 10.0  # at most, from a background command's end to the turn that it starts


async def start(launch: Launch, host: Host, ctx: Context) -> "ClaudeAgent":
    if launch.effort and sign_in.is_stored(launch.program):  # a refusal below would kill it
        account.check_effort(launch.effort, await account.models(launch.program))
    argv = await launch_options.supported(launch_options.arguments(launch), launch.program)
    env = launch_options.ENVIRONMENT | sign_in.without_declined_key(launch.program)
    child = Child("Claude Code", await host.spawn(argv, env))
    messages = child.messages()
    before = [_BASH_HOOK, _ZERO_HOOK, *profile_rules.hooks(launch.profile)]
    callbacks = {"PreToolUse": before, "PostToolBatch": [_STEP_HOOK]}
    child.send(control_request("initialize", askWhenAutoModeCannotCheck=True, hooks=callbacks))
    async for message in messages:
        if message.get("type") == "control_response":
            account.check_effort(launch.effort, account.models_in(message))
            auto = launch.permission is Permission.AUTO
            host.report(PermissionNote(account.auto_note_in(message) if auto else ""))
            agent = ClaudeAgent(launch, host, ctx, child)
            agent.listen(messages)
            if launch.session or launch.fork:
                await agent.skip_past_cost()
            return agent
        if launch.session and parser.cannot_resume(message):
            agent = await start(replace(launch, session=None, fork=None), host, ctx)
            agent.history_lost = True
            return agent
    raise parser.exit_error(await child.ending(), launch.task)


class ClaudeAgent(Conversation):
    def __init__(self, launch: Launch, host: Host, ctx: Context, child: Child) -> None:
        super().__init__(launch, host, ctx, child)
        self._session = launch.session
        self._profile_hook = profile_rules.ProfileHook(launch)
        self._prompt = ""
        """The uuid of the hub's last prompt."""
        self._calls: dict[str, ToolCall] = {}
        self._background: list[str] = []
        self._busy = False
        """Whether it is in a turn, whoever started it."""
        self._said = ""
        self._error = ""
        self._blocked = ""
        """What a hook said when it stopped this turn."""
        self._compacted = False
        self._resets_at: float | None = None
        self._meter = costs.ClaudeCostMeter(Usage())
        self._next_cost_read = 0.0

    async def skip_past_cost(self) -> None:
        self._meter = costs.ClaudeCostMeter(await self._totals())

    async def begin(self, prompt: Prompt, preface: str) -> None:
        # Claude Code drops a uuid that it has seen, even if that turn was cut, so each is new.
        self._prompt, self._busy = str(uuid.uuid4()), True
        content: list[Json] = [
            {"type": "image", "source": {"type": "base64", "media_type": kind, "data": data}}
            for kind, data in map(encoded_image, prompt.images)
        ]
        content += [{"type": "text", "text": text} for text in (preface, prompt.text) if text]
        self._say(content, uuid=self._prompt, priority="later", client_composed=not prompt.typed)

    async def turn(self, prompt: Prompt) -> Outcome:
        self._compacted = False
        outcome = await super().turn(prompt)
        # Once Claude Code has compacted around a message, a resume brings it back from a rewind.
        if outcome.cause is not Cause.REFUSED or self._compacted:
            return outcome
        reply = await self._ask("rewind_conversation", target_message_uuid=self._prompt)
        return replace(outcome, taken=not (reply.get("response") or {}).get("rewound"))

    async def steer(self, text: str) -> None:
        if self._busy:
            self._say([{"type": "text", "text": text}], client_composed=True)

    async def stop(self) -> None:
        for task in self._background:
            self.child.send(control_request("stop_task", task_id=task))
        self.child.send(control_request("interrupt"))

    def handle(self, message: Json) -> None:
        match message:
            case {"type": "stream_event", "event": {"delta": {"type": "text_delta", "text": text}}}:
                if not message.get("parent_tool_use_id"):
                    self.stall("")
                    self.host.report(Said(text, partial=True))
            case {"type": "stream_event", "event": {"type": "message_stop"}}:
                self._read_cost_soon()
            case {"type": "control_response", "response": {"request_id": key} as reply}:
                self.replied(key, reply)
            case {"type": "assistant"}:
                self._on_assistant(message)
            case {"type": "user", "message": {"content": list(blocks)}}:
                for block in blocks:
                    if call := self._calls.pop(block.get("tool_use_id"), None):
                        self.host.report(parser.with_result(call, block))
            case {"type": "result"}:
                self._on_result(message)
            case {"type": "system"}:
                self._on_system(message)
            case {"type": "rate_limit_event", "rate_limit_info": info}:
                self._resets_at = info.get("resetsAt") if info["status"] == "rejected" else None
                self.host.report(parser.limits(info))
            case {"type": "control_request", "request_id": key, "request": request}:
                self.attend(key, self._answer(key, request))
            case {"type": "control_cancel_request", "request_id": key}:
                self.withdraw(key)

    def _on_system(self, message: Json) -> None:
        match message:
            case {"subtype": "init"}:  # every turn begins with one
                if self._session and message.get("session_id") not in (None, self._session):
                    self._meter = costs.ClaudeCostMeter(Usage())  # `/clear` starts the totals again
                self._profile_hook.calls, self._busy = 0, True
                self._note_session(message)
                self.began()
            case {"subtype": "informational", "prevent_continuation": True, "content": said}:
                self._blocked = parser.hook_words(said)
            case {"subtype": "compact_boundary"}:
                self._compacted = True
            case {"subtype": "api_retry"}:
                self.stall(parser.describe_retry(message))
            case {"subtype": "background_tasks_changed", "tasks": tasks}:
                self._background = [task["task_id"] for task in tasks if not task.get("ambient")]
                if self._background:
                    self.host.report(Background(True))
                else:
                    delay = 0 if self._busy or self.interrupted else _OWN_TURN_SECONDS
                    asyncio.get_running_loop().call_later(delay, self._report_background)

    def _on_assistant(self, message: Json) -> None:
        self.stall("")
        is_own = not message.get("parent_tool_use_id")
        if is_own:
            self._error = message.get("error") or ""
        else:  # a subagent's calls are not streamed
            self._read_cost_soon()
        for block in message["message"]["content"]:
            if block["type"] == "tool_use":
                self._calls[block["id"]] = call = parser.tool_call(block)
                self.host.report(call)
            elif block["type"] == "text" and is_own and not self._error:
                self._said = block["text"]
                self.host.report(Said(self._said))

    def _on_result(self, result: Json) -> None:
        self._busy = False
        if (totals := costs.totals_in_result(result)).tokens:
            self.host.report(self._meter.count(totals, is_final=True))
        answered = result.get("user_message_uuids")
        ours = self._prompt in answered if answered else not result.get("origin")
        outcome = parser.outcome(result, self._error, self._resets_at)
        if self._blocked and not result.get("num_turns"):
            outcome = hook_blocked("Claude Code", self._blocked)
        self.end(outcome, own=not ours)
        self._error = self._blocked = ""
        self._note_session(result)
        self._report_background()

    async def _answer(self, key: str, request: Json) -> None:
        response: Json = {"subtype": "success", "request_id": key}
        match request:
            case {"subtype": "can_use_tool"}:
                decided = await approvals.decide(request, self.launch, self.host, self._said)
                if decided.words:
                    await self.steer(decided.words)
                if decided.granted:
                    self.grant(decided.granted)
                response["response"] = decided.reply
            case {"subtype": "hook_callback", "callback_id": "step"}:
                if self.host.capped:  # the next model call waits for this reply
                    await self._read_cost()
                response["response"] = {}
            case {"subtype": "hook_callback", "callback_id": profile_rules.HOOK, "input": call}:
                response["response"] = hooks.reply(call, self._profile_hook.answer(call))
            case {"subtype": "hook_callback", "callback_id": "zero", "input": call}:
                response["response"] = hooks.reply(
                    call, approvals.allow_harmless(call, self.launch)
                )
            case {"subtype": "hook_callback", "input": {"tool_input": dict(given)} as call}:
                response["response"] = hooks.reply(call, approvals.extend_timeout(given))
            case _:
                response |= {"subtype": "error", "error": "Zero Hub does not know this request."}
        self.child.send({"type": "control_response", "response": response})

    async def _ask(self, subtype: str, **fields: object) -> Json:
        request = control_request(subtype, **fields)
        return await self.exchange(request["request_id"], request)

    async def _totals(self) -> Usage | None:
        return costs.totals_in_reply(await self._ask("get_usage", skip_behaviors=True))

    async def _read_cost(self) -> None:
        if totals := await self._totals():
            self.host.report(self._meter.count(totals, is_final=False))
            await asyncio.sleep(0)  # so that an interrupt which this causes is sent first

    def _read_cost_soon(self) -> None:
        if self.host.capped or time.monotonic() >= self._next_cost_read:
            self._next_cost_read = time.monotonic() + _UNCAPPED_COST_SECONDS
            self.attend(object(), self._read_cost())

    def _note_session(self, message: Json) -> None:
        if (session := message.get("session_id")) and session != self._session:
            self._session = session
            self.host.report(SessionId(session))

    def _report_background(self) -> None:
        self.host.report(Background(bool(self._background)))

    def _say(self, content: list[Json], **more: object) -> None:
        self.child.send({"type": "user", "message": {"role": "user", "content": content}, **more})
