import base64
import json
import shlex
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.support.computers import pair
from zero_hub.client.mcp_tools import ToolTerminal
from zero_hub.lifecycle import Lifecycle
from zero_hub.operations.migrate import SessionMigrator
from zero_hub.relay import wire, wss
from zero_hub.testing import wait_for

DESK = ("--computer", "desk")
PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)


def test_a_remote_task_needs_a_workspace_or_a_folder_there(desk, laptop):
    reply = laptop.zero("spawn", "Work", "--json", *DESK, cwd=desk.folder)
    error = reply.envelope["error"]
    assert (reply.code, error["code"]) == (2, "workspace_required")
    assert [each["name"] for each in error["details"]["candidates"]] == ["api"]
    (desk.folder / "src").mkdir()
    for where, folder in [
        (["--workspace", "api"], desk.folder),
        (["--cwd", "api/src"], desk.folder / "src"),
        (["--cwd", desk.folder / "src"], desk.folder / "src"),
    ]:
        assert desk.row(laptop.ok("spawn", "Work", *where, *DESK))["folder"] == str(folder)


def test_profiles_there_are_those_of_a_workspace_or_of_no_project(desk, laptop):
    create = ["agent", "create", "ours", "--tools", "read", *DESK]
    assert "--workspace (api)" in laptop.fails(*create)
    assert laptop.ok(*create, "--workspace", "api") == str(desk.folder / ".zero/agents/ours.md")
    assert laptop.data("debug", "agent", "ours", "--workspace", "api", *DESK)["id"] == "ours"
    for where, names in [([], []), (["--workspace", "api"], ["ours"])]:
        listed = laptop.data("agent", "list", *where, *DESK)["agents"]
        assert [each["id"] for each in listed] == ["builder", "planner", *names]


def test_folders_outside_the_roots_are_refused_however_they_are_named(desk, laptop):
    outside = desk.root / "home" / "code"
    (outside / "app").mkdir(parents=True)
    (desk.folder / "link").symlink_to(outside)
    for typed in (outside, "~/code", "api/link", "api/../home", f"{desk.folder}/.."):
        for argv in (["spawn", "Work", "--cwd"], ["folders"], ["workspaces", "add"]):
            assert laptop.zero(*argv, typed, "--json", *DESK).code == 3, (argv, typed)
    desk.ok("hub", "listen", "--root", outside)
    assert laptop.ok("folders", *DESK).split() == [str(desk.folder), str(outside)]
    assert laptop.ok("folders", "~/code", *DESK) == str(outside / "app")
    task = laptop.ok("spawn", "Work", "--cwd", "~/code/app", *DESK)
    assert desk.row(task)["folder"] == str(outside / "app")


def test_no_other_option_starts_a_task_outside_the_roots(desk, laptop):
    outside = desk.root / "linked"
    author = ["-c", "user.name=t", "-c", "user.email=t@example.com"]
    commit = [*author, "commit", "-q", "--allow-empty", "-m", "start"]
    for words in (["init", "-q"], commit, ["worktree", "add", "-q", outside]):
        subprocess.run(["git", *words], cwd=desk.folder, env=desk.env, check=True)
    (outside / ".zero/agents").mkdir(parents=True)
    (outside / ".zero/agents/private.md").write_text("---\ndescription: Ours\n---\nHello")
    there = desk.spawn("Work", cwd=outside)
    for argv in (
        ["spawn", "Work", "--beside", there],
        ["spawn", "Work", "--workspace=api", "--worktree", outside],
        ["spawn", "Work", "--workspace=api", "--worktree=linked"],
        ["fork", there],
    ):
        assert laptop.zero(*argv, "--json", *DESK).code == 3, argv
    assert "private" in desk.ok("feed", "agents", outside, "--json")
    assert "private" not in laptop.ok("feed", "agents", outside, "--json", *DESK)
    assert "NUL" in laptop.fails("spawn", "--input-json", json.dumps({"cwd": "/a\0"}), *DESK)
    fresh = laptop.ok("spawn", "Work", "--workspace=api", "--worktree=fresh", *DESK)
    laptop.ok("spawn", "More", "--beside", fresh, *DESK)


