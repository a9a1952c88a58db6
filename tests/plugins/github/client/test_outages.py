import re

import pytest

from tests.support.clocks import stop_the_clock
from zero_github.client.rate_limits import BatchSize
from zero_github.standin.server import TOKEN
from zero_hub.api.forges import client

BAD = {"message": "Bad credentials"}


@pytest.fixture
def hub(start_hub, github):
    """Its token is a stored one, so that it can be replaced."""
    hub = stop_the_clock(start_hub(github=github.settings))
    github.now = hub.now
    hub.ok("auth", "github", stdin=f"{TOKEN}\n")
    return hub


@pytest.mark.parametrize("anonymous_used", [0, 58, 60])
def test_an_expired_token_is_named_and_a_new_one_is_used_at_once(pr, pull, github, anonymous_used):
    github.spend("anonymous", anonymous_used)
    github.tokens = {"the-new-token": "alice"}
    pull.comment("bob", "Kept")
    (text,) = pr.after(10, 30, 60, 60)
    assert re.search("refused the token.*expired or was revoked.*zero auth github", text)
    assert "rate limit" not in text + pr.row["trouble"]
    pr.hub.ok("auth", "github", stdin="the-new-token\n")
    assert "Kept" in "".join(pr.after(0))


def test_a_new_token_does_not_wait_out_the_old_ones_limit(pr, pull, github):
    github.fail("", 429, {}, headers={"retry-after": "3000"}, times=1)
    pull.comment("bob", "Kept")
    assert pr.after(10) == []
    github.tokens["the-new-token"] = "bob"
    pr.hub.ok("auth", "github", stdin="the-new-token\n")
    assert "Kept" in "".join(pr.after(0))


def test_a_dead_token_is_sent_once_a_round_however_many_topics_there_are(pr, github):
    pr.hub.ok("follow", *(github.pull().url for _ in range(20)), task=pr.task)
    github.tokens.clear()
    pr.after(10, 60)
    github.requests.clear()
    pr.after(60)
    assert 1 <= len(github.requests) <= 6, "at most those that were in flight together"


def test_one_spurious_401_fails_no_follow_and_delays_nothing(follow, pull, github):
    github.fail("", 401, BAD, times=1)
    pr = follow(pull)
    github.fail("", 401, BAD, times=1)
    pull.comment("bob", "Heard")
    (text,) = pr.after(10)
    assert "Heard" in text
    assert "401" not in text


@pytest.mark.parametrize("path", ["", "/reviews"])
def test_a_flapping_401_wakes_nobody(pr, github, path):
    for _ in range(5):
        github.fail(path, 401, BAD)
        assert pr.after(10) == pr.news() == []
        assert "refused the token" in pr.row["trouble"]
        github.clear_faults()
        assert pr.after(30) == []
        assert pr.row["trouble"] == ""


def test_an_answer_that_drips_is_given_up_and_shown(pr, pull, github, monkeypatch):
    github.drip("/pulls/1$")
    pull.comment("bob", "Kept")
    with monkeypatch.context() as patch:
        patch.setattr(client, "ANSWER_SECONDS", 0.5)
        pr.news()
    assert "did not finish an answer in 0.5 seconds" in pr.row["trouble"]
    github.clear_faults()
    assert "Kept" in pr.one()


@pytest.mark.parametrize("status", [429, 503])
@pytest.mark.parametrize("asked", ["31536000", "Fri, 01 Jan 2100 00:00:00 GMT", "9" * 400])
def test_no_retry_after_is_obeyed_for_more_than_an_hour(pr, pull, github, status, asked):
    github.fail("", status, {}, headers={"retry-after": asked}, times=1)
    assert pr.news() == []
    assert pr.row["nextRead"] - pr.hub.now() == pytest.approx(3600, abs=1)
    assert re.search("goes on in 1h|HTTP 503", pr.row["trouble"])
    pull.comment("bob", "Kept")
    assert "Kept" in "".join(pr.after(3601))


def test_a_batch_that_times_out_is_halved_until_it_works(with_graphql, pr, github):
    pr.hub.ok("follow", *(github.pull().url for _ in range(23)), task=pr.task)
    github.most_nodes = 8
    github.requests.clear()
    assert pr.after(10, 60, 60, 60) == []
    probes = [r for r in github.requests if r.sent and "query Probe" in r.sent["query"]]
    assert [len(r.sent["variables"]["ids"]) for r in probes if r.status == 502] == [24, 12]
    assert probes[-1].status == 200
    assert "a query timed out" in pr.row["detail"]


def test_a_batch_that_was_cut_grows_again():
    size = BatchSize(40)
    size.timed_out(20, now=1000)
    assert [size.at(now) for now in (1000, 1599, 1600, 2200, 1e9)] == [10, 10, 20, 40, 40]


def test_saml_is_told_once_with_its_link(pr, pull, github):
    github.needs_sso.add(TOKEN)
    (text,) = pr.after(10, 60, 60)
    assert re.search(r"SAML.*https://github.com/orgs/acme/sso\?authorization_request=\d+", text)
    github.needs_sso.clear()
    pull.comment("bob", "Kept")
    assert "Kept" in "".join(pr.after(60))
