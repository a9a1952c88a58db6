"""The commands that only read or write the hub. Their baseline is `python -c pass`."""

from collections.abc import Callable

from benchmarks.commands.call import Call, call
from benchmarks.commands.stage import Stage

_BARE = (
    "tasks,board,list,workspaces,loops,usage,worktrees,folders,agent list,plugin list,config,auth,"
    "help,commands,later list,pad list,hub start,hub status,hub clients,trusted,phone,phone off"
).split(",")
_OF_A_TASK = ["show", "read", "transcript", "queue list"]
_OF_THIS_TASK = ["following", "workers", "schedule list", "watch list"]


def _unfollow(s: Stage) -> Call:
    s.hub.ok("follow", target := f"quiet:{s.name()}", "--session", s.task)
    return call(targets=[target], session=s.task)


def _distrust(s: Stage) -> Call:
    event = s.held_event()
    (card,) = (ask for ask in s.hub.data("list")["asks"] if f"{event}:" in ask["code"])
    s.hub.ok("answer", card["id"], "--always")
    return call(author=s.hub.data("trusted")["trusted"][-1]["author"])


def _unset(s: Stage) -> Call:
    s.hub.ok("config", "set", "asks.expiry_minutes", 61)
    return call(key="asks.expiry_minutes")


def _revoke(s: Stage) -> Call:
    s.hub.ok("hub", "pair", name := s.name())
    return call(name=name)


def _pair(s: Stage) -> Call:
    name = s.name()
    return Call({"name": name}, undo=lambda: s.hub.zero("hub", "revoke", name))


def _set(s: Stage) -> Call:
    values = {"key": "asks.expiry_minutes", "value": "61"}
    return Call(values, undo=lambda: s.hub.zero("config", "unset", values["key"]))


def _blocked(s: Stage) -> Call:
    task = s.new_worker()
    token = s.hub.fails("blocked", "An outage", "--session", task).split()[-1]
    return call(text="An outage", confirm=token, session=task)


def _add_rule(s: Stage) -> Call:
    values = {"name": s.name(), "text": "Work", "on": "quiet:rules", "workspace": "work"}
    return Call(values, undo=lambda: s.hub.zero("rule", "remove", values["name"]))


def _of_a_rule(s: Stage) -> Call:
    s.hub.ok("rule", "add", name := s.name(), "Work", "--on=quiet:rules")
    return Call({"name": name}, undo=lambda: s.hub.zero("rule", "remove", name))


def _made(s: Stage, *argv: object) -> str:
    return s.hub.data(*argv, task=s.task)["id"]


