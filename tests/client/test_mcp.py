import asyncio
import io
import json
import os
import subprocess
from types import SimpleNamespace
from typing import Annotated

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.mcp import Wire
from zero_hub.api import Argument, Caller, Effect, Option, Result, command, hookimpl
from zero_hub.client import mcp
from zero_hub.relay.calls import CapturedTerminal
from zero_hub.testing import Recorder, wait_for
from zero_hub.testing.scratch import ZERO


@command("probe start", Effect.WRITE, tool=True)
async def start(caller: Caller, argv: Annotated[list[str], Argument()]) -> Result:
    return Result({}, str(await caller.launch(argv)))


@command("probe read", Effect.READ, tool=True, tool_omits=["--forever"])
async def read(caller: Caller, path: str, forever: Annotated[bool, Option()] = False) -> Result:
    """Print a file."""
    return Result({}, await caller.read_text(path))


@command("probe prompt", Effect.READ, tool=True)
async def prompt(caller: Caller) -> Result:
    return Result({}, await caller.prompt("Well? "))


@command("probe run", Effect.RUN, tool=True)
def run() -> Result:
    return Result({}, "ran")


@command("probe touch", Effect.WRITE, tool=True)
async def touch(caller: Caller, whom: str) -> Result:
    return Result({}, (await caller.task(whom)).id)


@command("probe admin", tool=True)
def admin() -> Result:
    return Result({}, "administered")


@pytest.fixture
def hub(start_hub):
    commands = hookimpl(lambda: [start, read, prompt, run, touch, admin])
    unboxed = Recorder()
    unboxed.name = "open"
    return start_hub({"probe": SimpleNamespace(zero_commands=commands), "open": unboxed})


def test_the_official_client_lists_and_calls_tools(hub):
    import jsonschema
    from mcp import Client, StdioServerParameters

    task = hub.spawn()
    server = StdioServerParameters(
        command=ZERO, args=["mcp"], env={**hub.env, "ZERO_TASK": task}, cwd=hub.folder
    )

    async def use():
        async with Client(server) as client:
            tools = {tool.name: tool for tool in (await client.list_tools()).tools}
            asking = asyncio.create_task(
                client.call_tool("zero_ask", {"question": "Which?", "option": ["Red", "Blue"]})
            )
            ask = await asyncio.to_thread(hub.next_ask)
            noted = await client.call_tool("zero_note", {"text": "--json is text", "waiting": True})
            hub.ok("answer", ask["id"], "--option", 2)
            return tools, noted, await asking

    tools, noted, asked = asyncio.run(use())
    wanted = "ask run note issue done blocked follow reply spawn send watch schedule browser"
    assert {f"zero_{name}" for name in [*wanted.split(), "pad_read"]} <= tools.keys()
    assert not {"zero_answer", "zero_probe_admin"} & tools.keys()
    for tool in tools.values():
        jsonschema.Draft202012Validator.check_schema(tool.input_schema)
    assert tools["zero_run"].input_schema["required"] == ["line", "why"]
    assert "over" in tools["zero_issue"].input_schema["properties"]["state"]["enum"]
    assert list(tools["zero_probe_read"].input_schema["properties"]) == ["path"]
    assert (noted.is_error, noted.content[0].text) == (False, "Noted.")
    assert hub.row(task)["detail"] == "--json is text"
    assert not asked.is_error
    assert asked.content[0].text.endswith("\nBlue")


def test_a_refusal_does_not_read_as_success(hub):
    with Wire(hub, hub.spawn()) as wire:
        key = wire.begin("zero_approve", what="Deploy")
        hub.ok("answer", hub.next_ask()["id"], "--no")
        failed, text = wire.finish(key)
    assert failed
    assert text.endswith("No.\n[exit code 2]")


def test_a_cancelled_call_gets_no_reply_and_its_answer_comes_as_a_message(hub):
    from zero_hub.asks.inbox import Inbox

    task = hub.spawn()
    with Wire(hub, task) as wire:
        key = wire.begin("zero_ask", question="Which?")
        ask = hub.next_ask()["id"]
        wait_for(lambda: hub.inside(lambda s: ask in s[Inbox].waiting))
        wire.notify("notifications/cancelled", requestId=key)
        wait_for(lambda: hub.inside(lambda s: ask not in s[Inbox].waiting))
        hub.ok("answer", ask, "The blue one")
        assert "The blue one" in hub.agent.turn(task, 2).text
        wire.notify("notifications/cancelled", requestId=key)
        assert wire.request("ping")["result"] == {}


def test_it_outlasts_the_hub(hub):
    with Wire(hub, hub.spawn()) as wire:
        key = wire.begin("zero_ask", question="Which?")
        ask = hub.next_ask()["id"]
        hub.stop()
        failed, text = wire.call("zero_note", text="Anyone?")
        assert failed
        assert "zero hub start" in text
        hub.start()
        hub.ok("answer", ask, "Blue")
        assert wire.finish(key)[1].endswith("\nBlue")
        assert wire.call("zero_note", text="Back") == (False, "Noted.")


