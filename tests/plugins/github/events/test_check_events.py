import re

import pytest

pytestmark = pytest.mark.usefixtures("described")

LOG = "".join(
    f"2026-05-01T10:00:00.1234567Z {line}\r\n"
    for line in [
        "##[group]Run pip install .",
        "Installed",
        "##[group]Run pytest",
        "##[endgroup]",
        *(f"test_{n} passed" for n in range(50_000)),
        "\x1b[31mFAILED\x1b[0m test_sum - assert 1 == 2",
        "##[error]Process completed with exit code 1.",
        "Post job cleanup.",
    ]
)


def test_a_failure_has_its_name_commit_link_and_log(pr, pull, github):
    run = pull.check("tests", "failure", log=LOG)
    text = pr.one()
    assert re.search(rf"Check CI / tests failed on {pull.head[:7]} · \S+/job/{run.id}\n", text)
    assert "> FAILED test_sum - assert 1 == 2\n> Error: Process completed" in text
    assert not re.search("\x1b|2026-05|cleanup|also fails", text)
    assert len(text) < 3500
    (download,) = (r for r in github.requests if r.path.startswith("/logs/"))
    assert "authorization" not in download.headers


def test_without_a_log_it_has_the_summary(pr, pull):
    pull.repo.check(pull.head, "scan", "timed_out", summary="3 findings", app="scanner")
    pull.status("deploy", "error", "No space left")
    text = pr.one()
    assert re.search(r"Check scan failed on \w+ \(timed out\).*\n> 3 findings", text)
    assert re.search(r"Check deploy failed on \w+ \(error\) · https://ci.*\n> No space left", text)


def test_a_failure_that_another_jobs_rerun_lists_again_is_no_news(pr, pull):
    untouched = pull.check("lint", "failure")
    pull.check("tests", "failure")
    pr.one()
    untouched.id = next(pull.repo.world.ids)
    pull.check("tests", "failure")
    assert re.findall(r"(\w+) failed again", pr.one()) == ["tests"]


def test_it_says_when_the_base_fails_too(pr, pull):
    repo = pull.repo
    repo.check(repo.main, "tests", "failure")
    repo.check(repo.main, "lint", "failure", workflow="Other")
    repo.status(repo.main, "deploy", "failure")
    for name in ("tests", "lint"):
        pull.check(name, "failure")
    pull.status("deploy", "failure")
    assert re.findall(r"Check (.*) failed.*also fails on main", pr.one()) == [
        "CI / tests",
        "deploy",
    ]


def test_five_failures_over_four_minutes_are_two_wake_ups(with_graphql, pr, pull):
    for n in range(5):
        pull.check(f"job{n}")
    assert pr.after(10) == []
    woken = []
    for n in range(5):
        pull.check(f"job{n}", "failure")
        woken.append([re.findall(r"Check CI / (\w+)", text) for text in pr.after(10, 50)])
    assert woken == [[["job0"]], [], [], [], [["job1", "job2", "job3", "job4"]]]


def test_later_failures_wait_five_minutes_at_most(pr, pull):
    pull.check("slow")
    pull.check("a", "failure")
    pr.one()
    pull.check("b", "failure")
    assert pr.news() == pr.after(280) == []
    assert "CI / b failed" in pr.after(21)[0]
    pull.check("slow", "success")
    assert "2 failed (CI / a, CI / b), 1 passed" in pr.one()
    assert pr.after(600) == []


def test_all_passed_waits_for_a_job_that_starts_late(pr, pull):
    assert pr.after(10, 10) == [], "no checks at all is not a pass"
    pull.check("build", "success")
    assert pr.after(10) == []
    pull.status("deploy", "pending")
    assert pr.after(10, 10, 10) == []
    pull.status("deploy", "success")
    pull.check("docs", "skipped")
    (text,) = pr.after(10, 10, 10)
    assert text.count(f"All checks passed on {pull.head[:7]} (2, and 1 skipped)") == 1


