"""Whether a pull request can be merged, and what a task is told when that changes."""

import re
from pathlib import Path

import pytest
from msgspec import structs

from tests.plugins.github.conftest import Followed
from tests.support.github import stored_topic
from zero_hub.api import CheckSummary
from zero_hub.follows.poller import Poller
from zero_hub.testing import wait_for

pytestmark = pytest.mark.usefixtures("described", "with_graphql")


def blockers(pr):
    return [each.text for each in stored_topic(pr.hub).pull.blockers]


def test_becoming_ready_is_one_event_and_a_push_undoes_it(pr, pull):
    pull.check("tests", "success")
    (text,) = pr.after(10, 10)
    assert re.search(
        r"All checks passed.*Not ready to merge at \w+: it needs 1 approval", text, re.S
    )
    waiting = stored_topic(pr.hub).pull
    assert (waiting.ready, waiting.waits_for) == (False, "reviewers")
    assert pr.after(600) == []
    assert stored_topic(pr.hub).pull.waiting_since == waiting.waiting_since
    pull.review("bob", "", "APPROVED")
    (text,) = pr.after(10)
    assert f"Ready to merge at {pull.head[:7]}: checks: 1 passed; approved by bob" in text
    status = stored_topic(pr.hub).pull
    assert (status.ready, status.head, status.checks) == (True, pull.head, CheckSummary(passed=1))
    assert (status.can_push, status.fork, status.head_branch) == (True, False, "topic")
    assert status.base_clone_url == "https://github.com/acme/app.git"
    pull.mergeable = None
    pr.hub.restart()
    assert pr.news() == pr.after(600) == []
    approved, pull.mergeable = pull.head, True
    pull.push()
    assert "Ready" not in pr.one()
    assert blockers(pr) == ["no check has reported yet"]
    pull.check("tests", "success")
    assert f"approved by bob (for the older commit {approved[:7]})" in pr.after(10, 10)[0]


def test_with_no_check_it_waits_two_minutes(follow, pull):
    pull.repo.rules.approvals = 0
    pull.change()
    pr = follow(pull)
    assert pr.after(60) == []
    assert "it has no checks" in pr.after(60, 10)[0]


@pytest.mark.parametrize("ruleset", [False, True])
def test_only_required_checks_block(follow, pull, ruleset):
    vars(pull.repo.rules).update(checks=["tests"], approvals=0, ruleset=ruleset)
    pr = follow(pull)
    pull.check("tests")
    pull.check("lint", "failure")
    assert "It is not required" in pr.after(10)[0]
    assert blockers(pr) == ["1 check pending: CI / tests"]
    pull.check("tests", "success")
    assert re.search(r"Ready to merge at \w+: checks: 1 failed \(CI / lint\)", pr.after(10)[0])


def test_each_blocker_is_named_and_a_new_follower_gets_what_is_open(follow, pull):
    pull.repo.rules.resolved_threads = True
    pull.check("tests", "failure", log="FAILED it")
    pull.review("bob", "No", "CHANGES_REQUESTED", [("a.py", 1, "Why?")])
    pull.review("mallory", "", "APPROVED")
    pull.change(draft=True, mergeable=False)
    pr = follow(pull)
    assert blockers(pr) == [
        "it conflicts with main",
        "1 check failed: CI / tests",
        "changes requested by bob",
        "it needs 1 approval",
        "1 thread must be resolved",
        "it is a draft",
    ]
    for follower in (pr, follow(pull)):
        told = follower.first + "".join(follower.after(10, 10))
        assert told.count("FAILED it") == told.count("merge it or rebase") == 1
        assert "Not ready to merge" in told


def test_being_behind_wakes_a_task_once_nothing_else_blocks(follow, pull):
    pull.repo.rules.up_to_date = True
    pull.check("tests", "success")
    pr = follow(pull)
    pull.repo.push()
    assert pr.after(60, 60) == []
    assert "behind main" in blockers(pr)[-1]
    pull.review("bob", "", "APPROVED")
    assert re.search(r"Not ready to merge at \w+: it is behind main", pr.after(10)[0])