def test_a_tool_starts_no_program_and_never_reads_the_protocol(hub):
    made = hub.folder / "made"
    (hub.folder / "brief.md").write_text("A brief")
    os.mkfifo(hub.folder / "pipe")
    with Wire(hub, hub.spawn("Go", "--permissions", "unrestricted")) as wire:
        for tool, arguments, why in [
            ("zero_probe_start", {"argv": ["touch", str(made)]}, "in your shell"),
            ("zero_probe_prompt", {}, "in your shell"),
            ("zero_probe_read", {"path": "-"}, "only ordinary files"),
            ("zero_probe_read", {"path": "/dev/stdin"}, "only ordinary files"),
            ("zero_probe_read", {"path": "pipe"}, "only ordinary files"),
            ("zero_probe_read", {"path": "brief.md", "forever": True}, "It takes: path."),
            ("zero_note", {}, "TEXT is missing"),
        ]:
            failed, text = wire.call(tool, **arguments)
            assert failed
            assert why in text
        assert wire.call("zero_probe_read", path="brief.md") == (False, "A brief")
        for name in ("zero_answer", "zero_probe_admin", None):
            assert wire.request("tools/call", name=name)["error"]["code"] == -32602
    assert not made.exists()


def test_what_would_get_round_a_sandbox_needs_the_person(hub):
    task = hub.spawn()
    assert hub.ok("probe", "run", task=task) == "ran"
    with Wire(hub, task) as wire:
        assert wire.call("zero_probe_run") == (False, "ran")  # its shell could do as much
        hub.agent.sandboxed = True
        for tool, arguments in [
            ("zero_probe_run", {}),
            ("zero_spawn", {"text": "Go", "provider": "open"}),
            ("zero_probe_read", {"path": "/bin/sh"}),
            ("zero_spawn", {"text": "Go", "cwd": str(hub.root)}),
        ]:
            key = wire.begin(tool, **arguments)
            hub.ok("answer", hub.next_ask()["id"], "--no")
            assert wire.finish(key) == (True, "zero: Your person did not allow it (declined).")
        assert not wire.call("zero_spawn", text="Work here")[0]
        key = wire.begin("zero_probe_run")
        hub.ok("answer", hub.next_ask()["id"], "--always")
        assert wire.finish(key) == wire.call("zero_probe_run") == (False, "ran")
        assert "has no `command`" in wire.call("zero_watch", command=["true"])[1]


def test_an_agent_outside_zero_is_named_and_is_not_taken_for_the_person(hub):
    task = hub.spawn()
    with Wire(hub) as wire:
        wire.request("initialize", clientInfo={"name": "codex-mcp-client"})
        ask = wire.call("zero_ask", **{"question": "Which?", "async": True})[1]
        assert hub.next_ask()["agent"] == f"codex-{wire.process.pid}"
        hub.ok("answer", ask, "Blue")
        key = wire.begin("zero_send", task=task, text="Hello")
        hub.ok("answer", hub.next_ask()["id"], "--yes")
        failed, text = wire.finish(key)
        assert not failed
        assert "Blue" in text
        for tool, arguments in [
            ("zero_spawn", {"text": "Go", "permissions": "unrestricted"}),
            ("zero_note", {"text": "Mine now", "session": task}),
            ("zero_probe_read", {"path": "/bin/sh"}),
            ("zero_probe_touch", {"whom": task}),  # whatever the parameter's name
        ]:
            key = wire.begin(tool, **arguments)
            hub.ok("answer", hub.next_ask()["id"], "--no")
            assert wire.finish(key)[0]
    assert len(hub.data("tasks")["tasks"]) == 1


def replies(*lines, env=None):
    terminal = CapturedTerminal(env or {"ZERO_HOME": "/nonexistent", "ZERO_NO_AUTOSTART": "1"}, "/")
    assert mcp.McpServer(terminal).serve(io.BytesIO(b"\n".join(lines))) == 0
    return [json.loads(line) for line in terminal.streams[1].splitlines()]


def test_bad_lines_are_refused_one_by_one():
    got = replies(
        b"\xff nonsense",
        b"[1]",
        b"[" * 100_000,
        b" " * (9 << 20) + b"{}",
        b"",
        b'{"id": 1, "method": "server/discover"}\r',
        b'{"id": 2, "method": "initialize", "params": {"protocolVersion": "2024-11-05"}}',
        b'{"id": 3, "method": "initialize", "params": {"protocolVersion": "3000-01-01"}}',
    )
    assert [each["error"]["code"] for each in got[:5]] == [-32700, -32600, -32700, -32600, -32601]
    assert [each["result"]["protocolVersion"] for each in got[5:]] == ["2024-11-05", "2025-11-25"]


values = st.recursive(
    st.none() | st.integers() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["name", "requestId", "clientInfo", "_meta"]), inner)
    ),
    max_leaves=5,
)


