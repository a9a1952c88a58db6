"""One `codex app-server` process: what it says of its thread's turns, and what follows."""

from zero_codex import account, approvals, parser
from zero_codex.thread import Thread
from zero_hub.api import Context, Permission
from zero_hub.api.agents import (
    WAITS_FOR_ZERO,
    Asked,
    Background,
    Child,
    Conversation,
    Ending,
    Host,
    Json,
    Launch,
    Limit,
    Outcome,
    Prompt,
    Said,
    SessionId,
    Usage,
)


async def start(launch: Launch, host: Host, ctx: Context) -> "CodexAgent":
    child = Child("Codex", await host.spawn([*launch.program.command, "app-server"]))
    return await CodexAgent(launch, host, ctx, child).open()


class CodexAgent(Conversation):
    seconds_to_exit = 0.25  # it saves a thread as each turn ends, yet lingers for two seconds

    def __init__(self, launch: Launch, host: Host, ctx: Context, child: Child) -> None:
        super().__init__(launch, host, ctx, child)
        self.thread = Thread(launch, self.json_rpc)
        self._items: dict[str, Json] = {}
        """Those that have started and not ended."""
        self._left: set[str] = set()
        """The commands among them that the model has stopped waiting for."""
        self._news: list[str] = []
        """The results of such commands, which the model has yet to hear."""
        self._this_step: list[str] = []
        self._last_step: list[str] = []
        """The results that came in those steps of a turn. Codex tells the next step of them."""
        self._answer = ""
        self._plan = ""
        self._limits: tuple[Limit, ...] = ()

    async def open(self) -> "CodexAgent":
        self.listen(self.child.messages())
        await account.initialize(self.json_rpc)
        await self.thread.open()
        self.history_lost = bool(self.launch.session) and not self.thread.resumed
        return self

    async def begin(self, prompt: Prompt, preface: str) -> None:
        text = prompt.text if prompt.typed else await self.thread.inert(prompt.text)
        await self.thread.start_turn(self.launch.permission, [preface, text], prompt.images)

    async def steer(self, text: str) -> None:
        await self.thread.steer(text)

    async def stop(self) -> None:
        self._news.clear()
        await self.thread.stop()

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
            case "thread/tokenUsage/updated" if ours:
                self._on_step_end()
                self.host.report(Usage(tokens=params["tokenUsage"]["total"]["totalTokens"]))
            case "error" if ours and params.get("willRetry"):
                error = params["error"]
                self.stall(f"Codex {parser.trouble(error)}: {error['message']}")
            case "turn/started" if ours:
                self._on_start(params["turn"])
            case "turn/completed" if ours:
                self._on_end(params["turn"])

    def _on_start(self, turn: Json) -> None:
        self.thread.turn, self._answer, self._plan = turn["id"], "", ""
        self.host.report(SessionId(self.thread.id))
        self.began()

    def _on_item(self, item: Json, *, ended: bool, ours: bool) -> None:
        key, kind = item["id"], item["type"]
        if kind != "userMessage":
            self.stall("")
        elif ours and ended:
            self.prompted(parser.words_of(item))
        if ended:
            self._items.pop(key, None)
        elif ours or kind != "commandExecution":
            self._leave_commands()  # the model has gone on to something else
            self._items[key] = item
        if call := parser.tool_call(item, ended=ended):
            self.host.report(call)
            if ended and key in self._left:
                self._left.remove(key)
                self._on_late(parser.late_result(call, item.get("exitCode")), call.input)
        elif ended and ours and kind in ("agentMessage", "plan") and item["text"].strip():
            self.host.report(Said(item["text"]))
            self._answer = item["text"]
            self._plan = item["text"] if kind == "plan" else self._plan
        if ended and ours and item.get("questions"):
            self.host.report(Asked(approvals.passing_questions(item["questions"])))

    def _on_step_end(self) -> None:
        """The model has answered one request, and the tools that it called have returned."""
        self._leave_commands()
        self._last_step, self._this_step = self._this_step, []

    def _leave_commands(self) -> None:
        self._left |= {key for key, item in self._items.items() if item.get("processId")}

    def _on_late(self, news: str, command: str) -> None:
        """Codex does not wake the model when a command ends. In a turn, the model polls."""
        if not self.thread.turn:
            self._keep(news)
        elif WAITS_FOR_ZERO.search(command):  # an answer is too important to leave to that
            self.attend(object(), self._tell(news))
        else:
            self._this_step.append(news)

    async def _tell(self, news: str) -> None:
        if not await self.thread.steer(news):
            self._keep(news)

    def _keep(self, news: str) -> None:
        if not self.interrupted:
            self._news.append(news)
        if not self.thread.turn and not self.in_turn:
            self._pass_news_on()

    def _on_end(self, turn: Json) -> None:
        self.thread.turn = None
        self._leave_commands()
        unheard, self._last_step, self._this_step = self._last_step + self._this_step, [], []
        if turn["status"] == "failed":
            self._finish(parser.failure(turn.get("error") or {}, self._limits, self.ctx.now()))
        elif turn["status"] == "interrupted":
            self._finish(Outcome(Ending.INTERRUPTED, self._answer))
        elif self._plan and self.launch.permission is Permission.PLAN:
            self.review(self._plan)
        else:
            self._news += [] if self.interrupted else unheard
            self._finish(Outcome(Ending.COMPLETED, self._answer))

    def _finish(self, outcome: Outcome) -> None:
        self.host.report(Background(bool(self._left or self._news)))
        self.end(outcome)
        self._pass_news_on()

    def _pass_news_on(self) -> None:
        if news := "\n\n".join(self._news):
            self._news.clear()
            self.attend(object(), self.begin(Prompt("", news), ""))
        else:
            self.host.report(Background(bool(self._left)))

    async def _serve(self, key: int | str, method: str, params: Json) -> None:
        item = self._items.get(params.get("itemId", ""), {})
        reply = await approvals.reply(method, params, item, self.launch, self.host)
        if reply and reply.words and params.get("threadId") == self.thread.id:
            await self.steer(f"[zero] {reply.words}")
        self.json_rpc.respond(key, reply.result if reply else None)