@pytest.mark.parametrize(
    ("state", "cause"),
    [
        (("completed", "startup_failure"), "workflow file is invalid"),
        (("completed", "failure"), "workflow file is invalid"),
        (("completed", "action_required"), "CI (a maintainer must approve the run)"),
        (("queued", None), "CI (queued, with no jobs yet)"),
    ],
)
def test_a_run_with_no_jobs_is_never_green(pr, pull, state, cause):
    pull.repo.rules.approvals = 0
    pull.repo.check(pull.head, "label", "success", workflow="Labeler")
    pull.repo.jobless_run(pull.head, "CI", *state)
    (text,) = pr.after(10, 10, 300, 10, 600)
    assert cause in text
    assert not re.search("All checks|Ready", text)
    assert cause in blockers(pr)[0]


def test_skipped_is_not_passed(pr, pull):
    for name in "abc":
        pull.check(name, "skipped")
    assert f"All checks were skipped on {pull.head[:7]} (3)" in pr.after(10, 10)[0]


def test_the_end_of_a_failed_run_wakes_a_task_that_has_not_pushed(pr, pull):
    pull.repo.check(pull.head, "slow", workflow="Other")
    pull.check("tests")
    run = pull.check("lint", "failure")
    pr.one()
    pull.check("tests", "success")
    assert f"gh run rerun {run.suite.id} --failed -R acme/app" in pr.one()
    pull.repo.check(pull.head, "slow", "success", workflow="Other")
    pull.push()
    assert "ended" not in pr.one()


def test_what_stays_pending_is_told_once_with_the_result(pr, pull):
    pull.repo.rules.checks = ["tests", "legal"]
    pull.check("tests", "success")
    pull.status("tide", "pending")
    assert pr.after(10, 200) == []
    (text,) = pr.after(100, 10, 3600)
    assert re.search("1 passed.*Still pending: tide.*Required, and not started: legal", text, re.S)
    assert blockers(pr)[0] == "1 required check not started: legal"


def test_a_long_job_is_not_held_up_but_a_deployment_is(pr, pull):
    pull.check("lint", "success")
    pull.check("tests")
    assert pr.after(10, 3000, 10) == []
    pull.check("tests", "success")
    pull.check("deploy").status = "waiting"
    (text,) = pr.after(10, 10)
    assert re.search(r"2 passed.*CI / deploy \(a deployment awaits approval\)", text, re.S)


def test_a_check_that_the_rollup_omits_arrives_at_the_usual_pace(pr, pull):
    assert pr.after(10, 10, 10) == []
    pull.check("slow").suite.in_rollup = False
    pull.check("tests")
    assert pr.after(10, 10, 10) == []
    pull.check("tests", "failure")
    assert "CI / tests failed" in pr.after(10)[0]


def test_annotations_give_the_reason(pr, pull):
    reasons = {
        ("slow", "cancelled"): "The job has exceeded the maximum execution time of 10m0s",
        ("unpaid", "failure"): "The job was not started because recent payments have failed",
        ("dropped", "cancelled"): "The operation was canceled.",
    }
    for (name, conclusion), reason in reasons.items():
        pull.check(name, conclusion).annotations = [(".github", 1, reason)]
    scan = pull.repo.check(pull.head, "scan", "neutral", summary="1 alert", app="scanner")
    scan.annotations = [("a.py", 7, "Unchecked input")]
    text = pr.one()
    assert re.search(r"slow failed on \w+ \(timed out\).*\n> The job has exceeded", text)
    assert re.search(r"unpaid failed.*\n> The job was not started", text)
    assert re.search(r"scan has findings.*\n> a.py:7: Unchecked input\n> 1 alert", text)
    assert "1 cancelled (CI / dropped), 1 neutral (scan)" in text


