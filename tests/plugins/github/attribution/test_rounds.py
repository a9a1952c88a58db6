"""A task's own pull request, on the board and in a slow loop."""

from tests.plugins.github.conftest import Followed
from zero_hub.api import ToolCall
from zero_hub.testing import wait_for


def test_push_and_red_check_ends_in_a_card_unless_a_human_speaks(hub, github):
    hub.configure(wake={"max_rounds": 3})
    pull = github.pull()
    pr = Followed(hub, pull, hub.spawn("Open one"))
    pr.in_a_turn("gh pr create --fill", f"{pull.url}\n", pull.change)
    wait_for(lambda: hub.data("following", "--session", pr.task)["follows"])
    pull.comment("bob", "Thanks.")
    pr.after(10)

    def rounds(count):
        for _ in range(count):
            pull.push()
            pull.check("tests", "failure")
            pull.comment("coverage[bot]", f"Coverage at {hub.now()}.")
            pr.after(420)
            pr.after(10)
        return [ask["kind"] for ask in hub.data("list")["asks"]]

    assert rounds(1) == []
    pull.comment("bob", "Try the other way.")
    assert "Try the other way." in pr.after(10)[0]
    assert rounds(1) == []
    assert rounds(3) == ["breaker"]
    row = hub.row(pr.task)
    assert (row["group"], row["pull"]["checks"]["failing"]) == ("needs-you", ["CI / tests"])
    pull.comment("bob", "Go on.")
    assert "Go on." in pr.after(10)[0]
    assert hub.data("list")["asks"] == []


def test_pushes_to_a_pull_request_that_it_only_follows_count_too(hub, pr, pull):
    def push(turn):
        turn.host.report(ToolCall("1", "Bash", "git push"))
        before = pull.head
        pull.push()
        printed = f"   {before[:7]}..{pull.head[:7]}  fix -> fix"
        turn.host.report(ToolCall("1", "Bash", "git push", printed))
        return "[zero: waiting]"

    hub.configure(wake={"max_rounds": 3})
    hub.agent.script = push
    woken = 0
    for _ in range(7):
        pull.check("tests", "failure")
        woken += len(pr.after(10, 420, 10))
    assert (woken, hub.next_ask()["kind"]) == (4, "breaker")
