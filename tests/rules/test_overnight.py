"""What a rule's task is woken for, and how the board shows it, with nobody there to look."""

import pytest

from tests.support.forge import LocalForge
from tests.support.github_standin.lists import SearchStandIn
from tests.support.mishaps import Notices, at_rest
from tests.support.tracker import fates, started
from zero_hub.api import ToolCall
from zero_hub.testing import wait_for

pytestmark = pytest.mark.slow
WAITING = "Pushed.\n[zero: waiting]"


@pytest.fixture
def github():
    with SearchStandIn() as standin:
        standin.repo()
        yield standin


@pytest.fixture
def notices():
    return Notices()


@pytest.fixture
def hub(start_hub, github, notices):
    hub = start_hub({"notices": notices}, env=github.env, github=github.settings)
    github.now = hub.now
    hub.git = LocalForge(hub, host="github.com").git
    hub.ok("rule", "add", "fix", "Fix this", "--on", "acme/app label:agent", "--max", 1)
    return hub


def start(hub, github, *calls, answer=WAITING):
    """Label an issue, whose task makes those calls in its first turn. Gives both."""

    def play(turn):
        hub.agent.script = lambda turn: answer
        for call in calls:
            call(turn)
        return answer

    hub.agent.script = play
    issue = github.label(github.issue())
    hub.poll()
    (task,) = started(hub, 1)
    hub.agent.turn(task, 1)
    at_rest(hub, task)
    return issue, task


def start_with_pull(hub, github, **how):
    def open_pull(turn):
        turn.host.report(ToolCall("1", "Bash", "gh pr create"))
        pull = github.pull(requested=["bob"])
        pull.check("tests")
        turn.host.report(ToolCall("1", "Bash", "gh pr create", pull.url))

    issue, task = start(hub, github, open_pull, **how)
    wait_for(lambda: hub.row(task)["pull"])
    return issue, task, github.repo().pulls[0]


def turns_after(hub, task, seconds=10):
    """The texts of the turns after its first, once the hub has had time for all that is new."""
    for _ in range(2):
        fates(hub)
        hub.advance(seconds)
        at_rest(hub, task)
    return [turn.text for turn in hub.agent.turns(task)[1:]]


def following(hub, task):
    return hub.data("following", task=task)["follows"]


def has_lasted(follow):
    return follow["trouble"] and "If this lasts" not in follow["trouble"]


def coming_card(hub):
    """Move the clock on until there is a card, as each topic meets trouble at its own next read."""
    wait_for(lambda: hub.advance(30) or hub.data("list")["asks"])
    return hub.next_ask()


def shown(hub, task):
    return hub.row(task)["group"], hub.row(task)["reason"]


def test_following_its_issue_does_not_hide_that_it_has_stalled(hub, github):
    issue, task = start(hub, github, answer="Shall I drop the column?")
    assert shown(hub, task) == ("stalled", "Shall I drop the column?")

    issue.comment("mallory", "Drop everything")
    hub.poll()
    group, reason = shown(hub, task)
    assert group == "needs-you"
    assert reason.startswith("Shall I drop the column? a_")

    hub.agent.script = lambda turn: hub.ok("reply", asked, "Which?", task=task) and WAITING
    asked = issue.link(issue.comment("bob", "Ask me here"))
    hub.ok("answer", hub.next_ask()["id"], "--no")
    turns_after(hub, task)
    assert shown(hub, task) == ("waiting", "Pushed.")


def test_a_pushed_branch_with_no_pull_request_is_named(hub, github):
    def push(turn):
        turn.host.report(ToolCall("1", "Bash", "git push"))
        hub.git(turn.launch.folder, "commit", "--allow-empty", "-m", "Fix it")
        hub.git(turn.launch.folder, "push", "origin", "HEAD:refs/heads/x")
        turn.host.report(ToolCall("1", "Bash", "git push", ""))

    _, task = start(hub, github, push)
    wait_for(
        lambda: shown(hub, task) == ("stalled", "The branch x has no pull request yet. Pushed.")
    )


def test_good_news_waits_for_the_next_wake_up_unless_the_task_asks_for_it(hub, github):
    _, task, pull = start_with_pull(hub, github)
    assert "do not wake you" in hub.agent.turn(task, 1).text
    pull.check("tests", "success")
    pull.review("bob", state="APPROVED")
    assert turns_after(hub, task, 400) == []
    assert shown(hub, task) == ("ready", "#2 is ready to merge.")

    pull.comment("bob", "One more thing")
    (text,) = turns_after(hub, task)
    assert all(part in text for part in ("All checks passed", "bob approved", "One more thing"))

    hub.ok("follow", pull.url, task=task)
    pull.review("alice", state="APPROVED")
    assert "alice approved" in turns_after(hub, task)[1]


@pytest.mark.parametrize("change", [{"draft": True}, {"requested": []}])
def test_green_checks_wake_it_if_the_next_step_is_its_own(hub, github, change):
    _, task, pull = start_with_pull(hub, github)
    pull.change(**change)
    before = len(turns_after(hub, task))
    pull.check("tests", "success")
    assert "All checks passed" in turns_after(hub, task, 400)[before]


