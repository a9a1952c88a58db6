import re

import pytest

from tests.support.github import tick
from zero_github.client.rate_limits import Quota, RateLimits, Urgency, poll_interval


def rest(github):
    return [request for request in github.requests if request.path != "/graphql"]


def test_a_quiet_pull_request_costs_no_rest_request_with_graphql(with_graphql, pr, pull, github):
    pr.after(10, 10)
    github.requests.clear()
    assert pr.after(*[10] * 5) == rest(github) == []
    assert [request.cost for request in github.requests] == [1] * 6
    pull.comment("bob", "Hello")
    assert "Hello" in pr.after(10)[0]
    shown = pr.hub.ok("following")
    assert re.search(
        r"read \w+ ago; next in \w+; quota left: [\d,]+ of 5,000 REST, .* GraphQL", shown
    )


def test_failures_share_what_was_read_of_the_base_until_it_changes(pr, pull, github):
    def fail(name):
        github.requests.clear()
        pull.status(name, "failure")
        return "".join(pr.after(10, 600)), sum(r.cost for r in rest(github) if of_base(r.path))

    def of_base(path):
        return any(part in path for part in ("/main/", "sha=main", pull.repo.main))

    assert fail("one")[1] > 0
    assert fail("two")[1] == 0
    pull.repo.check(pull.repo.main, "tests", "failure")
    pull.check("tests", "failure")
    assert "It also fails on main" in "".join(pr.after(10, 600))


def test_without_graphql_it_costs_only_free_answers(pr, github):
    github.requests.clear()
    pr.after(10, 10)
    assert {request.status for request in rest(github)} == {304}
    assert "REST only" in pr.row["detail"]


def test_rest_that_lags_behind_graphql_loses_nothing(with_graphql, pr, pull, github):
    pr.after(10, 10)
    pull.comment("bob", "Late")
    github.fail("/issues/1/comments", 304, b"", times=1)
    assert pr.after(10) == []
    assert "Late" in pr.after(10)[0]


def test_a_silent_edit_arrives_within_fifteen_minutes(with_graphql, follow, pull):
    inline = pull.comment_on("bob", "a.py", 1, "Before")
    pr = follow(pull)
    pr.after(10, 10)
    pull.edit(inline, "After")
    assert "After" in pr.after(400, 400)[0]


@pytest.mark.slow
def test_sixty_quiet_pull_requests_for_an_hour_then_a_rate_limit(with_graphql, hub, follow, github):
    pulls = [github.pull() for _ in range(60)]
    pr = follow(pulls[0])
    hub.ok("follow", *(pull.url for pull in pulls), task=pr.task)
    github.requests.clear()
    assert pr.after(10, 3590) == []
    # They began without ETags, so the first sweep of each is charged.
    assert sum(request.cost for request in rest(github)) <= 60 * 6
    assert max(row["nextRead"] for row in hub.data("following")["follows"]) <= hub.now() + 30

    reset = int(github.spend("core", 0)["x-ratelimit-reset"])
    pr.after(reset - hub.now() + 5)
    github.spend("core", 5000)
    pulls[0].comment("bob", "Kept")
    assert pr.after(30) == []
    assert "rate limit" in pr.row["trouble"]
    github.requests.clear()
    assert pr.after(60, 60) == rest(github) == []
    assert "Kept" in "".join(pr.after(3600))


@pytest.mark.parametrize(
    ("status", "headers", "wait"),
    [(403, {"retry-after": "90"}, 90), (403, {}, 60)],
)
def test_a_secondary_limit_pauses_every_request(
    with_graphql, pr, pull, github, status, headers, wait
):
    pull.comment("bob", "Kept")
    said = {"message": "You have exceeded a secondary rate limit"}
    github.fail("/pulls/1$", status, said, headers=headers, times=1)
    pr.after(10)
    github.requests.clear()
    assert "rate limit" in pr.hub.fails("follow", github.pull().url, task=pr.task)
    assert pr.news() == pr.after(wait - 20) == github.requests == []
    assert "Kept" in pr.after(30)[0]


def test_it_slows_down_and_then_stops_to_leave_quota_to_the_agents(pr, pull, github):
    github.spend("core", 4100)
    pr.news()
    assert "slowed" in pr.row["detail"]
    pr.after(60 - pr.hub.now() % 60)
    assert pr.row["nextRead"] - pr.hub.now() > 30
    github.spend("core", 700)
    pr.after(60, 60)
    assert "nearly used up" in pr.row["trouble"]
    assert github.used["core"] < 4850


def test_a_low_graphql_quota_is_left_alone(with_graphql, pr, pull, github):
    github.spend("graphql", 4100)
    pr.after(10)
    github.requests.clear()
    pull.comment("bob", "Heard")
    assert "Heard" in pr.after(10)[0]
    assert rest(github) == github.requests


def test_with_no_token_an_hour_fits_in_sixty_requests(start_hub, github, tmp_path):
    hub = start_hub(env={"PATH": str(tmp_path)}, github=github.settings)
    hub.configure(providers={"recorder": {"command": ["/bin/sh"]}})
    github.now, pull = hub.now, github.pull()
    task = hub.spawn("Look", "--follow", pull.url)
    for minute in range(58):
        if minute % 20 == 0:
            pull.comment("bob", f"Minute {minute}.")
        tick(hub, 60)
    hub.ok("wait", task)
    assert len(re.findall(r"Minute \d+", "".join(turn.text for turn in hub.agent.turns(task)))) == 3
    assert github.used["anonymous"] < 60
    assert "no token" in hub.ok("following")


def test_pace():
    plenty = Quota(5000, 5000, 100)

    def wait(topics, *, quiet=True, probed=True):
        return poll_interval(10, topics, plenty, 0, quiet=quiet, probed=probed, token=True)

    assert (wait(25), wait(26), wait(200, quiet=False)) == (10, 30, 10)
    for topics in (1, 25, 200, 1000):
        assert topics * 3 * 60 / wait(topics, quiet=False, probed=False) <= 500


def test_requests_stay_under_the_limit_for_a_minute():
    quota = RateLimits()
    for _ in range(800):
        quota.sent(0)
    assert [quota.has_room(urgency, 59, 10) for urgency in Urgency] == [False, False, True]
    assert quota.has_room(Urgency.SWEEP, 60, 10)
