import json

import pytest

from zero_hub.testing import wait_for


@pytest.fixture
def task(hub):
    hub.agent.script = lambda turn: "ok"
    return hub.spawn()


def token(hub, task, kind):
    return hub.zero(kind, "x", "--json", task=task).envelope["error"]["details"]["token"]


@pytest.mark.parametrize(("kind", "between"), [("done", "replied"), ("blocked", "waiting")])
def test_marks_take_two_steps_within_five_minutes(hub, task, kind, between):
    assert f"{kind.capitalize()} means" in hub.fails(kind, "x", task=task)
    stale = token(hub, task, kind)
    assert hub.row(task)["state"] == between
    assert "not the one" in hub.fails(kind, "x", "--confirm", "guess", task=task)
    hub.advance(301)
    assert "5 minutes old" in hub.fails(kind, "x", "--confirm", stale, task=task)
    fresh = token(hub, task, kind)
    hub.restart()
    hub.ok(kind, "the reason", "--confirm", fresh, task=task)
    assert (hub.row(task)["state"], hub.row(task)["detail"]) == (kind, "the reason")
    hub.ok("send", task, "more")
    assert hub.data("wait", task)["tasks"][0]["state"] == "replied"


def test_a_token_for_one_mark_is_no_good_for_the_other(hub, task):
    hub.fails("done", "x", "--confirm", token(hub, task, "blocked"), task=task)


def test_done_lasts_through_a_wake_up_unless_the_agent_says_otherwise(hub, task):
    hub.ok("done", "x", "--confirm", token(hub, task, "done"), task=task)
    for line, state in [("done", "done"), ("done", "done"), ("waiting", "waiting")]:
        hub.agent.script = lambda turn, line=line: f"[zero: {line}]"
        hub.ok("notify", task, "news")
        assert hub.data("wait", task)["tasks"][0]["state"] == state


def test_a_task_with_no_message_waits_for_one(hub):
    row = hub.row(hub.ok("spawn"))
    assert (row["state"], row["detail"]) == ("waiting", "It has had no message yet.")


def test_a_done_task_is_put_away_an_hour_after_the_person_has_seen_it(hub, task):
    unseen, woken, replied = hub.spawn(), hub.spawn(), hub.spawn()
    for each in (task, unseen, woken):
        hub.ok("done", "x", "--confirm", token(hub, each, "done"), task=each)
    hub.ok("result", unseen, task=replied)
    hub.ok("wait", woken, replied)
    hub.ok("notify", woken, "news")
    hub.ok("wait", woken, task=replied)
    hub.ok("result", task)
    hub.advance(3500)
    assert not hub.row(task)["archived"]
    hub.advance(110)
    wait_for(lambda: hub.row(task)["archived"])
    left = {row["id"]: row["state"] for row in hub.data("board")["tasks"]}
    assert left == {unseen: "done", woken: "done", replied: "replied"}


def test_the_window_has_seen_a_done_task_once_it_leaves_it(hub, task):
    hub.ok("done", "x", "--confirm", token(hub, task, "done"), task=task)
    with hub.popen("feed", "conversation", task, "--json") as window:
        window.stdout.readline()
        window.terminate()
    wait_for(lambda: hub.advance(3700) or hub.row(task)["archived"])


@pytest.mark.parametrize(("flag", "code", "state"), [("--yes", 0, "done"), ("--no", 2, "replied")])
def test_done_can_ask_the_person(hub, task, flag, code, state):
    asking = hub.begin("done", "It ships. " * 40, "--ask", task=task)
    hub.ok("answer", hub.next_ask()["id"], flag)
    assert asking.result(30).code == code
    assert hub.data("wait", task)["tasks"][0]["state"] == state


def test_needs_stays_until_the_person_writes_or_another_note_comes(hub, task):
    for clear in (["send", task, "merged"], ["note", "moving on", "--session", task]):
        hub.ok("note", "PR is up", "--needs", "merge it", task=task)
        hub.ok("notify", task, "news")
        assert hub.data("wait", task)["tasks"][0]["state"] == "over-to-you"
        hub.ok(*clear)
        assert hub.data("wait", task)["tasks"][0]["state"] == "replied"
    hub.ok("note", "in review", "--waiting", task=task)
    assert (hub.row(task)["state"], hub.row(task)["note"]) == ("waiting", "in review")


def test_issue_rows(hub, task):
    hub.ok("issue", "T-1", "working", task=task)
    hub.ok("issue", "T-1", "you", "Pick a name", task=task)
    row = hub.row(task)
    assert (row["state"], row["detail"], len(row["issues"])) == ("needs-you", "T-1 Pick a name", 1)
    assert "  T-1 (you) Pick a name\n" in hub.ok("show", task)
    hub.ok("send", task, "Call it Ada")
    assert hub.data("wait", task)["tasks"][0]["state"] == "replied"
    assert "parked" in hub.fails("issue", "T-1", "stuck", task=task)


def test_attributes_and_labels(hub, task):
    hub.ok("attr", "PR", "https://example.test/1", task=task)
    hub.ok("label", "New\x1b[31m name", "--ticket", "T-9", "--where", "gpu box", task=task)
    row = hub.row(task)
    assert (row["attrs"], row["label"]) == ({"PR": "https://example.test/1"}, "New name")
    assert (row["ticket"], row["where"]) == ("T-9", "gpu box")
    assert hub.ok("attr", "PR", task=task) == "Removed PR."
    assert hub.ok("attr", "PR", task=task) == "There is no attribute PR."
    hub.ok("label", "--where", "", task=task)
    row = hub.row(task)
    assert (row["attrs"], row["where"], row["label"]) == ({}, str(hub.folder), "New name")


def test_tables_from_flags_or_json(hub, task):
    want = {"title": "T", "columns": ["A", "B"], "rows": [["1", "x|y"], ["2", ""]]}
    flags = ["T", "--column", "A", "--column", "B", "--row", r"| 1 | x\|y |", "--row", "2 |"]
    assert hub.data("table", *flags, task=task)["table"] == want
    saved = "\ufeff" + json.dumps({**want, "rows": [[1, "x|y"], [2, None]]}, indent=1)
    assert hub.data("table", task=task, stdin=saved.replace("\n", "\r\n"))["table"] == want
    assert "Row 3 has 3 cells" in hub.fails("table", *flags, "--row", "a|b|c", task=task)
    assert "has no columns" in hub.fails("table", "T", task=task)
    assert "not a table" in hub.fails("table", task=task, stdin="[1")
    assert "bytes came from standard input" in hub.fails("table", task=task, stdin=" " * 5_000_000)


def test_no_token_is_stored_in_what_a_task_shows(start_hub):
    hub = start_hub(env={"SLACK_TOKEN": "xoxp-very-secret"})
    task = hub.spawn("Use xoxp-very-secret")
    for argv in (["note"], ["attr", "A"], ["label"], ["issue", "T", "you"], ["send", task]):
        hub.ok(*argv, "see xoxp-very-secret", task=task)
    hub.stop()
    assert not [f for f in hub.home.rglob("*") if f.is_file() and b"very-secret" in f.read_bytes()]
