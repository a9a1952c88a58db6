"""One `codex app-server` process with one thread, and the turns that it runs."""

import contextlib
import itertools

from zero_codex import mentions, options, prompts, reports, restraint
from zero_hub.api import Context, Permission, ZeroError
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
    agent = CodexAgent(launch, host, ctx, child)
    agent.listen(child.messages())
    await agent.open()
    return agent


class CodexAgent(Conversation):
    seconds_to_exit = 0.25  # it saves a thread as each turn ends, yet lingers for two seconds

    def __init__(self, launch: Launch, host: Host, ctx: Context, child: Child) -> None:
        super().__init__(launch, host, ctx, child)
        self._ids = itertools.count()
        self._thread: Json = {}
        """`threadId`, as requests name it."""
        self._model = ""
        self._effort: str | None = None
        self._running: str | None = None
        """The id of Codex's turn. One of the hub's may take several, as when a plan is approved."""
        self._items: dict[str, Json] = {}
        """Those that have started and not ended."""
        self._left: set[str] = set()
        """The commands among them that the model has stopped waiting for."""
        self._news: list[str] = []
        self._answer = ""
        self._plan = ""
        self._limits: tuple[Limit, ...] = ()

    async def open(self) -> None:
        await self._call("initialize", options.INITIALIZE)
        self.child.send({"method": "initialized"})
        settings, instructions = options.thread(self.launch), options.instructions(self.launch)
        more = await self._restrain(settings) if self.launch.profile.layers else {}
        opened = await self._resume(settings) if self.launch.session else None
        if self.launch.fork and not self.launch.session:
            source = {"threadId": self.launch.fork, "excludeTurns": True}
            opened = await self._call("thread/fork", settings | source)
        resumed = opened is not None
        if opened is None:
            settings["developerInstructions"] = instructions
            opened = await self._call("thread/start", settings | more)
        self._thread = {"threadId": opened["thread"]["id"]}
        self._model, self._effort = opened["model"], opened.get("reasoningEffort")
        # A thread keeps its first instructions, so a migrated one has none of ours.
        given = self.launch.scratch / "codex-instructions"
        if (
            resumed
            and self.launch.session
            and not (given.exists() and given.read_text() == instructions)
        ):
            await self._inject(instructions)
        given.write_text(instructions)

    async def stored(self) -> str:
        """The thread's id, once another client can join it: an empty thread is not yet saved."""
        if self.history_lost or not self.launch.session:
            await self._inject("Your person may also type to you in a terminal.")
        return str(self._thread["threadId"])

    async def begin(self, prompt: Prompt, preface: str) -> None:
        images = [{"type": "localImage", "path": str(path)} for path in prompt.images]
        text = prompt.text if prompt.typed else await self._inert(prompt.text)
        await self._start_turn([*_text(preface, text), *images])

    async def steer(self, text: str) -> None:
        await self._add(text)

    async def stop(self) -> None:
        self._news.clear()
        with contextlib.suppress(ZeroError):  # the turn has ended
            if self._running:
                await self._call("turn/interrupt", self._thread | {"turnId": self._running})
        await self._call("thread/backgroundTerminals/clean", self._thread)

    def handle(self, message: Json) -> None:
        method, params = message.get("method"), message.get("params") or {}
        if method is None:
            return self.replied(message["id"], message)
        if "id" in message:
            return self.attend(message["id"], self._serve(message["id"], method, params))
        ours = params.get("threadId") == self._thread.get("threadId")  # not a subagent's
        match method:
            case "item/started" | "item/completed":
                self._on_item(params["item"], ended=method == "item/completed", ours=ours)
            case "serverRequest/resolved":
                self.withdraw(params["requestId"])
            case "account/rateLimits/updated":
                self._limits = reports.limits(params["rateLimits"]) or self._limits
                self.host.report(Usage(limits=self._limits))
            case "item/agentMessage/delta" if ours:
                self.host.report(Said(params["delta"], partial=True))
            case "thread/tokenUsage/updated" if ours:
                self.host.report(Usage(tokens=params["tokenUsage"]["total"]["totalTokens"]))
            case "error" if ours and params.get("willRetry"):
                error = params["error"]
                self.stall(f"Codex {reports.trouble(error)}: {error['message']}")
            case "turn/started" if ours:
                self._on_start(params["turn"])
            case "turn/completed" if ours:
                self._on_end(params["turn"])
        return None

    def _on_start(self, turn: Json) -> None:
        self._running, self._answer, self._plan = turn["id"], "", ""
        self.host.report(SessionId(self._thread["threadId"]))
        self.began()

    def _on_item(self, item: Json, *, ended: bool, ours: bool) -> None:
        key, kind = item["id"], item["type"]
        if kind != "userMessage":
            self.stall("")
        elif ours and ended:
            self.prompted(reports.words_of(item))
        if ended:
            self._items.pop(key, None)
        elif ours or kind != "commandExecution":
            self._leave_commands()  # the model has gone on to something else
            self._items[key] = item
        if call := reports.tool_call(item, ended=ended):
            self.host.report(call)
            if ended and key in self._left:
                self._left.remove(key)
                self._on_late(reports.late_result(call, item.get("exitCode")), call.input)
        elif ended and ours and kind in ("agentMessage", "plan") and item["text"].strip():
            self.host.report(Said(item["text"]))
            self._answer = item["text"]
            self._plan = item["text"] if kind == "plan" else self._plan
        if ended and ours and item.get("questions"):
            self.host.report(Asked(prompts.passing_questions(item["questions"])))

    def _leave_commands(self) -> None:
        self._left |= {key for key, item in self._items.items() if item.get("processId")}

    def _on_late(self, news: str, command: str) -> None:
        """Codex does not wake the model when a command ends. In a turn, the model polls."""
        if self._running and WAITS_FOR_ZERO.search(
            command
        ):  # an answer is too important to leave to that
            self.attend(object(), self._tell(news))
        elif not self._running:
            self._keep(news)

    async def _tell(self, news: str) -> None:
        if not await self._add(news):
            self._keep(news)

    def _keep(self, news: str) -> None:
        if not self.interrupted:
            self._news.append(news)
        if not self._running and not self.in_turn:
            self._pass_news_on()

    async def _add(self, text: str) -> bool:
        """Add words to the running turn, unless it has ended."""
        turn = {"expectedTurnId": self._running, "input": _text(await self._inert(text))}
        try:
            await self._call("turn/steer", self._thread | turn)
        except ZeroError:
            return False
        return True

    def _on_end(self, turn: Json) -> None:
        self._running = None
        self._leave_commands()
        if turn["status"] == "failed":
            self._finish(reports.failure(turn.get("error") or {}, self._limits, self.ctx.now()))
        elif turn["status"] == "interrupted":
            self._finish(Outcome(Ending.INTERRUPTED, self._answer))
        elif self._plan and self.launch.permission is Permission.PLAN:
            self.review(self._plan)
        else:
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
        reply = await prompts.reply(method, params, item, self.launch, self.host)
        if reply is None:
            error = {"code": -32601, "message": "Zero Hub does not know this request."}
            return self.child.send({"id": key, "error": error})
        if reply.words and params.get("threadId") == self._thread["threadId"]:
            await self.steer(f"[zero] {reply.words}")
        return self.child.send({"id": key, "result": reply.result})

    async def _restrain(self, settings: Json) -> Json:
        """Narrow the settings to the profile, and give those that only a new thread takes."""
        from zero_codex.reading import offered

        own = await self._call("config/read", {"cwd": str(self.launch.folder)})
        restraint.restrain(settings, self.launch, own["config"].get("mcp_servers") or ())
        return {"dynamicTools": offered(self.launch.profile)}

    async def _resume(self, settings: Json) -> Json | None:
        thread = {"threadId": self.launch.session, "excludeTurns": True}
        try:
            return await self._call("thread/resume", settings | thread)
        except ZeroError as error:
            if "no rollout found" not in error.message:
                raise
        self.history_lost = True
        return None

    async def _inert(self, text: str) -> str:
        """Other people's words and commands' output must not call up a skill."""
        if not mentions.may_have(text):
            return text
        skills = None
        with contextlib.suppress(ZeroError, LookupError, TypeError):
            listed = await self._call("skills/list", {"cwds": [str(self.launch.folder)]})
            skills = mentions.skills_in(listed)
        return mentions.defused(text, skills)

    async def _start_turn(self, given: list[Json]) -> None:
        mode = options.mode(self.launch.permission, self._model, self._effort)
        await self._call("turn/start", self._thread | mode | {"input": given})

    async def _inject(self, text: str) -> None:
        content = [{"type": "input_text", "text": text}]
        item = {"type": "message", "role": "developer", "content": content}
        await self._call("thread/inject_items", self._thread | {"items": [item]})

    async def _call(self, method: str, params: Json) -> Json:
        key = f"zero-{next(self._ids)}"
        request = {"id": key, "method": method, "params": params}
        return reports.result_of(await self.exchange(key, request))


def _text(*texts: str) -> list[Json]:
    return [{"type": "text", "text": text} for text in texts if text]