# Each makes what its call needs, afresh.
CASES: dict[str, Callable[[Stage], Call]] = {
    **dict.fromkeys(_BARE, lambda s: call()),
    **dict.fromkeys(_OF_A_TASK, lambda s: call(task=s.task)),
    **dict.fromkeys(_OF_THIS_TASK, lambda s: call(session=s.task)),
    "board (--watch)": lambda s: Call({"watch": True}, streams=True),
    "why (of every task)": lambda s: call(),
    "result": lambda s: call(task=s.worker),
    "cost": lambda s: call(),
    "summary": lambda s: call(),
    "wait": lambda s: call(ids=[s.worker]),
    "plan": lambda s: call(task=s.planner),
    "why": lambda s: call(what=s.task),
    "loop": lambda s: call(name="review"),
    "completion": lambda s: call(shell="bash"),
    "debug agent": lambda s: call(name="planner"),
    "agent create": lambda s: call(name=s.name(), description="Reads", prompt="Read."),
    # Tasks
    "spawn": lambda s: call(text="Work", provider="timed", cwd=str(s.hub.folder)),
    "fork": lambda s: call(task=s.worker, beside=True),
    "send": lambda s: call(task=s.new_worker(), text="Words"),
    "notify": lambda s: call(task=s.new_worker(), text="Words"),
    "say": lambda s: call(agent=s.new_worker(), text="Words"),
    "interrupt": lambda s: call(task=s.new_worker()),
    "resume": lambda s: call(task=s.new_task("interrupt")),
    "set": lambda s: call(task=s.new_worker(), model=s.name()),
    "merge": lambda s: call(task=s.ready_to_merge()),
    "archive": lambda s: call(names=[s.new_worker()]),
    "unarchive": lambda s: call(names=[s.new_task("archive")]),
    "delete": lambda s: call(task=s.new_task(), confirm=True),
    "adopt": lambda s: call(task=s.new_task(), session=s.task),
    "detach": lambda s: call(task=s.new_worker()),
    "close": lambda s: call(names=[s.new_worker()]),
    "pause": lambda s: call(names=[s.new_task()]),
    "unpause": lambda s: call(names=[s.new_task("pause")]),
    # Queues
    "queue add": lambda s: call(task=s.new_worker(), text="Words"),
    "queue update": lambda s: call(**s.queued("message"), text="Other words"),
    "queue delete": lambda s: call(**s.queued("ids")),
    "queue reorder": lambda s: call(**s.queued("ids")),
    "queue run-next": lambda s: call(**s.queued("message")),
    "queue flush": lambda s: call(task=s.queued("ids")["task"]),
    "queue resume": lambda s: call(task=s.new_task("interrupt")),
    # Follows
    "follow": lambda s: call(targets=[f"quiet:{s.name()}"], session=s.task),
    "follow (--print)": lambda s: Call({"targets": ["quiet:a"], "print": True}, streams=True),
    "unfollow": _unfollow,
    "release": lambda s: call(event=s.held_event()),
    "trusted remove": _distrust,
    "schedule": lambda s: call(text="Look", **{"in": "9d"}, session=s.task),
    "remind": lambda s: call(minutes="9999", text="Look", session=s.task),
    "schedule cancel": lambda s: call(id=_made(s, "schedule", "Look", "--in=9d")),
    "watch": lambda s: call(file=f"{s.hub.folder}/{s.name()}", alert=["ERROR"], session=s.task),
    "watch stop": lambda s: call(id=_made(s, "watch", "--file", s.name(), "--alert=ERROR")),
    # The inbox
    "ask": lambda s: call(question="Which?", option=["A", "B"], **{"async": True}),
    "approve": lambda s: call(what="Ship?", **{"async": True}),
    "run": lambda s: call(line="ls", why="To look", cwd=str(s.hub.folder), **{"async": True}),
    "status": lambda s: call(ask_id=s.new_ask()),
    "answer": lambda s: call(ask_id=s.new_ask(), text="A"),
    "withdraw": lambda s: call(ask_id=s.new_ask()),
    # Where a task stands
    "note": lambda s: call(text=s.name(), session=s.task),
    "done": lambda s: call(text=s.name(), session=s.new_worker()),
    "blocked": _blocked,
    "issue": lambda s: call(ticket="T-1", state="working", text=s.name(), session=s.task),
    "table": lambda s: call(title="T", column=["A"], row=["1"], session=s.task),
    "attr": lambda s: call(name="A", value=s.name(), session=s.task),
    "label": lambda s: call(name=s.name(), session=s.task),
    # Rules
    "rule add": _add_rule,
    "rule list": lambda s: call(),
    **dict.fromkeys(["rule show", "rule pause", "rule resume", "rule remove"], _of_a_rule),
    # The hub
    "workspaces add": lambda s: call(folder=s.new_folder()),
    "workspaces set": lambda s: call(
        workspace=s.hub.ok("workspaces", "add", s.new_folder()), setup="true"
    ),
    "workspaces remove": lambda s: call(workspace=s.hub.ok("workspaces", "add", s.new_folder())),
    "config get": lambda s: call(key="wake"),
    "config set": _set,
    "config unset": _unset,
    "auth (storing)": lambda s: Call({"name": "github-webhook"}, stdin=f"a secret {s.name()}"),
    "hub listen": lambda s: call(host="127.0.0.1"),
    "hub pair": _pair,
    "hub revoke": _revoke,
    # Later and scratchpads
    "later save": lambda s: call(note="An idea", asked=True),
    "later view": lambda s: call(item=s.item),
    "later edit": lambda s: call(item=s.new_item(), note="A better idea"),
    "later done": lambda s: call(item=s.new_item()),
    "later open": lambda s: call(item=s.new_item("done")),
    "later keep": lambda s: call(item=_made(s, "later", "save", "A suggestion")),
    "later delete": lambda s: call(item=s.new_item()),
    "pad read": lambda s: call(name="notes"),
    "pad search": lambda s: call(words=["words"]),
    "pad write": lambda s: call(name=s.name(), text="Some words"),
    "pad edit": lambda s: call(name=s.new_pad(), old="Some", new="Other"),
    "pad move": lambda s: call(name=s.new_pad(), to=s.name()),
    "pad archive": lambda s: call(name=s.new_pad()),
    "pad delete": lambda s: call(name=s.new_pad()),
}
