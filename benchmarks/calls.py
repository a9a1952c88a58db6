"""The calls that benchmarks/commands.py times: all that only read or write the hub."""

import time
from collections.abc import Callable
from typing import Any

from zero_hub.testing import Daemon

Values = dict[str, Any]
_BARE = (
    "hub status,tasks,board,list,workspaces,loops,usage,worktrees,agent list,plugin list,config,"
    "auth,help,commands,later list,pad list,hub clients"
)


def calls(hub: Daemon) -> dict[str, Callable[[], Values]]:
    """By command: a function that gives the next call's values, making what it needs first."""
    task = hub.ok("spawn", "x")
    worker = hub.ok("spawn", "x", task=task)
    hub.ok("wait", worker)
    hub.ok("wait", task)
    hub.ok("pause", task)  # so that no turn competes with what is being timed
    hub.ok("pad", "write", "notes", "words")
    hub.ok("workspaces", "add")
    item = hub.data("later", "save", "An idea", "--asked")["id"]
    mine, this = {"session": task}, {"task": task}

    def ask() -> str:
        return hub.ok("ask", "Which?", "--async")

    def queued() -> str:
        return hub.data("queue", "add", task, "x")["message"]

    def new() -> str:
        return str(time.time())

    same: dict[str, Values] = {
        **{name: {} for name in _BARE.split(",")},
        **dict.fromkeys(["show", "read", "transcript", "queue list", "interrupt", "resume"], this),
        **dict.fromkeys(["following", "workers", "schedule list", "watch list"], mine),
        "result": {"task": worker},
        "wait": {"ids": [worker]},
        "why": {"what": task},
        "status": {"ask_id": ask()},
        "debug agent": {"name": "planner"},
        "config get": {"key": "wake"},
        "send": {**this, "text": "x"},
        "notify": {**this, "text": "x"},
        "queue add": {**this, "text": "x"},
        "ask": {"question": "Which?", "option": ["A", "B"], "async": True},
        "approve": {"what": "Ship?", "async": True},
        "run": {"line": "ls", "why": "x", "async": True},
        "table": {"title": "T", "column": ["A"], "row": ["1"], **mine},
        "schedule": {"text": "Look", "in": "9d", **mine},
        "remind": {"minutes": "9999", "text": "Look", **mine},
        "pause": {"names": [task]},
        "later save": {"note": "An idea", "asked": True},
        "pad read": {"name": "notes"},
        "pad search": {"words": ["words"]},
    }
    return {name: values.copy for name, values in same.items()} | {
        "answer": lambda: {"ask_id": ask(), "text": "A"},
        "withdraw": lambda: {"ask_id": ask()},
        "note": lambda: {"text": new(), **mine},
        "done": lambda: {"text": new(), "session": worker},
        "issue": lambda: {"ticket": "T-1", "state": "working", "text": new(), **mine},
        "attr": lambda: {"name": "A", "value": new(), **mine},
        "label": lambda: {"name": new(), **mine},
        "set": lambda: {**this, "model": new()},
        "later edit": lambda: {"item": item, "note": new()},
        "pad write": lambda: {"name": "other", "text": new()},
        "queue delete": lambda: {**this, "ids": [queued()]},
        "archive": lambda: {"names": [hub.ok("spawn")]},
        "spawn": lambda: {"text": "x"},
    }
