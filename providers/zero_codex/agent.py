"""One `codex app-server` process: its turns, notifications and background commands."""

import asyncio
from dataclasses import replace

from zero_codex import account, approvals, failed_reviews, launch_options, parser
from zero_codex.costs import CodexCostMeter
from zero_codex.subagents import Subagents
from zero_codex.thread import CodexThread
from zero_hub.api import Context, Permission, ZeroError
from zero_hub.api.agents import (
    WAITS_FOR_ZERO,
    Asked,
    Background,
    Cause,
    Child,
    Conversation,
    Ending,
    Host,
    Json,
    Launch,
    Limit,
    Outcome,
    PermissionNote,
    Prompt,
    Said,
    SessionId,
    Usage,
    hook_blocked,
)

_NO_REVIEWER = "Codex's settings allow no reviewer, so it asks whenever it leaves its sandbox."


async def start(launch: Launch, host: Host, ctx: Context) -> "CodexAgent":
    child = Child("Codex", await host.spawn(launch_options.app_server(launch)))
    return await CodexAgent(launch, host, ctx, child).open()


class CodexAgent(Conversation):
    seconds_to_exit = 0.25  # it saves a thread as each turn ends, yet lingers for two seconds

    def __init__(self, launch: Launch, host: Host, ctx: Context, child: Child) -> None:
        super().__init__(launch, host, ctx, child)
        self.thread = CodexThread(launch, self.json_rpc)
        self._subagents = Subagents(self.json_rpc)
        self._reviews = failed_reviews.FailedReviews(self.thread, self.json_rpc, host)
        self._review_keys: set[tuple[str, str]] = set()
        self._blocked = ""
        """What a hook said when it kept this turn's prompt from the model."""
        self._items: dict[str, Json] = {}
        """The items that have started and not ended."""
        self._background: set[str] = set()
        """The commands among them that the model has stopped waiting for."""
        self._late_results: list[str] = []
        """The results of such commands, which the model has yet to hear."""
        self._steering = 0
        """How many results are on their way into a turn, which may end before they get there."""
        self._this_step: list[str] = []
        self._last_step: list[str] = []
        """The results that came in those steps of a turn. Codex tells the next step of them."""
        self._answer = ""
        self._answered = False
        """Whether the turn's last item is its final answer, so that an interrupt cuts nothing."""
        self._plan = ""
        self._limits: tuple[Limit, ...] = ()
        self._meter = CodexCostMeter(ctx)

    async def open(self) -> "CodexAgent":
        self.listen(self.child.messages())
        await account.initialize(self.json_rpc)
        await self.thread.open()
        await self._price(self.thread.id, self.thread.model)
        self.history_lost = bool(self.launch.session) and not self.thread.has_history
        unjudged = self.launch.permission is Permission.AUTO and self.thread.reviewer == "user"
        self.host.report(PermissionNote(_NO_REVIEWER if unjudged else ""))
        return self

    async def begin(self, prompt: Prompt, preface: str) -> None:
        text = prompt.text if prompt.typed else await self.thread.escape_mentions(prompt.text)
        await self.thread.start_turn(self.launch.permission, [preface, text], prompt.images)

    async def compact(self) -> bool:
        await self.thread.compact()
        return True

    async def steer(self, text: str) -> None:
        await self.thread.steer(text)

    async def stop(self) -> None:
        self._late_results.clear()
        for key in self._review_keys:
            self.withdraw(key)
        await asyncio.gather(self.thread.stop(), self._subagents.stop())
        await self._subagents.stop()  # any that it started while it was being stopped

    def handle(self, message: Json) -> None:
        self.json_rpc.dispatch(message, self._on_request, self._on_notification)

    def _on_request(self, key: int | str, method: str, params: Json) -> None:
        self.attend(key, self._serve(key, method, params))

    def _on_notification(self, method: str, params: Json) -> None:
        ours = params.get("threadId") == self.thread.id  # not a subagent's
        match method:
            case "item/started" | "item/completed":
                self._on_item(params["item"], ended=method == "item/completed", ours=ours)
            case "serverRequest/resolved":
                self.withdraw(params["requestId"])
            case "account/rateLimits/updated":
                self._limits = parser.limits(params["rateLimits"]) or self._limits
                self.host.report(Usage(limits=self._limits))
            case "item/agentMessage/delta" if ours:
                self.host.report(Said(params["delta"], partial=True))
            case "thread/tokenUsage/updated":
                self._on_step_end(params["threadId"], params["tokenUsage"])
            case "error" if ours and params.get("willRetry"):
                error = params["error"]
                self.stall(f"Codex {parser.describe_error(error)}: {error['message']}")
            case "turn/started" if ours:
                self._on_start(params["turn"])
            case "turn/completed" if ours:
                self._on_end(params["turn"])
            case "turn/started":
                self._subagents.running[params["threadId"]] = params["turn"]["id"]
                self._report_background()
            case "turn/completed":
                if result := self._subagents.ended(params["threadId"], params["turn"]):
                    self._on_late_result(result, "")
                elif not self.thread.turn:
                    self._report_background()
            case "hook/completed" if ours:
                self._blocked = parser.blocking_reason(params["run"]) or self._blocked
            case "item/autoApprovalReview/completed" if failed_reviews.has_failed(params["review"]):
                self._review_keys.add(key := failed_reviews.subject(params["action"]))
                self.withdraw(key)
                self.attend(key, self._ask_in_place_of_reviewer(params))

    async def _price(self, thread: str, model: str) -> None:
        try:
            await self._meter.use_model(thread, model)
        except ZeroError as error:
            if self.host.capped:
                raise
            self.ctx.log.warning("cannot price %s: %s", model, error)

    def _on_step_end(self, thread: str, usage: Json) -> None:
        if ours := thread == self.thread.id:
            self._mark_background()  # the model's tool calls have returned
            self._last_step, self._this_step = self._this_step, []
        in_turn = bool(self.thread.turn) if ours else thread in self._subagents.running
        self.host.report(self._meter.count(thread, usage, in_turn=in_turn))

    def _on_start(self, turn: Json) -> None:
        self.thread.turn, self._answer, self._plan = turn["id"], "", ""
        self._blocked = ""
        self.host.report(SessionId(self.thread.id))
        self.began()

    def _on_item(self, item: Json, *, ended: bool, ours: bool) -> None:
        key, kind = item["id"], item["type"]
        if ours and kind != "userMessage":
            self._blocked = ""  # the model has had the prompt, so the hook stopped only a steer
        if ours:
            self._answered = ended and kind == "agentMessage" and item.get("phase") != "commentary"
        if kind != "userMessage":
            self.stall("")
        elif ours and ended:
            self.prompted(parser.message_text(item))
        if ended:
            self._items.pop(key, None)
        elif ours or kind != "commandExecution":
            self._mark_background()  # the model has gone on to something else
            self._items[key] = item
        if call := parser.tool_call(item, ended=ended):
            self.host.report(call)
            if ended and key in self._background:
                self._background.remove(key)
                self._on_late_result(parser.late_result(call, item.get("exitCode")), call.input)
        elif ended and ours and kind in ("agentMessage", "plan") and item["text"].strip():
            self.host.report(Said(item["text"]))
            self._answer = item["text"]
            self._plan = item["text"] if kind == "plan" else self._plan
        if ended and item.get("tool") == "spawnAgent" and item.get("model"):
            for thread in item["receiverThreadIds"]:
                self.attend(object(), self._price(thread, item["model"]))
        if ended and ours and item.get("questions"):
            self.host.report(Asked(approvals.nonblocking_card(item["questions"])))

    def _mark_background(self) -> None:
        self._background |= {key for key, item in self._items.items() if item.get("processId")}

    def _on_late_result(self, result: str, command: str) -> None:
        """Codex does not wake the model when a command ends. In a turn, the model polls."""
        if not self.thread.turn:
            self._queue_result(result)
        elif WAITS_FOR_ZERO.search(command):  # an answer is too important to leave to that
            self.attend(object(), self._steer_or_queue(result))
        else:
            self._this_step.append(result)

    async def _steer_or_queue(self, result: str) -> None:
        self._steering += 1
        try:
            heard = await self.thread.steer(result)
        finally:
            self._steering -= 1
        if not heard:
            self._queue_result(result)
        elif not self.thread.turn:
            self._after_turn()

    def _queue_result(self, result: str) -> None:
        if not self.interrupted:
            self._late_results.append(result)
        if not self.thread.turn and not self.in_turn:
            self._send_late_results()

    def _on_end(self, turn: Json) -> None:
        self.thread.turn = None
        self._mark_background()
        unheard, self._last_step, self._this_step = self._last_step + self._this_step, [], []
        if turn["status"] == "failed":
            failure = parser.failure(turn.get("error") or {}, self._limits, self.ctx.now())
            if failure.cause is Cause.REFUSED:
                self.attend(object(), self._drop(turn["id"], failure))
            else:
                self._finish(failure)
        elif self._blocked and not self._answer:
            self._finish(hook_blocked("Codex", self._blocked))
        elif turn["status"] == "interrupted" and not (self._answered and self.host.allowance <= 0):
            self._finish(Outcome(Ending.INTERRUPTED, self._answer))
        elif self._plan and self.launch.permission is Permission.PLAN:
            self.review(self._plan)
        else:
            self._late_results += [] if self.interrupted else unheard
            self._finish(Outcome(Ending.COMPLETED, self._answer))

    async def _drop(self, turn: str, refusal: Outcome) -> None:
        self._finish(replace(refusal, taken=not await self.thread.drop(turn)))

    async def _ask_in_place_of_reviewer(self, failed: Json) -> None:
        try:
            await self._steer_or_queue(await self._reviews.ask(failed))
        except asyncio.CancelledError:
            self._report_background()
            raise

    def _report_background(self) -> None:
        running = self._background or self._subagents.running
        unheard = self._late_results or self._steering or self._reviews.asking
        self.host.report(Background(bool(running or unheard)))

    def _after_turn(self) -> None:
        if not (self._late_results or self._steering):
            self._reviews.reset()
        self._report_background()

    def _finish(self, outcome: Outcome) -> None:
        self._after_turn()
        self.end(outcome)
        self._send_late_results()

    def _send_late_results(self) -> None:
        if result := "\n\n".join(self._late_results):
            self._late_results.clear()
            self.attend(object(), self.begin(Prompt("", result), ""))
        else:
            self._report_background()

    async def _serve(self, key: int | str, method: str, params: Json) -> None:
        if self._reviews.use_approval(params):
            return self.json_rpc.respond(key, {"decision": "accept"})
        self.withdraw(failed_reviews.subject(params))  # this request's card takes the place of that
        item = self._items.get(params.get("itemId", ""), {})
        reply = await approvals.reply(method, params, item, self.launch, self.host)
        if reply and reply.words and params.get("threadId") == self.thread.id:
            await self.steer(f"[zero] {reply.words}")
        return self.json_rpc.respond(key, reply.result if reply else None)