def test_an_agent_outside_zero_keeps_its_name(desk, laptop):
    laptop.ok("ask", "Which?", "--async", *DESK, env={"ZERO_AGENT": "helper"})
    assert "helper" in desk.ok("list")


@pytest.mark.parametrize(("verdict", "code"), [("--yes", 0), ("--no", 1)])
def test_a_tool_call_reads_a_file_here_only_if_the_person_agrees(desk, laptop, verdict, code):
    (key := laptop.root / "key").write_text("private")
    tool = ToolTerminal(laptop.env | {"ZERO_COMPUTER": "desk"}, str(laptop.folder))
    with ThreadPoolExecutor() as threads:
        call = threads.submit(tool.run, ["pad", "write", "notes", "--file", str(key)])
        ask = desk.next_ask()["id"]
        card = desk.ok("status", ask)
        desk.ok("answer", ask, verdict)
        assert (str(key) in card, call.result(30)[0]) == (True, code)
    assert ("private" in desk.zero("pad", "read", "notes").stdout) == (code == 0)


def test_a_conversation_from_outside_the_roots_is_not_brought_in(desk, laptop, monkeypatch):
    async def find(*_, env):
        return SimpleNamespace(conversation=SimpleNamespace(folder=desk.root))

    monkeypatch.setattr(SessionMigrator, "find", find)
    assert "outside the folders" in laptop.fails("migrate", "session", *DESK)


def test_answers_and_tables_are_read_on_the_callers_side(desk, laptop):
    task, table = desk.spawn(), json.dumps({"title": "T", "columns": ["A"], "rows": [["b"]]})
    laptop.ok("table", "--session", task, *DESK, stdin=table)
    (laptop.folder / "picks.json").write_text("no JSON")
    ask = desk.ok("ask", "Which?", "--async")
    said = desk.fails("answer", ask, "--answers-json", "no JSON")
    assert laptop.fails("answer", ask, "--answers-json", "@picks.json", *DESK) == said


def test_briefs_pictures_and_input_are_read_on_the_callers_side(desk, laptop):
    (desk.folder / "brief.md").write_text("the hub's file")
    (laptop.folder / "brief.md").write_text("the laptop's file")
    (laptop.folder / "shot.png").write_bytes(PNG)
    (laptop.folder / "call.json").write_text(json.dumps({"brief": "brief.md"}))

    def first_turn(*options, **how):
        return desk.agent.turn(laptop.ok("spawn", "--workspace=api", *options, *DESK, **how), 1)

    assert "the laptop's file" in first_turn("--brief", "brief.md").text
    assert "the laptop's file" in first_turn("--input-json", "@call.json").text
    assert "piped" in first_turn("--brief=-", stdin="piped").text
    [picture] = first_turn("Look", "--attach", "shot.png").prompt.images
    assert Path(picture).read_bytes() == PNG
    assert "Cannot read gone.md" in laptop.fails(
        "spawn", "--workspace=api", "--brief=gone.md", *DESK
    )


def test_a_command_of_the_callers_side_is_not_run_in_the_wrong_place(desk, laptop):
    assert "cannot be sent to desk" in laptop.fails("hub", "logs", *DESK)
    assert laptop.zero("hub", "logs", env={"ZERO_COMPUTER": "desk"}).code == 0
    desk.stop()
    assert laptop.zero("hub", "logs", env={"ZERO_COMPUTER": "desk"}).code == 0


def test_loops_are_those_of_the_hubs_home(desk, laptop):
    (desk.home / "loops").mkdir()
    (desk.home / "loops" / "tidy.md").write_text("Tidy up")
    assert laptop.ok("loop", "tidy", *DESK) == "Tidy up"


