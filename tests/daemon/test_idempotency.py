import json
import sqlite3
from contextlib import closing
from types import SimpleNamespace

import pytest

from tests.support.git import repository
from tests.support.receipts import without_receipts
from zero_hub.api import Effect, InvalidInput, Result, TryLater, command, hookimpl
from zero_hub.relay.home import Home
from zero_hub.store.database import Store
from zero_hub.testing import wait_for

KEY = "--idempotency-key=k"
CALLS = [
    ["spawn", "Go"],
    ["fork", "TASK", "Go", "--beside"],
    ["send", "TASK", "Go"],
    ["say", "TASK", "Go"],
    ["notify", "TASK", "Go"],
    ["queue", "add", "TASK", "Go"],
    ["ask", "Go", "--async"],
    ["table", "Go", "--column", "a", "--session", "TASK"],
    ["run", "Go", "--why", "why", "--async"],
]


def effects(hub):
    counts = (
        "SELECT (SELECT count(*) FROM mailbox), (SELECT count(*) FROM asks), "
        "(SELECT count(*) FROM transcript WHERE kind = 'table'), count(*) FROM tasks"
    )
    with closing(sqlite3.connect(Home(str(hub.home)).store)) as store:
        return store.execute(counts).fetchone()


@pytest.mark.parametrize("call", CALLS, ids=lambda call: call[0])
def test_the_effect_and_its_receipt_commit_together_and_once(hub, call):
    task = hub.spawn()
    call = [task if word == "TASK" else word for word in call]
    before = effects(hub)
    trap = "CREATE TRIGGER trap BEFORE INSERT ON receipts BEGIN SELECT RAISE(ABORT, 'full'); END"
    hub.inside(lambda services: services[Store].execute(trap))
    assert hub.zero(*call, KEY).code == 1
    assert effects(hub) == before
    hub.inside(lambda services: services[Store].execute("DROP TRIGGER trap"))

    first = hub.zero(*call, KEY, "--json")
    once = effects(hub)
    assert (first.code, once != before) == (0, True)
    hub.restart()
    assert hub.zero("--json", *call, KEY) == first
    changed = hub.zero(*["Stop" if word == "Go" else word for word in call], KEY, "--json")
    assert (changed.code, json.loads(changed.stdout)["error"]["code"]) == (
        2,
        "idempotency_conflict",
    )
    assert effects(hub) == once


def test_a_plugin_s_command_that_was_cut_off_takes_effect_once_and_gives_its_result(hub):
    on = ["--session", hub.spawn()]
    (hub.folder / "text").write_text("Read")
    calls = [
        ["schedule", "Go", "--in", "1h", *on],
        ["remind", "60", "Go", *on],
        ["watch", "--file", "log", "--alert", "x", *on],
        ["later", "save", "Go", "--file", "text"],
        ["later", "edit", "l_1", "--note", "Stop"],
        ["pad", "write", "p", "a", "--append"],
        ["pad", "edit", "p", "a", "ab"],
    ]
    calls = [[*call, f"--idempotency-key={key}"] for key, call in enumerate(calls)]
    for call in calls:
        without_receipts(hub, *call)
    hub.restart()
    results = [hub.data(*call) for call in calls]
    assert [hub.data(*call) for call in calls] == results
    listed = hub.data("schedule", "list")["schedules"] + hub.data("watch", "list")["watches"]
    assert {each["id"] for each in listed} == {each["id"] for each in results[:3]}
    assert (len(listed), hub.data("later", "list")["items"]) == (3, [results[4]])
    assert (results[3]["note"], hub.ok("pad", "read", "p")) == ("Go", "ab")
    (hub.folder / "text").write_text("Edited")
    assert "different input" in hub.fails(*calls[3])


@pytest.mark.parametrize("started", [True, False])
def test_a_watched_command_runs_once_wherever_its_call_was_cut_off(hub, monkeypatch, started):
    task = hub.spawn()
    call = ["watch", KEY, "--session", task, "--", "echo x >> ran"]
    with monkeypatch.context() as patch:
        if not started:
            patch.setattr("zero_hub.daemon.calls.caller.HubCaller.launch", None)
        without_receipts(hub, *call)
    hub.restart()
    assert hub.data(*call)["pid"]
    wait_for(lambda: [t for t in hub.agent.turns(task) if "succeeded" in t.text])
    assert (hub.folder / "ran").read_text() == "x\n"