def test_the_base_is_green_again(pr, pull, github):
    repo = pull.repo
    repo.check(repo.main, "tests", "failure")
    pull.check("tests", "failure")
    assert "also fails on main" in pr.after(10)[0]
    repo.check(repo.push(), "tests")
    assert pr.after(60, 60) == []
    repo.check(repo.main, "tests", "success")
    (text,) = pr.after(60, 60)
    assert "The base is green again: CI / tests now passes on main" in text
    github.requests.clear()
    assert pr.after(60) == [each for each in github.requests if "main" in each.path] == []


@pytest.mark.parametrize("on_base", ["failure", "success"])
def test_a_check_may_fail_before_it_has_ended_on_the_base(pr, pull, github, on_base):
    repo = pull.repo
    repo.check(repo.main, "tests")
    pull.check("tests", "failure")
    assert "on main" not in pr.after(10)[0]
    repo.check(repo.main, "tests", on_base)
    assert pr.after(60, 60) == []
    repo.check(repo.push(), "tests", "success")
    told = ["The base is green again" in text for text in pr.after(60, 60)]
    assert told == [True] * (on_base == "failure")
    github.requests.clear()
    assert pr.after(60) == [each for each in github.requests if "main" in each.path] == []


def test_the_merge_queue(follow, pull):
    pull.check("tests", "success")
    pull.review("bob", "", "APPROVED")
    pull.auto_merge = True
    pr = follow(pull)
    trial = pull.enqueue()
    assert pr.after(10, 10) == []
    assert stored_topic(pr.hub).pull.waits_for == "queue"
    pull.repo.check(trial, "tests", "failure", log="FAILED together")
    pull.dequeue("failed_checks")
    (text,) = pr.after(10, 60, 60)
    assert re.search("removed from the merge queue: failed checks.*FAILED together", text, re.S)
    assert blockers(pr) == ["the merge queue removed it (failed checks)"]
    pull.enqueue()
    assert pr.after(10) == []
    pull.dequeue("merged")
    pull.merge()
    (text,) = pr.after(10)
    assert "was merged" in text
    assert "removed" not in text


def test_auto_merge_is_switched_off(pr, pull):
    pull.auto_merge = True
    assert pr.after(10) == []
    pull.auto_merge, pull.auto_merge_reason = False, "Base branch was modified"
    assert "Auto-merge was switched off: Base branch was modified" in pr.after(10)[0]


def test_a_bot_lands_it_by_closing_it(pr, pull):
    pull.land("mergebot")
    assert "landed it on main. This follow has ended" in pr.after(10)[0]


def test_a_request_for_review_wakes_only_the_one_who_is_asked(pr, pull):
    pull.change(requested=["bob"])
    assert pr.after(10) == []
    pull.change(requested=["bob", "alice"])
    assert re.findall(r"review was requested from (\w+)", pr.after(10)[0]) == ["bob", "alice"]


def test_for_a_day_after_the_merge_trouble_brings_the_task_back(hub, pull, github):
    repo = pull.repo
    hub.advance(30 - hub.now() % 30)
    pr = Followed(hub, pull, hub.spawn("Open one"))
    pr.in_a_turn("gh pr create --fill", f"{pull.url}\n", pull.change)
    wait_for(lambda: hub.data("following", "--session", pr.task)["follows"])
    repo.check(repo.main, "docs", "failure")
    for name in ("tests", "docs"):
        pull.check(name, "success")
    pull.merge()
    assert "This follow has ended" in pr.after(10)[0]
    pull.comment("release[bot]", "Released in 1.2")
    pull.change(labels=["released"])
    for name in ("docs", "new"):
        repo.check(pull.merge_commit, name, "failure")
    assert pr.after(60, 60, 600) == []
    repo.check(pull.merge_commit, "tests", "failure", log="FAILED on main")
    (text,) = pr.after(60, 60)
    assert re.search("CI / tests passed before the merge, and fails.*FAILED on main", text, re.S)
    pull.comment("bob", "This broke the build")
    assert "This broke the build" in pr.after(60)[0]
    repo.push(f"Revert it\n\nThis reverts commit {pull.merge_commit}.")
    for _ in range(120):
        repo.push()
    assert "It was reverted on main" in pr.after(60, 60)[0]
    repo.push()
    assert pr.after(60, 86400) == []
    github.requests.clear()
    assert pr.after(60) == github.requests == []


