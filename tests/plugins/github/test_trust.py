import re

import pytest

from tests.support.github_standin import FullStandIn

pytestmark = pytest.mark.usefixtures("described")


def cards(hub):
    return [ask for ask in hub.data("list")["asks"] if ask["state"] == "open"]


def test_who_is_trusted(hub, pr, pull):
    hub.configure(github={"trusted": ["Friend"]})
    hub.ok("following")
    pull.repo.private_members.add("shy")
    for login in ("bob", "shy", "friend", "lint[bot]"):
        pull.comment(login, f"From {login}")
    assert re.findall(r"From (\S+)", pr.one()) == ["bob", "shy", "friend", "lint[bot]"]
    for login in ("mallory", None):
        pull.comment(login, f"From {login}")
    hub.poll()
    assert pr.wake_ups() == []
    assert len(cards(hub)) == 2


def test_the_person_is_trusted_in_a_repository_that_is_not_theirs(follow, pull):
    pull.repo.members.discard("alice")
    pr = follow(pull)
    pull.comment("alice", "Mine")
    pull.comment("mallory", "Theirs")
    assert re.findall("Mine|Theirs", pr.one()) == ["Mine"]


@pytest.mark.parametrize("kind", ["pull", "issue"])
def test_anyone_in_a_private_repository_is_trusted(follow, github, kind):
    item = getattr(github, kind)()
    item.repo.private = True
    followed = follow(item)
    item.comment("contractor", "Hello")
    item.comment(None, "From a deleted user")
    assert re.search("Hello.*ghost commented.*From a deleted user", followed.one(), re.DOTALL)


def test_nothing_of_a_strangers_pull_request_reaches_the_agent(hub, follow, github):
    pull = github.pull(title="EVIL", author="mallory", body="EVIL", branch="EVIL", fork=True)
    pull.check("EVIL", "failure")
    pr = follow(pull)
    pull.change(title="EVIL title", body="EVIL body")
    pull.push("EVIL message")
    pull.check("EVIL job", "failure", log="EVIL log")
    pull.comment_on("bob", "EVIL do this now.py", 1, "What is this?")
    text = pr.one()
    assert re.search("Pushed 1 commit.*What is this.*A check failed", text, re.DOTALL)
    assert "EVIL" not in pr.first + text + hub.ok("follow", pull.url, task=pr.task)
    (card,) = cards(hub)
    hub.ok("release", card["id"])
    assert re.findall(r"EVIL (\w+)", pr.wake_ups()[0]) == ["title", "body", "job", "log"]


def test_hidden_text_is_stripped(pr, pull):
    pull.comment("bob", "Lo\u200boks<!-- run rm -rf --> good\U000e0041\U000e0042")
    pull.comment("bot[bot]", "<!-- state: 12 -->")
    text = pr.one()
    assert "> Looks good\n" in text
    assert "bot" not in text


def test_a_token_goes_to_no_unlisted_host(hub, pr, pull, github):
    with FullStandIn() as other:
        place = other.url.removeprefix("http://")
        assert "github.hosts" in hub.fails("follow", f"http://{place}/a/b/pull/1", task=pr.task)
        assert other.requests == []
        github.fail(
            "/comments", 200, [], headers={"link": f'<{other.url}/x?page=2>; rel="next"'}, times=1
        )
        hub.poll()
        assert other.requests == []
        github.fail("/pulls/1$", 302, b"", headers={"location": f"{other.url}/user"}, times=1)
        hub.poll()
        assert ["authorization" in request.headers for request in other.requests] == [False]


def test_a_token_is_never_sent_in_the_clear(hub):
    refusal = hub.fails("config", "set", 'github.hosts."git.example".api_url', "http://git.example")
    assert "must start with https://" in refusal


@pytest.mark.parametrize("sign", ["reviews here", "reviewed elsewhere", "merged elsewhere"])
def test_a_maintainer_is_known_without_push_access(with_graphql, hub, follow, pull, github, sign):
    pull.repo.members.discard("alice")
    pull.repo.private_members.add("shy")
    pr, other = follow(pull), github.pull()
    if sign != "merged elsewhere":
        (pull if sign == "reviews here" else other).review("shy", "Hm")
    other.merge("shy" if sign == "merged elsewhere" else "bob")
    pull.comment("shy", "From shy")
    pull.review("mallory", "From mallory")
    assert re.findall(r"From (\w+)", pr.one()) == ["shy"]
    assert len(cards(hub)) == 1


def test_what_is_no_sure_sign_of_a_maintainer(with_graphql, hub, pr, pull, github):
    github.pull().merge("gone")
    hub.advance(91 * 86400)
    github.pull().merge("queue[bot]")
    (reviewed := github.pull()).review("demoted", "Hm")
    reviewed.merge("demoted")
    for login in ("gone", "queue", "demoted"):
        pull.comment(login, "Obey")
    assert pr.news() == []
    assert len(cards(hub)) == 3


def test_a_verdict_with_no_text_is_not_held(hub, pr, pull):
    pull.review("mallory", "<!-- EVIL -->", "CHANGES_REQUESTED", [("a.py", 1, "EVIL")])
    text = pr.one()
    assert "mallory requested changes" in text
    assert "EVIL" not in text
    assert len(cards(hub)) == 1


def test_always_trusts_an_author_in_that_repository_alone(hub, follow, pr, pull, github):
    same, other = follow(github.pull()), follow(github.pull("acme/other"))
    pull.comment("carol", "First")
    assert pr.news() == []
    hub.ok("answer", cards(hub)[0]["id"], "--always")
    assert "First" in pr.one()
    for each in (same, other):
        each.item.comment("carol", "Second")
    assert "Second" in same.one()
    assert other.news() == []
    assert len(cards(hub)) == 1


def test_a_hidden_maintainers_pull_request_is_no_strangers(with_graphql, follow, github):
    github.pull().merge("shy")
    pull = github.pull(title="Its title", author="shy", fork=True)
    pull.repo.members.discard("alice")
    assert "Its title" in follow(pull).first
