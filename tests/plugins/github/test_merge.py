"""The "Merge it?" card and `zero merge`, against the stand-in."""

import json
import os
import signal
from contextlib import closing

import pytest

from tests.plugins.github.conftest import Followed
from tests.support.forge import LocalForge
from tests.support.ntfy import NtfyServer
from zero_hub.api import ToolCall
from zero_hub.operations.merge import Merger
from zero_hub.testing import wait_for
from zero_hub.testing.daemon import running

pytestmark = pytest.mark.usefixtures("described", "with_graphql")


@pytest.fixture
def own(hub, pull):
    """A task that has opened the pull request."""

    def work(turn):
        hub.agent.script = idle
        turn.host.report(ToolCall("1", "Bash", "gh pr create"))
        turn.host.report(ToolCall("1", "Bash", "gh pr create", pull.url))
        return "ok"

    idle, hub.agent.script = hub.agent.script, work
    task = hub.ok("spawn", "Work")
    wait_for(lambda: hub.data("following")["follows"])
    return Followed(hub, pull, task)


def turn_green(own):
    own.item.check("tests", "success")
    own.item.review("bob", "", "APPROVED")
    own.after(10, 10, 10)


@pytest.fixture
def card(own):
    turn_green(own)
    return only_card(own.hub)


def cards(hub):
    return hub.data("list")["asks"]


def only_card(hub):
    (found,) = wait_for(lambda: cards(hub))
    return found


def merge_calls(github):
    return [each.sent for each in github.requests if each.method == "PUT"]


def attempt(hub):
    return hub.inside(lambda services: services[Merger].merges.all()[0])


@pytest.mark.slow
def test_a_tap_on_a_phone_merges_only_the_commit_that_it_showed(hub, github, own, pull, card):
    with closing(NtfyServer(hub.root / "ntfy")) as ntfy:
        topic = hub.data("phone", "ntfy", "--url", ntfy.url)["topic"]
        old = ntfy.message(topic, pull.head[:7])
        pull.push()
        turn_green(own)
        new = ntfy.message(topic, f"Commit {pull.head[:7]}")
        ntfy.tap(old, "Merge")
        assert "Withdrawn" in ntfy.message(topic, "Nothing changed")["message"]
        assert merge_calls(github) == []
        ntfy.tap(new, "Merge")
        wait_for(lambda: pull.merged_by)
        assert merge_calls(github) == [{"sha": pull.head, "merge_method": "merge"}]
        assert "actions" not in ntfy.message(topic, "Answered: Merge.")


CHANGES = {
    "push": lambda pull: pull.push(),
    "objection": lambda pull: pull.review("bob", "No", "CHANGES_REQUESTED"),
    "red": lambda pull: pull.check("lint", "failure"),
    "merge": lambda pull: pull.merge(),
    "close": lambda pull: pull.change(state="closed"),
}


@pytest.mark.parametrize("change", ["objection", "red", "merge", "close"])
def test_a_change_withdraws_the_card(hub, own, pull, card, change):
    CHANGES[change](pull)
    own.after(10)
    wait_for(lambda: not cards(hub))
    assert "withdrawn" in hub.fails("answer", card["id"], "--yes")


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_a_yes_that_comes_before_the_hub_has_heard_is_safe(hub, github, pull, card, change):
    change(pull)
    hub.ok("answer", card["id"], "--yes")
    wait_for(lambda: not hub.inside(lambda services: services[Merger].merges.all()))
    assert merge_calls(github) == []


def test_an_admin_s_token_overrides_nothing(hub, github, own, pull, card):
    pull.repo.admins.add("alice")
    pull.repo.rules.checks = ["audit"]  # which changes nothing that a read would notice
    assert "was not merged" in hub.fails("merge", own.task)
    assert (pull.merged_by, merge_calls(github)) == (None, [])


@pytest.mark.parametrize(
    ("settings", "method"),
    [
        ({"methods": ("rebase", "squash")}, "rebase"),
        ({"linear": True}, "squash"),
        ({"ruleset_methods": ("rebase",)}, "rebase"),
    ],
)
def test_the_method_is_one_that_the_repository_allows(hub, own, pull, card, settings, method):
    vars(pull.repo).update(settings)
    pull.repo.rules.ruleset = "ruleset_methods" in settings
    assert hub.ok("merge", own.task) == f"Merged {pull.url} at {pull.head[:7]} ({method})."
    assert (pull.merge_method, cards(hub)) == (method, [])