def test_a_retry_of_a_pairing_has_no_token_since_none_is_stored(hub):
    hub.ok("hub", "listen", "--port", "0", "--plain")
    assert hub.data("hub", "pair", "laptop", KEY)["token"]
    assert hub.data("hub", "pair", "laptop", KEY)["token"] is None


def test_calls_at_the_same_time_make_one_task_and_one_worktree(hub):
    repository(hub.folder)
    calls = [hub.begin("spawn", "Go", "--worktree", "fresh", KEY) for _ in range(12)]
    assert {call.result().stdout.strip() for call in calls} == {hub.data("tasks")["tasks"][0]["id"]}
    assert len(hub.data("worktrees")["worktrees"]) == 1


def test_a_retry_after_a_crash_gets_the_first_result(daemon):
    daemon.add_agent("bot", "cat")
    first = daemon.ok("spawn", "Go", KEY)
    daemon.kill()
    assert daemon.ok("spawn", "Go", KEY) == first
    assert len(daemon.data("tasks")["tasks"]) == 1


def test_input_is_what_was_read_and_where_but_not_how_it_was_spelt(hub):
    (hub.folder / "brief").write_text("Read")
    argv = ["spawn", "--brief", "brief", "--prompt-file", "-", KEY]
    first = hub.ok(*argv, stdin="Piped")
    spelt = json.dumps({"idempotencyKey": "k", "promptFile": "-", "brief": "brief"})
    assert hub.ok("spawn", "--input-json", spelt, stdin="Piped") == first
    for other in (
        {"stdin": "Other"},
        {"stdin": "x" * 5_000_000},
        {"stdin": "Piped", "cwd": hub.root},
    ):
        assert "different input" in hub.fails(*argv, **other)
    (hub.folder / "brief").write_text("Edited")
    assert "different input" in hub.fails(*argv, stdin="Piped")
    (hub.folder / "brief").unlink()
    assert hub.ok(*argv, stdin="Piped") == first
    sent = hub.data("send", first, "Hi", "--idempotency-key", "2")
    assert hub.data("send", first, "Hi", "--idempotency-key", "2", cwd=hub.root) == sent


def test_a_refused_call_leaves_its_key_free_and_each_task_has_its_own(hub):
    hub.fails("spawn", "Go", "--provider", "none", KEY)
    lead = hub.ok("spawn", "Go", KEY)
    assert hub.ok("spawn", "Go", KEY, task=lead) != lead
    assert "1 to 200" in hub.fails("spawn", "Go", "--idempotency-key", "")


def test_a_retry_of_a_blocking_ask_waits_on_the_same_card(hub):
    asking = hub.popen("ask", "Which?", KEY)
    ask = hub.next_ask()["id"]
    asking.kill()
    asking.communicate()
    again = hub.begin("ask", "Which?", KEY)
    hub.ok("answer", ask, "That one")
    assert again.result().stdout == "That one\n"
    assert len(hub.data("list", "--all")["asks"]) == 1


def test_a_plugin_s_command_runs_at_most_once(start_hub):
    ran = []

    @command("post", Effect.POST)
    def post(how: str = "well"):
        """Post something."""
        ran.append(how)
        if how == "refused":
            raise InvalidInput("No.")
        if how == "unanswered":
            raise TryLater("No answer.")
        return Result({"count": len(ran) // (how != "cut")}, "Posted.")

    hub = start_hub({"poster": SimpleNamespace(zero_commands=hookimpl(lambda: [post]))})
    assert [hub.data("post", KEY) for _ in range(2)] == [{"count": 1}] * 2
    for how in ("refused", "refused", "cut", "cut", "unanswered", "unanswered"):
        last = hub.fails("post", "--how", how, "--idempotency-key", how)
    assert ran == ["well", "refused", "refused", "cut", "unanswered"]
    assert "may or may not" in last


def test_a_key_that_the_first_release_took_still_gives_its_result(hub):
    task = hub.ok("spawn", "Go", KEY)
    released = "UPDATE receipts SET data = json_set(data, '$.call', hex(randomblob(32)))"
    hub.inside(lambda services: services[Store].execute(released))
    assert hub.ok("spawn", "Go", KEY) == task