def test_a_blocked_ask_survives_a_dropped_connection_and_is_asked_once(hub, laptop, cable):
    pair(laptop, hub, through=cable)
    asking = laptop.popen("ask", "Which?", *DESK)
    assert "waiting for the answer" in asking.stderr.readline()
    cable.pull()
    hub.ok("answer", hub.next_ask()["id"], "The blue one")
    assert asking.communicate(timeout=30)[0].strip() == "The blue one"
    assert len(hub.data("list", "--all")["asks"]) == 1


def test_a_wait_goes_on_when_the_connection_falls_silent(hub, laptop, cable, monkeypatch):
    pair(laptop, hub, through=cable)
    receive = wss.RemoteChannel.receive

    def impatient_once_resumable(channel):
        frame = receive(channel)
        if frame and frame[0] == wire.RESUME and cable.connections == before + 1:
            assert channel._socket.gettimeout() == wss.SILENT_SECONDS
            channel._socket.settimeout(0.05)
        return frame

    monkeypatch.setattr(wss.RemoteChannel, "receive", impatient_once_resumable)
    hub.agent.hold()
    task = hub.ok("spawn", "Work")
    before = cable.connections
    waiting = laptop.begin("wait", task, *DESK)
    wait_for(lambda: cable.connections > before + 1)
    hub.agent.release()
    assert f"{task} (Work): waiting" in waiting.result(30).stdout


def test_a_watch_goes_on_after_the_hub_restarts(desk, laptop):
    with laptop.popen("board", "--watch", *DESK) as watching:
        try:
            assert json.loads(watching.stdout.readline()) == {"tasks": []}
            desk.restart()
            task = desk.spawn()
            assert any(task in line for line in watching.stdout)
        finally:
            watching.kill()


def test_a_call_whose_answer_was_lost_is_not_sent_again(hub, laptop, cable, monkeypatch):
    pair(laptop, hub, through=cable)
    send = wss.RemoteChannel.send

    def send_then_go_deaf(channel, *frame):
        cable.deaf = True
        send(channel, *frame)

    monkeypatch.setattr(wss.RemoteChannel, "send", send_then_go_deaf)
    asking = laptop.begin("ask", "Once?", "--async", *DESK)
    hub.next_ask()
    cable.pull()
    assert "may or may not have taken effect" in asking.result(30).stderr
    assert len(hub.data("list", "--all")["asks"]) == 1


def test_a_hub_that_listens_does_not_idle_out(desk, laptop):
    desk.inside(lambda services: setattr(services[Lifecycle], "on_demand", True))
    desk.ok("tasks")
    desk.advance(3600)
    laptop.ok("tasks", *DESK)


def test_a_task_cannot_use_its_persons_pairing(daemon, hub):
    url, token = pair(daemon, hub)
    ask = hub.ok("approve", "Deploy?", "--async")
    tries = [
        f"zero answer {ask} --yes --computer desk",
        f"env -u ZERO_TASK -u ZERO_RUN zero answer {ask} --yes --computer desk",
        f"env -u ZERO_TASK zero tasks --ws-url {url} --token {shlex.quote(token)}",
        "env -u ZERO_TASK zero computer remove desk",
    ]
    daemon.add_agent("shell", "".join(f"{each} --json >/dev/null; echo $?;" for each in tries))
    task = daemon.ok("spawn", "Try", env={"ZERO_COMPUTER": "local"})
    daemon.ok("wait", task)
    assert daemon.ok("result", task).split() == ["3"] * len(tries)
    assert hub.next_ask()["id"] == ask
    daemon.ok("answer", ask, "--yes", *DESK)


@pytest.mark.parametrize(
    ("options", "absent"),
    [
        ((), ["ssl", "json", "zero_hub.relay.remote"]),
        (DESK, ["asyncio", "importlib.metadata", "encodings.idna"]),
    ],
)
def test_a_call_imports_only_what_it_needs(desk, laptop, options, absent):
    call = (laptop if options else desk).popen(
        "tasks", *options, env={"PYTHONPROFILEIMPORTTIME": "1"}
    )
    loaded = set(call.communicate()[1].split())
    assert (call.returncode, "zero_hub.relay.connection" in loaded) == (0, True)
    assert not set(absent) & loaded