@pytest.mark.parametrize("graphql", [False, True])
def test_all_passed_goes_with_the_next_read_that_confirms_it(request, pr, pull, github, graphql):
    if graphql:
        request.getfixturevalue("with_graphql")
    pull.check("build", "success")
    assert pr.after(10) == pr.news() == [], "a read that comes at once confirms nothing"
    pr.hub.restart()
    assert "All checks passed" in pr.after(10)[0]

    pull.push()
    assert len(pr.after(10)) == 1
    pull.check("build", "success")
    assert pr.after(10) == []
    github.fail()
    pull.check("late")
    assert pr.after(10, 20) == [], "nor does one that fails"
    github.clear_faults()
    assert pr.after(60, 600) == []


def test_reruns_are_one_line_and_the_third_is_the_last(pr, pull):
    pull.check("tests", "failure", log="FAILED it")
    assert "FAILED it" in pr.one()
    for rerun in (1, 2, 3):
        pull.check("tests", "failure", log="FAILED it")
        text = pr.one()
        assert "CI / tests failed again" in text
        assert "FAILED it" not in text
        assert ("the last" in text) == (rerun == 3)
    pull.check("tests")
    assert pr.news() == []
    pull.check("tests", "failure")
    assert pr.news() == []
    pull.check("tests", "success")
    assert "All checks passed" in pr.after(10, 20)[0]
    pull.check("tests", "failure", log="FAILED it")
    assert "FAILED it" in pr.one()


def test_a_rerun_that_fails_between_two_polls_is_seen(with_graphql, pr, pull):
    pull.check("tests", "failure")
    assert len(pr.after(10, 10, 10)) == 1
    pull.check("tests", "failure")
    assert "failed again" in pr.after(10)[0]


def test_a_rerun_that_passes_while_another_still_fails(pr, pull):
    for name in "ab":
        pull.check(name, "failure")
    pr.one()
    pull.check("a", "success")
    assert "CI / a now passes" in pr.one()


def test_failures_of_a_replaced_commit_are_gone(pr, pull):
    pr.hub.ok("pause", pr.task)
    pull.check("tests", "failure")
    pr.hub.poll()
    pull.push()
    pr.hub.poll()
    pr.hub.ok("unpause", pr.task)
    assert "failed" not in pr.one()


def test_workflows_that_share_a_job_name_and_runs_that_are_superseded(pr, pull):
    repo = pull.repo
    repo.check(pull.head, "test", "failure", workflow="Linux")
    repo.check(pull.head, "test", "success", workflow="Mac")
    repo.check(pull.head, "extra", "cancelled", workflow="Linux")
    assert "Check Linux / test failed" in pr.one()
    repo.check(pull.head, "test", "success", workflow="Linux", afresh=True)
    assert "All checks passed" in pr.after(10, 20)[0]


def test_cancelled_checks_are_neither_a_failure_nor_a_pass(pr, pull):
    pull.check("tests", "cancelled")
    (text,) = pr.after(10, 20)
    assert f"The checks have ended on {pull.head[:7]}: 1 cancelled (CI / tests)" in text


def test_more_checks_than_fit_a_page(follow, pull):
    for n in range(130):
        pull.check(f"job{n}", "success")
    pull.status("deploy", "pending")
    pr = follow(pull)
    pull.repo.runs[0].conclusion = "failure"
    pull.status("deploy", "success")
    assert "1 failed (CI / job0), 130 passed" in pr.one()


def test_a_status_that_is_only_posted_again_is_no_news(pr, pull):
    def post(state, build):
        pull.status("deploy", state)
        pull.repo.statuses[-1].url = f"https://ci.example.com/{build}"
        return pr.news()

    assert "deploy failed on" in post("failure", 1)[0]
    assert post("failure", 1) == pr.after(600) == []
    assert "failed again" in post("failure", 2)[0]
    assert post("pending", 2) == []
    assert "failed again" in post("failure", 2)[0]


def test_a_base_that_was_mended_while_the_checks_ran_is_still_named(pr, pull):
    repo = pull.repo
    repo.check(repo.main, "tests", "failure")
    pull.check("tests")
    assert pr.after(600) == []
    repo.check(repo.push("Mend the tests"), "tests", "success")
    pull.check("tests", "failure")
    text = "".join(pr.after(10, 70))
    assert "It also failed on main when this commit was made" in text
    assert "The base is green again: CI / tests now passes on main" in text