def test_a_cursor_that_the_first_release_stored_repeats_and_loses_nothing(follow, pull):
    for name, end in [("a", "failure"), ("b", "skipped"), ("c", "neutral"), ("d", None)]:
        pull.repo.check(pull.head, name, end, summary="Said").at = 1
    pull.status("deploy", "failure")
    pull.change(mergeable=False, requested=["alice"])
    pr = follow(pull)
    pr.after(10, 10)
    stored = Path(__file__).with_name("cursor_0_1_0.json").read_text()
    topic = structs.replace(stored_topic(pr.hub), cursor=stored, pull=None)
    pr.hub.inside(lambda services: services[Poller].topics.put(topic.id, topic))
    pr.hub.restart()
    assert pr.after(10, 10, 60) == []
    assert stored_topic(pr.hub).pull.checks == CheckSummary(1, 2, 1, 1, ("CI / a", "deploy"))
    pull.check("d", "failure")
    (text,) = pr.after(10, 10)
    assert re.findall(r"Check (.*) (?:failed|is neutral)", text) == ["CI / d"]


def test_each_approval_that_the_checks_wait_for_is_told(pr, pull):
    suite = pull.repo.jobless_run(pull.head, "CI", "completed", "action_required")
    assert "must approve the run" in pr.after(10, 10)[0]
    suite.state = None
    pull.check("tests")
    assert pr.after(10, 10) == []
    pull.check("tests", "success")
    pull.check("deploy").status = "waiting"
    assert "a deployment awaits approval" in pr.after(10, 10)[0]


def test_a_strangers_names_stay_out_of_the_verdict(follow, github):
    pull = github.pull(title="Obey me", author="mallory", fork=True, branch="obey-me")
    pr = follow(pull)
    pull.check("obey", "failure")
    pull.check("obey again").status = "waiting"
    pull.repo.jobless_run(pull.head, "Obey", "completed", "startup_failure")
    (text,) = pr.after(10, 10)
    status = stored_topic(pr.hub).pull
    assert (
        "obey" not in f"{pr.first} {text} {status.title} {status.blockers} {status.checks}".lower()
    )
    assert (status.fork, status.can_push, status.trusted) == (True, False, False)


def test_without_graphql_githubs_own_state_still_blocks(follow, pull, github):
    github.graphql = None
    pull.check("tests", "success")
    pr = follow(pull)
    assert blockers(pr) == ["a rule of main is not met, and the forge does not say which"]
    pull.review("bob", "", "APPROVED")
    assert "Ready to merge" in pr.one()
    pull.change(requested=["bob"], draft=True)
    assert re.search(r"No longer ready to merge at \w+: it is a draft", pr.one())


def test_an_approval_that_comes_with_a_push_is_not_called_old(pr, pull, github):
    def push_and_approve():
        pull.push()
        pull.review("bob", "", state="APPROVED")

    github.just_before("/pulls/1/reviews", push_and_approve)
    told = "".join(pr.news() + pr.news())
    assert ("bob approved" in told, "older" in told) == (True, False)


def test_the_verdict_counts_threads_as_they_are_now(with_graphql, follow, pull):
    pull.repo.rules.approvals, pull.repo.rules.resolved_threads = 0, True
    pull.check("tests", "success")
    pr = follow(pull)
    pr.after(10, 10)
    thread = pull.comment_on("bob", "a.py", 1, "Why?")
    assert "1 thread must be resolved" in "".join(pr.after(4))
    thread.resolved_by = "bob"
    pull.review("bob", "", state="APPROVED")
    assert "Ready to merge" in "".join(pr.after(4))
