"""The commands whose time is by nature not all the hub's, each with a baseline of its own."""

import json
import shutil
import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from benchmarks.commands.call import Call
from benchmarks.commands.stage import Stage
from benchmarks.commands.standins import StandIns
from tests.support.git import git
from zero_hub.relay.home import Home
from zero_hub.testing import wait_for

Case = Callable[[Stage, StandIns], Call]
_TYPER = """
import asyncio, typer
def main(lines: int = 1): pass
typer.run(main)
"""
_HUB = f"import msgspec, pluggy, psutil, sqlite3, ruamel.yaml{_TYPER}"
_ASKS = """
import json, sqlite3
for (data,) in sqlite3.connect({store!r}).execute("SELECT data FROM asks"):
    ask = json.loads(data)
    print(ask["id"], ask["card"]["question"])
"""
_PLUGIN = """
from zero_hub.api import hookimpl

@hookimpl
def zero_sources():
    return []
"""


def _programs(o: StandIns, **values: object) -> Call:
    o.forget_programs()
    return Call(values, direct=o.run_programs_again)


def _phone(s: Stage, o: StandIns, **values: object) -> Call:
    s.hub.ok("phone", "ntfy", "--url", o.ntfy.url)
    return Call(values, direct=o.post_to_ntfy, undo=lambda: s.hub.ok("phone", "off"))


def _pairing(s: Stage, direct: Callable[[], object]) -> Call:
    """It waits for the person, so it is timed to the code that it prints."""
    return Call(streams=True, direct=direct, undo=lambda: s.hub.ok("phone", "off"))


def _uninstall(s: Stage, o: StandIns) -> Call:
    s.hub.ok("hub", "install")
    return _programs(o)


def _worktree(s: Stage, o: StandIns) -> Call:
    def add() -> None:
        git(s.hub.folder, "worktree", "add", s.hub.root / s.name())

    return Call({"worktree": "fresh", "cwd": s.hub.folder}, direct=add)


def _remove_worktree(s: Stage, o: StandIns) -> Call:
    task = s.hub.ok("spawn", "--worktree", "fresh")
    shown = s.hub.data("show", task)
    (work := Path(shown["folder"], "unsaved")).touch()  # or the worktree would go with its task
    s.hub.ok("delete", task, "--confirm")
    work.unlink()
    git(s.hub.folder, "worktree", "add", other := s.hub.root / s.name())

    def remove() -> None:
        git(s.hub.folder, "worktree", "remove", other)
        git(s.hub.folder, "branch", "--delete", other.name)

    return Call({"worktree": shown["worktree"]}, direct=remove)


def _diff(s: Stage, o: StandIns) -> Call:
    shown = s.hub.data("spawn", "--worktree", "fresh")

    def diff() -> None:
        git(shown["folder"], "status", "--porcelain")
        git(shown["folder"], "diff", "HEAD")

    return Call({"task": shown["id"]}, direct=diff)


def _backup(s: Stage, o: StandIns) -> Call:
    folder = s.hub.folder / s.name()

    def copy() -> None:
        with closing(sqlite3.connect(Home(str(s.hub.home)).store)) as store:
            store.execute("VACUUM INTO ?", [str(folder / "direct.db")])

    return Call({"folder": folder}, direct=copy, undo=lambda: shutil.rmtree(folder, True))


def _every_ask(s: Stage, o: StandIns) -> Call:
    store = Home(str(s.hub.home)).store
    return Call({"all": True}, program=_ASKS.format(store=store))


def _follow(s: Stage, o: StandIns) -> Call:
    values = {"targets": [o.github.pull().url], "session": s.task}
    o.github.requests.clear()
    return Call(values, direct=o.ask_github_again)


def _reply(s: Stage, o: StandIns) -> Call:
    pull = o.github.pull()
    s.hub.configure(github={"poll_seconds": 0.1})
    s.hub.ok("follow", pull.url, "--session", s.task)
    event = s.next_event(s.task, lambda: pull.comment("bob", "Why?"))
    s.hub.configure(github={"poll_seconds": 3600})
    o.github.requests.clear()
    return Call(
        {"event": event, "text": "Because."}, program="import github", direct=o.ask_github_again
    )


def _job(s: Stage, o: StandIns) -> Call:
    return Call({"job": s.hub.ok("pool", "spawn", "Work", "--pool=ci")}, direct=o.ask_nats)


def _add_computer(s: Stage, o: StandIns) -> Call:
    name, url = s.name(), s.hub.data("hub", "listen")["url"]
    token = s.hub.data("hub", "pair", name)["token"]
    return Call(
        {"name": name, "url": url},
        stdin=token,
        program=_TYPER,
        undo=lambda: s.hub.zero("computer", "remove", name),
    )


