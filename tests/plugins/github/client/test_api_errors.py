import re

import pytest

from zero_github.standin.server import TOKEN

FORBIDDEN = {"message": "Resource not accessible by personal access token"}


@pytest.mark.parametrize(
    ("fault", "named"),
    [
        ((404, {}), "does not exist, or cannot be seen.*Check the link"),
        ((401, {}), "refused the token.*zero auth github"),
        ((403, {"message": "Protected by SAML enforcement"}), "SAML enforcement.*permissions"),
        ((503,), r"is failing \(HTTP 503\)"),
        ((200, b"<html>Sign in</html>"), r"other than JSON \(text/html\).*proxy"),
        ((200, {"surprise": 1}), "wrong shape"),
    ],
)
def test_a_follow_that_cannot_start_says_why(hub, pull, github, fault, named):
    github.fail("", *fault)
    message = hub.fails("spawn", "Look", "--follow", pull.url)
    assert re.search(named, message), message
    assert TOKEN not in message
    assert hub.data("following")["follows"] == hub.data("tasks")["tasks"] == []


def test_each_cause_is_told_once_and_nothing_is_lost(with_graphql, pr, pull, github):
    del github.tokens[TOKEN]
    pull.comment("bob", "During the first")
    (text,) = pr.after(10, 60, 60)
    assert "refused the token" in text
    assert "401" in pr.row["trouble"]
    github.tokens[TOKEN] = "alice"
    pull.repo.private, pull.repo.members = True, {"bob"}
    pull.comment("bob", "During the second")
    (text,) = pr.after(60, 60, 60)
    assert "cannot be seen" in text
    assert "404" in pr.row["trouble"]
    pull.repo.members.add("alice")
    text = "".join(pr.after(60, 60))
    assert re.findall(r"During the \w+|read again", text) == [
        "During the first",
        "During the second",
        "read again",
    ]
    assert pr.row["trouble"] == ""


def test_a_short_outage_wakes_nobody(pr, pull, github):
    github.fail()
    assert pr.after(10, 60) == []
    assert "502" in pr.row["trouble"]
    github.faults.clear()
    assert pr.after(60) == []


def test_a_failing_part_starves_no_other_and_skips_nothing(pr, pull, github):
    github.fail("/issues/1/comments")
    pull.comment("bob", "Behind the fault")
    pull.review("bob", "In front")
    assert re.findall("Behind|In front", pr.one()) == ["In front"]
    (text,) = pr.after(*[60] * 7)
    assert "A part of it keeps failing" in text
    pull.merge()
    assert "merged" in pr.after(10)[0]
    github.faults.clear()
    assert "Behind the fault" in pr.after(10)[0]
    assert pr.hub.data("following")["follows"] == []


@pytest.mark.parametrize("graphql", [False, True])
def test_a_part_that_was_refused_is_soon_tried_again(request, pr, pull, github, graphql):
    if graphql:
        request.getfixturevalue("with_graphql")
    github.fail("/reviews", 403, FORBIDDEN, times=1)
    pull.review("bob", "Kept")
    assert "Its reviews cannot be read" in pr.after(10)[0]
    assert re.search("Kept.*read again", "".join(pr.after(10, 10, 20)), re.DOTALL)


def test_all_passed_is_not_said_of_half_the_checks(pr, pull, github):
    pull.check("tests", "success")
    pull.status("deploy", "pending")
    github.fail("/status")
    assert pr.after(10, 60) == []
    github.faults.clear()
    pull.status("deploy", "success")
    assert "All checks passed" in pr.after(60, 20)[0]


def test_a_token_that_cannot_read_checks(described, with_graphql, pr, pull, github):
    github.fail("/check-runs", 403, FORBIDDEN)
    with_graphql.add(f"PR_{pull.id}")
    (text,) = pr.after(10, 10)
    assert "may not read check runs" in text
    assert "classic token" in pr.row["trouble"]
    github.requests.clear()
    pull.comment("bob", "Still heard")
    pull.check("tests", "failure", log="FAILED it")
    assert re.search("Still heard.*Check CI failed.*FAILED it", pr.after(10)[0], re.DOTALL)
    assert 403 not in [request.status for request in github.requests]
    pull.check("tests", "success")
    assert "All checks that can be read passed" in pr.after(10, 20)[0]
    github.faults.clear()
    assert "read again" in pr.after(900)[0]


@pytest.mark.parametrize(
    "fault",
    [
        (403, FORBIDDEN),
        (502,),
        (200, b"<html>"),
        (200, {"data": None, "errors": [{"message": "Timed out"}]}),
        (200, {"data": {"nodes": [None]}, "errors": [{"message": "No", "path": ["nodes", 0]}]}),
        (200, {"data": {"nodes": [{"url": "x"}]}, "errors": [{"message": "Something broke"}]}),
    ],
)
def test_rest_carries_on_where_graphql_fails(with_graphql, pr, pull, github, fault):
    github.fail("/graphql", *fault)
    assert pr.after(10, 10, 10) == []
    pull.comment("bob", "Heard")
    assert "Heard" in pr.after(10)[0]
    assert pr.row["trouble"] == ""


def test_a_deleted_issue(follow, github):
    followed = follow(github.issue())
    followed.item.deleted = True
    assert re.search("was deleted.*zero unfollow", followed.one())
