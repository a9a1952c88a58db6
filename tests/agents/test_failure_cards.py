from zero_hub.api.agents import Cause, Ending, Outcome, SessionId
from zero_hub.testing import wait_for

DROPPED = Outcome(Ending.FAILED, "Too long.", taken=False, cause=Cause.REFUSED)


def rest(hub, task):
    hub.zero("wait", task)
    return hub.row(task)


def test_a_conversation_that_is_refused_twice_begins_afresh_without_the_refused(hub):
    def script(turn):
        turns.append(turn)
        turn.host.report(SessionId("one"))
        return DROPPED if len(turns) in (2, 3) else "Noted\n[zero: waiting]"

    turns, hub.agent.script = [], script
    task = hub.spawn("Mend the parser")
    for text in ("First try", "Second try"):
        hub.ok("send", task, text)
        assert "later messages go through" in rest(hub, task)["detail"]
    (card,) = hub.data("list")["asks"]
    hub.ok("answer", card["id"], "--yes")
    wait_for(lambda: len(turns) == 4)
    assert [turn.launch.session for turn in turns[2:]] == ["one", None]
    told = turns[3].prompt.text
    assert "> Your person: Mend the parser\n\n> You: Noted" in told
    assert "go on without it" in told
    assert "First try" not in told
    assert "Second try" not in told

    rest(hub, task)
    first = hub.data("queue", "list", task)["queue"][0]
    hub.ok("queue", "run-next", task, first["id"])
    wait_for(lambda: len(turns) == 5)
    assert turns[4].prompt.text == "First try"


def test_small_messages_beside_a_refused_log_go_again(hub):
    def script(turn):
        turns.append(turn.prompt.text)
        return DROPPED if "a line of the log" in turn.prompt.text else "Noted\n[zero: waiting]"

    turns, hub.agent.script = [], script
    task = hub.spawn("Mend the parser")
    hub.ok("pause", task)
    hub.ok("wait", task)
    before = len(turns)
    for text in ("Use tabs", "a line of the log\n" * 1000, "Then push"):
        hub.ok("send", task, text)
    hub.ok("unpause", task)
    wait_for(lambda: len(turns) == before + 2)
    refused, again = turns[before:]
    assert ("Use tabs" in refused, "a line of the log" in refused) == (True, True)
    assert ("Use tabs" in again, "Then push" in again, "a line of" in again) == (True, True, False)
    assert rest(hub, task)["queued"] == 0
    (draft,) = hub.data("queue", "list", task)["queue"]
    assert draft["text"].startswith("a line of the log")
    assert "refused a message" in hub.next_ask()["question"]


def test_resuming_after_a_sign_in_leaves_other_failures_alone(hub):
    failures = {
        "out": Outcome(Ending.FAILED, "Signed out.", cause=Cause.SIGNED_OUT),
        "broken": Outcome(Ending.FAILED, "No such model.", retry=False),
    }
    hub.agent.script = lambda turn: failures.pop(turn.prompt.text, "ok\n[zero: waiting]")
    out, broken = (hub.ok("spawn", text) for text in ("out", "broken"))
    assert [rest(hub, task)["state"] for task in (out, broken)] == ["failed", "failed"]
    hub.restart()
    assert "Name one task" in hub.fails("resume")
    assert hub.data("resume", "--signed-in")["resumed"] == [out]
    assert [rest(hub, task)["state"] for task in (out, broken)] == ["waiting", "failed"]
    assert hub.data("list")["asks"] == []
