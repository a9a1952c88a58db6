import pytest

from zero_hub.mailbox.loop_breaker import WAKE_UPS


@pytest.fixture
def busy(hub):
    """A task in the middle of its first turn."""
    hub.agent.hold()
    task = hub.ok("spawn", "Begin")
    hub.agent.turn(task, 1)
    return task


def listed(hub, task):
    return [(each["text"], each["state"]) for each in hub.data("queue", "list", task)["queue"]]


def test_the_queue_is_the_mailbox_and_edits_outlast_a_restart(hub, busy):
    sent = hub.data("send", busy, "sent")["message"]
    a, b, c = (hub.ok("queue", "add", busy, text) for text in "abc")
    hub.ok("interrupt", busy)
    hub.ok("queue", "update", busy, a, "A")
    hub.ok("queue", "delete", busy, b)
    hub.ok("queue", "reorder", busy, a)
    assert hub.data("queue", "reorder", busy, c, sent)["order"] == [c, sent, a]
    hub.ok("queue", "add", busy, "last")
    hub.agent.release()
    hub.restart()
    assert [text for text, _ in listed(hub, busy)] == ["c", "sent", "A", "last"]
    assert hub.row(busy)["queued"] == 4
    assert len(hub.agent.turns(busy)) == 1, "adding does not lift an interrupt"

    hub.ok("queue", "resume", busy)
    assert hub.agent.turn(busy, 2).text == "c\n\nsent\n\nA\n\nlast"
    assert "discarded" in hub.ok("why", b)
    assert "has left the queue" in hub.fails("queue", "update", busy, a, "too late")


def test_an_idle_task_gets_what_is_added_at_once(hub):
    task = hub.spawn()
    hub.ok("queue", "add", task, "now")
    assert hub.agent.turn(task, 2).text == "now"


def test_no_flush_waits_for_a_flush_and_a_draft_until_it_is_ready(hub):
    task = hub.spawn()
    draft = hub.ok("queue", "add", task, "draft", "--draft")
    hub.ok("queue", "add", task, "later", "--no-flush")
    hub.ok("wait", task)
    assert listed(hub, task) == [("draft", "draft"), ("later", "waiting")]
    assert hub.data("queue", "flush", task)["flushed"] == 1
    assert hub.agent.turn(task, 2).text == "later"
    hub.ok("queue", "update", task, draft, "still a draft")
    hub.ok("wait", task)
    assert hub.data("queue", "flush", task)["flushed"] == 0
    hub.ok("queue", "update", task, draft, "--ready")
    assert hub.agent.turn(task, 3).text == "still a draft"


def test_run_next_goes_first_and_cuts_no_turn(hub, busy):
    hub.ok("queue", "add", busy, "one")
    kept = hub.ok("queue", "add", busy, "kept")
    hub.ok("queue", "update", busy, kept, "--draft")
    hub.ok("queue", "run-next", busy, hub.ok("queue", "add", busy, "two", "--draft"))
    hub.agent.release()
    assert hub.agent.turn(busy, 2).text == "two\n\none"
    assert "Interrupted" not in hub.ok("transcript", busy)
    assert listed(hub, busy) == [("kept", "draft")]


def test_a_refusal_changes_nothing(hub, busy):
    a, b = (hub.ok("queue", "add", busy, text) for text in "ab")
    other = hub.ok("spawn")
    for argv, cause in [
        (["delete", busy, a, "m_999"], "has no message"),
        (["delete", other, a], "has no message"),
        (["reorder", busy, b, "nonsense"], "has no message"),
        (["reorder", busy, b, b], "twice"),
        (["update", busy, a], "Nothing to change"),
        (["update", busy, a, " "], "empty"),
        (["add", busy], "empty"),
    ]:
        assert cause in hub.fails("queue", *argv)
    assert listed(hub, busy) == [("a", "ready"), ("b", "ready")]


def test_a_task_cannot_touch_what_others_wrote(hub, busy):
    worker = hub.ok("spawn", task=busy)
    persons = hub.ok("queue", "add", worker, "the person's", "--draft")
    for argv in (["update", persons, "forged"], ["delete", persons], ["run-next", persons]):
        assert "did not write" in hub.fails("queue", argv[0], worker, *argv[1:], task=busy)
    own = hub.ok("queue", "add", worker, "the lead's", "--no-flush", task=busy)
    hub.ok("queue", "update", worker, own, "better", task=busy)
    assert listed(hub, worker) == [("the person's", "draft"), ("better", "waiting")]
    assert "neither this task" in hub.fails("queue", "flush", busy, task=worker)


def test_a_draft_gets_round_neither_the_breaker_nor_a_rise_in_permissions(hub):
    lead, other = hub.spawn("Lead", "--permission", "accept-edits"), hub.spawn()
    worker = hub.ok("spawn", task=lead)
    draft = hub.ok("queue", "add", worker, "Mild", "--draft", task=lead)
    hub.ok("set", worker, "--runtime", "full-access")
    assert "more permissions" in hub.fails("queue", "update", worker, draft, "Wild", task=lead)
    for _ in range(WAKE_UPS + 1):
        hub.ok("send", other, "Ping", task=lead)
        hub.ok("wait", other)
        hub.ok("send", lead, "Pong", task=other)
        hub.ok("wait", lead)
    draft = hub.ok("queue", "add", lead, "Pong", "--draft", task=other)
    assert "possible loop" in hub.fails("queue", "update", lead, draft, "--ready", task=other)


def test_the_task_and_the_message_may_be_given_as_options(hub, busy):
    a, b = (hub.ok("queue", "add", text, "--session", busy) for text in "ab")
    hub.ok("queue", "reorder", "--session", busy, "--queue", b, f"--queue={a}")
    hub.ok("queue", "update", "A", "--input-json", f'{{"queue": "{a}"}}', "--session", busy)
    assert [each["text"] for each in hub.data("queue", "list", "--session", busy)["queue"]] == [
        "b",
        "A",
    ]
    assert "given 2 times" in hub.fails("send", "--session", busy, "--session", busy)