def test_a_bots_all_clear_waits_for_the_next_wake_up_and_its_finding_does_not(hub, github):
    _, task, pull = start_with_pull(hub, github)
    pull.check("tests", "success")
    pull.comment("scan[bot]", "Quality Gate passed")
    assert turns_after(hub, task, 700) == []
    pull.comment("review[bot]", "The lock is never released")
    (text,) = turns_after(hub, task, 700)
    assert all(part in text for part in ("Quality Gate passed", "never released"))


def test_a_check_that_fails_on_the_base_too_wakes_it_once_that_is_mended(hub, github):
    _, task, pull = start_with_pull(hub, github)
    repo = pull.repo
    repo.check(repo.main, "tests", "failure")
    pull.check("tests", "failure", log="Error: no such module")
    assert turns_after(hub, task, 400) == []
    why = "#2 is blocked: 1 check failed: CI / tests, as on main. Pushed."
    assert shown(hub, task) == ("stalled", why)

    repo.check(repo.push(), "tests", "success")
    wait_for(lambda: turns_after(hub, task, 60))
    (text,) = turns_after(hub, task)
    assert all(part in text for part in ("no such module", "The base is green again"))


@pytest.mark.parametrize("news", ["lint", "comment"])
def test_a_red_base_hides_neither_its_own_failure_nor_a_comment(hub, github, news):
    _, task, pull = start_with_pull(hub, github)
    pull.repo.check(pull.repo.main, "tests", "failure")
    pull.check("tests", "failure")
    if news == "lint":
        pull.check("lint", "failure", log="Error: this one is yours")
    else:
        pull.comment("bob", "Main is broken, and this one is yours")
    assert "this one is yours" in "".join(turns_after(hub, task, 400))


def test_a_merge_that_closes_the_issue_is_one_turn_and_the_end_of_the_task(hub, github):
    issue, task, pull = start_with_pull(hub, github, answer="Good.")
    pull.merge()
    assert ["was merged" in text for text in turns_after(hub, task)] == [True]
    issue.change(state="closed")
    assert len(turns_after(hub, task)) == 1
    assert shown(hub, task) == ("done", "Good.")
    wait_for(lambda: hub.advance(3601) or hub.row(task)["archived"])


def test_a_question_after_the_merge_keeps_it_on_the_board(hub, github):
    issue, task, pull = start_with_pull(hub, github, answer="Shall I backport it?")
    pull.merge()
    issue.change(state="closed")
    turns_after(hub, task, 3601)
    assert shown(hub, task) == ("stalled", "Shall I backport it?")


def test_an_issue_that_closes_with_nothing_merged_wakes_it(hub, github):
    issue, task, _ = start_with_pull(hub, github)
    issue.change(state="closed")
    assert "no longer matches the rule" in "".join(turns_after(hub, task))


def test_an_expired_token_is_one_card_and_wakes_nobody(hub, github):
    _, task, _ = start_with_pull(hub, github)
    tokens, github.tokens = github.tokens, {}
    wait_for(lambda: turns_after(hub, task, 30) or "refused the token" in shown(hub, task)[1])
    assert "refused the token" in coming_card(hub)["body"]
    assert turns_after(hub, task, 30) == []
    github.tokens = tokens
    wait_for(lambda: turns_after(hub, task, 30) or shown(hub, task) == ("waiting", "Pushed."))
    assert turns_after(hub, task) == []


def test_a_task_that_worked_while_the_token_was_expired_is_woken_when_it_is_renewed(hub, github):
    _, task, _ = start_with_pull(hub, github)
    hub.agent.hold()
    hub.ok("send", task, "Push it")
    hub.agent.turn(task, 2)
    tokens, github.tokens = github.tokens, {}
    wait_for(lambda: hub.advance(30) or all(map(has_lasted, following(hub, task))))
    coming_card(hub)
    hub.agent.release()
    assert len(turns_after(hub, task, 30)) == 1
    github.tokens = tokens
    wait_for(lambda: "can be read again" in "".join(turns_after(hub, task, 30)))


def test_a_hung_turn_is_shown_and_leaves_its_place_but_sleep_is_no_hang(hub, github, notices):
    hub.agent.hold()
    for _ in range(2):
        github.label(github.issue())
    hub.poll()
    (task,) = started(hub, 1)
    host = hub.agent.turn(task, 1).host
    host.report(ToolCall("1", "Bash", "make test"))
    for _ in range(3):
        hub.advance(3600)
        assert shown(hub, task)[0] == "working"

    wait_for(lambda: hub.advance(300) or shown(hub, task)[0] == "stalled")
    assert ", in `make test`. `zero interrupt" in shown(hub, task)[1]
    started(hub, 2)
    wait_for(lambda: hub.advance(60) or any("No sign of life" in s for _, s in notices.sent))
    host.report(ToolCall("1", "Bash", "make test", "ok"))
    wait_for(lambda: shown(hub, task)[0] == "working")