@given(st.sampled_from(["initialize", "ping", "tools/call", "tools/list"]) | values, values)
def test_any_request_gets_exactly_one_reply(method, params):
    note = {"method": "notifications/cancelled", "params": params}
    sent = [note, {"id": "x", "method": method, "params": params}]
    assert [each["id"] for each in replies(*(json.dumps(m).encode() for m in sent))] == ["x"]


def test_a_long_call_shows_that_it_is_alive(hub, monkeypatch):
    monkeypatch.setattr(mcp, "PROGRESS_SECONDS", 0.01)
    terminal = CapturedTerminal(hub.env, str(hub.folder))
    params = {"name": "zero_ask", "arguments": {"question": "?"}, "_meta": {"progressToken": 7}}
    lines = [json.dumps({"id": 1, "method": "tools/call", "params": params}).encode()]

    def readline(limit):
        if lines:
            return lines.pop()
        wait_for(lambda: b'"progressToken":7,"progress":2' in terminal.streams[1])
        hub.ok("answer", hub.next_ask()["id"], "Blue")
        wait_for(lambda: b"Blue" in terminal.streams[1])
        return b""

    assert mcp.McpServer(terminal).serve(SimpleNamespace(readline=readline)) == 0


def test_it_stays_a_relay(hub):
    ran = subprocess.run(
        [ZERO, "mcp"],
        input='{"id": 1, "method": "ping"}\n',
        env={**hub.env, "PYTHONPROFILEIMPORTTIME": "1"},
        capture_output=True,
        text=True,
    )
    imported = {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}
    assert "zero_hub.client.mcp" in imported
    assert not {"typer", "asyncio", "msgspec", "zero_hub.api"} & imported
    assert "MCP server" in hub.ok("help", "mcp")


def general(wire, *args):
    return wire.call("zero_command", args=list(args))


def test_a_task_gets_seven_tools_and_the_general_one_reaches_the_rest(hub):
    task = hub.spawn()
    with Wire(hub, task, "--task") as wire:
        assert "instructions" not in wire.request("initialize")["result"]
        listed = [each["name"] for each in wire.request("tools/list")["result"]["tools"]]
        seven = "ask run note issue done blocked command"
        assert sorted(listed) == sorted(f"zero_{name}" for name in seven.split())
        assert wire.call("zero_note", text="Here", waiting=True) == (False, "Noted.")
        assert not general(wire, "pad", "write", "plan", "--", "--computer=x")[0]
        assert "--computer=x" in general(wire, "zero", "pad", "read", "plan")[1]
        assert json.loads(general(wire, "pad", "list", "--json")[1])["ok"]
        assert general(wire, "probe", "run") == (False, "ran")
        for args in (["help", "pad"], ["pad"], ["pad", "--help"], []):
            assert "pad read" in general(wire, *args)[1]
        assert "--resolve" in general(wire, "reply", "--help")[1]


def test_the_general_tool_can_do_no_more_than_a_commands_own_tool(hub):
    made = hub.folder / "made"
    with Wire(hub, hub.spawn("Go", "--permissions", "unrestricted"), "--task") as wire:
        for args, why in [
            (["probe", "admin"], "`zero probe admin` is not a tool"),
            (["plugin", "new", "made"], "is not a tool"),
            (["nonsense"], "The tools are: spawn, send"),
            (["watch", "--", "touch", str(made)], "takes no COMMAND"),
            (["probe", "start", "touch", str(made)], "in your shell"),
            (["probe", "read", "x", "--forever"], "takes no --forever"),
            (["probe", "read", "x", '--input-json={"forever": true}'], "takes no --input-json"),
            (["spawn", "Go", "--pool"], "takes no --pool"),
            (["pad", "list", "--computer=other"], "takes no --computer"),
            (["pad", {"a": 1}], "takes text"),
        ]:
            failed, text = general(wire, *args)
            assert (failed, why in text) == (True, True), text
        assert "list of words" in wire.call("zero_command", args="pad list")[1]
    assert not made.exists()


def test_the_hub_asks_about_each_risky_command_of_the_general_tool(hub):
    with Wire(hub, hub.spawn("Go", "--permissions", "accept-edits"), "--task") as wire:
        assert not general(wire, "pad", "write", "plan", "Unasked")[0]
        for args, how, failed in [
            (["spawn", "One"], "--no", True),
            (["spawn", "Two"], "--always", False),
            (["watch", "--file=log", "--alert=x"], "--yes", False),
            (["probe", "run"], "--yes", False),
        ]:
            key = wire.begin("zero_command", args=args)
            card = hub.next_ask()
            assert card["code"] == " ".join(["zero", *args])
            hub.ok("answer", card["id"], how)
            assert wire.finish(key)[0] is failed
        assert not general(wire, "spawn", "Three")[0]
    assert len(hub.data("tasks")["tasks"]) == 3
    assert len(hub.data("list", "--all")["asks"]) == 4