def test_it_joins_the_queue_and_may_join_again_after_an_ejection(hub, github, own, pull, card):
    pull.repo.merge_queue = True
    hub.ok("answer", card["id"], "--yes")
    wait_for(lambda: pull.queue_commit)
    own.after(10, 10)
    assert hub.data("merge", own.task)["state"] == "queued"
    pull.dequeue("failed_checks")
    assert "removed from the merge queue" in "".join(own.after(10, 10))
    assert cards(hub) == []
    assert "is in the merge queue" in hub.ok("merge", own.task)
    assert (bool(pull.queue_commit), merge_calls(github)) == (True, [])


def test_a_task_only_raises_the_card(hub, github, own):
    assert "it needs 1 approval" in hub.fails("merge", task=own.task)
    turn_green(own)
    hub.ok("answer", only_card(hub)["id"], "Rename the flag first")
    assert "No. Rename the flag first" in "".join(own.after(10))
    assert cards(hub) == []
    asked = [hub.data("merge", task=own.task)["ask"] for _ in range(2)]
    assert asked == [only_card(hub)["id"]] * 2
    hub.fails("answer", asked[0], "--yes", task=own.task)
    assert merge_calls(github) == []


def test_a_refusal_goes_to_whoever_can_mend_it(hub, github, own, card):
    github.fail("/merge$", 403, {"message": "Resource not accessible by token"}, times=1)
    hub.ok("answer", card["id"], "--yes")
    again = only_card(hub)
    assert "Resource not accessible by token" in again["body"]
    assert own.after(10) == []
    github.fail("/merge$", 405, {"message": "This branch can't be rebased"}, times=1)
    hub.ok("answer", again["id"], "--yes")
    wait_for(lambda: attempt(hub).state == "settled")
    assert "> GitHub says: This branch can't be rebased" in "".join(own.after(10))
    assert cards(hub) == []


def test_a_yes_outlasts_an_outage_and_a_restart(hub, github, own, pull, card):
    github.fail("/merge$", 502, times=1)
    reply = json.loads(hub.zero("merge", own.task, "--json").stdout)
    assert (reply["data"]["state"], pull.merged_by) == ("pending", None)
    hub.restart()
    hub.advance(10)
    wait_for(lambda: hub.data("show", own.task)["pull"]["state"] == "merged")
    assert "already merged" in hub.ok("merge", own.task)  # which waits for the write to end


def test_a_merge_whose_answer_was_lost_is_not_made_again(hub, github, own, pull, card):
    github.just_before("/merge$", lambda: pull.merge("alice"))
    github.fail("/merge$", 502, times=1)
    hub.ok("answer", card["id"], "--yes")
    wait_for(lambda: attempt(hub).tries)
    hub.restart()
    assert "was merged into main" in "".join(own.after(10, 10))
    wait_for(lambda: not hub.inside(lambda services: services[Merger].merges.all()))
    assert (len(merge_calls(github)), cards(hub)) == (1, [])


def test_it_merges_on_a_server_with_no_graphql(hub, github, own, pull, card):
    github.graphql = None
    assert "(squash)" in hub.ok("merge", own.task)
    assert merge_calls(github) == [{"sha": pull.head, "merge_method": "squash"}]


@pytest.mark.slow
@pytest.mark.parametrize("moment", ["before", "during"])
def test_a_kill_after_the_yes_loses_nothing_and_merges_once(daemon, github, moment):
    daemon.env |= github.env
    daemon.configure(github={**github.settings, "poll_seconds": 0.2})
    daemon.add_agent("echo", "cat")
    forge, pull = LocalForge(daemon, host="github.com"), github.pull()
    forge.push("base", "main")
    forge.push("work", "topic")
    pull.check("tests", "success")
    pull.review("bob", "", "APPROVED")
    task = daemon.ok("spawn", "--pr", pull.url)
    card, pid, answer = only_card(daemon), daemon.pid, github.graphql

    def die_before_the_write(viewer, sent):
        if "MayMerge" in sent["query"]:
            github.graphql = answer
            os.kill(pid, signal.SIGKILL)
        return answer(viewer, sent)

    if moment == "before":
        github.graphql = die_before_the_write
    else:
        github.just_before("/merge$", lambda: os.kill(pid, signal.SIGKILL))
    daemon.zero("answer", card["id"], "--yes")
    wait_for(lambda: not running(pid))
    daemon.ok("hub", "start")
    wait_for(lambda: "was merged into main" in daemon.ok("transcript", task))
    assert "Removed" in daemon.ok("archive", task)
    assert (len(merge_calls(github)), cards(daemon)) == (1, [])