def _remove_computer(s: Stage, o: StandIns) -> Call:
    adding = _add_computer(s, o)
    s.hub.ok("computer", "add", *adding.values.values(), stdin=adding.stdin)
    return Call({"name": adding.values["name"]}, program=_TYPER)


def _video(s: Stage, o: StandIns) -> Call:
    out = s.new_folder()
    return Call(
        {"file": o.video, "at": "1", "out": out},
        program=_TYPER,
        direct=lambda: o.ffmpeg("-ss", "1", "-i", o.video, "-frames:v", "1", out / "direct.jpg"),
    )


def _mcp(s: Stage, o: StandIns) -> Call:
    asked = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    return Call(stdin=json.dumps(asked) + "\n", streams=True, program="import json")


def _start(s: Stage, o: StandIns) -> Call:
    s.hub.ok("hub", "stop")
    return Call(program=_HUB)


def _restore(s: Stage, o: StandIns) -> Call:
    folder = s.hub.ok("hub", "backup", s.name())

    def undo() -> None:
        shutil.rmtree(folder, True)
        s.hub.ok("hub", "start")

    return Call({"folder": folder}, program=_TYPER, undo=undo)


def _restart(s: Stage, o: StandIns) -> Call:
    def is_back() -> bool:
        reply = s.hub.zero("hub", "status", "--json")
        return reply.code == 0 and not reply.envelope["data"]["restarting"]

    return Call(undo=lambda: wait_for(is_back))


def _install_plugin(s: Stage, o: StandIns) -> Call:
    (file := s.hub.folder / "extra.py").write_text(_PLUGIN)
    return Call({"what": file}, program=_HUB)


def _uninstall_plugin(s: Stage, o: StandIns) -> Call:
    if not (s.hub.home / "plugins/extra.py").exists():
        s.hub.ok("plugin", "install", *_install_plugin(s, o).values.values())
    return Call({"name": "extra"}, program=_HUB)


CALLERS_SIDE: dict[str, Case] = {
    "attach": lambda s, o: Call(program=_TYPER),
    "computer add": _add_computer,
    "computer list": lambda s, o: Call(program=_TYPER),
    "computer remove": _remove_computer,
    "hub logs": lambda s, o: Call(program=_TYPER),
    "hub restore": _restore,
    "plugin new": lambda s, o: Call({"name": s.name()}, program=_TYPER),
    "demo": lambda s, o: Call(streams=True, program=_TYPER),
    "video": _video,
    "mcp": _mcp,
}
# By what each group's baseline is.
GROUPS: dict[str, dict[str, Case]] = {
    "Python's start and the same programs": {
        "doctor": lambda s, o: _programs(o),
        "models": lambda s, o: _programs(o),
        "setup": lambda s, o: _programs(o),
        "migrate": lambda s, o: _programs(o, session=o.conversation(s.hub), provider="claude"),
        "hub install": lambda s, o: _programs(o),
        "hub uninstall": _uninstall,
        "spawn (--worktree)": _worktree,
        "worktrees remove": _remove_worktree,
        "diff": _diff,
        "hub backup": _backup,
        "watch (a command)": lambda s, o: Call(
            {"session": s.task, "command": ["true"]}, program="import subprocess"
        ),
    },
    "Python's start and the service's answers": {
        "follow (GitHub)": _follow,
        "reply": _reply,
        "webhook serve": lambda s, o: Call({"port": 0}, streams=True),
        "linear show": lambda s, o: Call({"issue": "ENG-1"}, direct=o.ask_linear),
        "slack file": lambda s, o: Call({"file": o.slack.share("a.png", b"a")}, direct=o.ask_slack),
        "phone ntfy": lambda s, o: _phone(s, o, url=o.ntfy.url),
        "phone slack": lambda s, o: _pairing(s, o.check_slack_bot),
        "phone telegram": lambda s, o: _pairing(s, o.check_telegram_bot),
        "phone test": _phone,
        "browser": lambda s, o: Call({"tool": "snapshot"}),
        "browser tools": lambda s, o: Call(),
        "pool spawn": lambda s, o: Call({"text": "Work", "pool": "ci"}, direct=o.ask_nats),
        "pool list": lambda s, o: Call(direct=o.ask_nats),
        "pool show": _job,
        "pool cancel": _job,
        "team": lambda s, o: Call(direct=o.ask_nats),
    },
    "a Python that prints the same from the store": {"list (--all)": _every_ask},
    "an empty Typer program": CALLERS_SIDE,
    "python -c pass": {
        "hub stop": lambda s, o: Call(undo=lambda: s.hub.ok("hub", "start")),
        "hub restart": _restart,
    },
    "an empty Typer program with the hub's libraries": {
        "hub start (cold)": _start,
        "plugin install": _install_plugin,
        "plugin uninstall": _uninstall_plugin,
    },
}
