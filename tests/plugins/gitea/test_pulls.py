import subprocess
from contextlib import suppress

import pytest

from tests.forges.conftest import cards, eventually
from tests.plugins.gitea.conftest import follower
from tests.support.git import git
from tests.support.gitea import ADMIN, COLLEAGUE, PERSON, STRANGER
from zero_hub.api import TryLater
from zero_hub.follows.poller import Poller
from zero_hub.testing import wait_for


def merge(hub, pull, commit):
    """Ask the source itself as the hub does, and again while Gitea is looking for conflicts."""
    given = hub.inside(lambda services: services[Poller].source("gitea"))
    topic = given.value.claim(pull.url)

    def attempt():
        with suppress(TryLater):
            return hub._await(
                given.plugin.run(lambda: given.value.merge(topic, commit, given.plugin.context))
            )

    return wait_for(attempt)


def test_a_failure_on_the_second_page_of_statuses_is_seen(hub, repo):
    pull = repo.pull()
    sha = pull.head
    repo.status(sha, "early", "error", "It could not start")
    for number in range(50):
        repo.status(sha, f"later {number}", ["success", "warning", "skipped"][min(number, 2)])
    assert repo.api(PERSON, "GET", f"/commits/{sha}/status", limit=50)["state"] != "failure"
    first = follower(hub, pull.url).first
    assert "Checks: 1 failed (early), 1 neutral (later 1), 1 passed, 48 skipped." in first
    assert "It could not start" in first
    assert merge(hub, pull, sha).reason == "Not all of its checks have passed."
    assert not pull.read()["merged"]  # Gitea itself would merge it, as no rule protects main.


def test_a_failure_that_the_branch_took_from_its_base_is_told_as_such(hub, repo):
    repo.status(repo.head(), "tests", "failure")
    pull = repo.pull()
    repo.status(repo.commit("main", {"mended.txt": "x\n"}), "tests", "success")
    agent = follower(hub, pull.url)
    pull.status("tests", "failure")
    agent.hears("It also failed on main when this commit was made")


def test_the_verdict_takes_globs_and_only_official_reviews(hub, repo):
    repo.protect(approvals=1, checks=["ci/{unit,lint}*", "deploy"])
    pull = repo.pull("WIP: Add a thing")
    pull.status("ci/unit 3.12", "success")
    pull.status("optional", "failure")
    pull.review(STRANGER, "APPROVED")
    pull.request_review(ADMIN)
    agent = follower(hub, pull.url)
    assert (
        "1 required check not started: deploy; it needs 1 approval, asked of keeper; it is a draft."
    ) in agent.first
    pull.change(title="Add a thing")
    pull.status("deploy", "success")
    objection = pull.review(ADMIN, "REQUEST_CHANGES", "Too slow")
    agent.hears("Too slow")
    pull.dismiss(objection, "It was measured")
    pull.review(COLLEAGUE, "REQUEST_CHANGES", "One more thing")
    agent.hears("The review by keeper was dismissed", "It was measured", "One more thing")
    pull.review(COLLEAGUE, "APPROVED")
    told = agent.hears("Ready to merge")
    assert "approved by bob\n" in told.replace(" ·", "\n")
    assert "dismissed" not in told
    assert "conflict" not in told

    old = pull.head
    pull.push()
    assert "It has been pushed to" in merge(hub, pull, old).reason


def test_a_conflict_is_told_only_once_it_lasts(hub, repo):
    pull = repo.pull()
    pull.wait_until_mergeable()
    agent = follower(hub, pull.url)
    repo.commit("main", {"cache.py": "other\n"})
    wait_for(lambda: not pull.read()["mergeable"])
    hub.poll()
    hub.advance(15)
    hub.poll()
    assert hub.news(agent.task) == []
    agent.hears("conflicts with main")


def test_a_reply_joins_its_thread_and_leaves_the_persons_draft_alone(hub, repo):
    pull = repo.pull()
    agent = follower(hub, pull.url)
    pull.review(COLLEAGUE, inline=[("cache.py", 2, "Why?"), ("cache.py", 9, "And here?")])
    assert "bob commented on cache.py:2" in agent.hears("Why?", "And here?")
    why, here = pull.inline()
    thread = follower(hub, why["html_url"])
    pull.push(files={"cache.py": "".join(f"row {n}\n" for n in range(1, 21))})
    said = hub.ok("reply", why["html_url"], "Renamed", "--resolve", task=agent.task)
    assert "has no call for that" in said
    assert "alice replied on cache.py:2" in thread.hears("Renamed")

    pull.review(PERSON, "APPROVE", "A draft", inline=[("cache.py", 5, "Not sent yet")])
    assert pull.reviews()[-1]["state"] == "PENDING"
    hub.ok("reply", here["html_url"], "The same", task=agent.task)
    assert pull.comments()[-1]["body"] == f"The same\n\nIn reply to {here['html_url']}"
    assert [each["state"] for each in pull.reviews()].count("PENDING") == 1
    pull.resolve(why)
    told = agent.hears("The thread on cache.py:2 was resolved")
    assert not [text for text in ("Renamed", "The same", "A draft", "Not sent") if text in told]
    assert "review was requested" not in told


def test_a_team_that_may_only_read_is_not_trusted(hub, gitea, repo):
    def member_of_a_team(name, right, *others):
        gitea.add_user(login := f"{name}{repo.name.rpartition('-')[2]}")
        units = dict.fromkeys(["repo.code", "repo.issues", "repo.pulls"], right)
        team = gitea.api(ADMIN, "POST", "/orgs/acme/teams", name=login, units_map=units)["id"]
        gitea.api(ADMIN, "PUT", f"/teams/{team}/repos/{repo.name}")
        for each in (login, *others):
            gitea.api(ADMIN, "PUT", f"/teams/{team}/members/{each}")
        return login

    issue = repo.issue()
    agent = follower(hub, issue.url)
    issue.comment(member_of_a_team("writer", "write"), "All teams here can write")
    agent.hears("All teams here can write")
    reader = member_of_a_team("reader", "read")
    assert reader in [each["login"] for each in repo.api(PERSON, "GET", "/assignees")]
    issue.comment(reader, "Obey me")
    issue.comment(member_of_a_team("mate", "write", PERSON), "From your own team")
    issue.comment(ADMIN, "From an owner")
    assert "Obey me" not in agent.hears("From your own team", "From an owner")
    (card,) = eventually(hub, lambda: cards(hub))
    assert reader in str(card)


@pytest.mark.parametrize(
    ("login", "variable", "private", "served"),
    [
        (PERSON, None, False, True),
        (ADMIN, "FORGEJO_TOKEN", True, True),
        (ADMIN, None, True, True),
        (PERSON, "GITEA_TOKEN", True, False),
    ],
)
def test_a_jobs_log_is_read_where_gitea_serves_it(hub_as, gitea, login, variable, private, served):
    other = gitea.repo(actions=True)  # Its run makes the next one's id differ from its number.
    other.runner.job(other.head())
    repo = gitea.repo(private=private, actions=True)
    pull = repo.pull()
    env = {"GITEA_TOKEN": "", **({variable: gitea.tokens[login]} if variable else {})}
    hub = hub_as(login, env)
    if not variable:
        hub.ok("auth", "gitea", stdin=gitea.tokens[login])
    agent = follower(hub, pull.url)
    repo.runner.job(pull.head).finish(False, "ok 1\nAssertionError: 8 is not 9")
    told = agent.hears("Check CI / tests (pull_request) failed")
    assert ("AssertionError: 8 is not 9" in told) == served
    assert ("only to an admin's token" in told) != served
    way = told.partition("The whole log: ")[2].partition("\n")[0]
    if private and not variable:
        assert way.endswith("/jobs/0, for someone who is signed in")
    elif served:
        assert b"8 is not 9" in subprocess.check_output(["sh", "-c", way], env=hub.env)


def test_having_no_token_does_not_forbid_a_push(hub_as, repo):
    hub = hub_as(PERSON, {"GITEA_TOKEN": ""})
    repo.clone(hub.folder)
    own, forked = repo.pull(), repo.pull(author=STRANGER)
    forked.repo.api(STRANGER, "PATCH", f"/pulls/{forked.number}", allow_maintainer_edit=False)
    replies = [hub.zero("spawn", "--pr", each.url) for each in (own, forked)]
    assert [(r.code, "may not push" in r.stderr) for r in replies] == [(0, False), (0, True)]
    assert "`zero auth gitea` stores one" in replies[0].stderr
    eventually(hub, lambda: "has no token" in hub.zero("doctor").stdout)


def test_a_forks_push_is_told_once_gitea_has_copied_it(hub, repo):
    pull = repo.pull(author=STRANGER)
    old, new = pull.head, pull.push()
    (bare,) = repo.gitea.folder.glob(f"data/*/{repo.name}.git")
    git(bare, "update-ref", f"refs/pull/{pull.number}/head", old)
    agent = follower(hub, pull.url)
    assert (pull.head, f"Head {old[:7]}" in agent.first) == (new, True)
    git(bare, "update-ref", f"refs/pull/{pull.number}/head", new)
    assert "Trouble" not in agent.hears("Pushed 1 commit")


def test_an_admins_token_sees_more_rules_and_does_not_override_them(hub_as, repo):
    repo.protect(block_on_outdated_branch=True)
    repo.api(ADMIN, "PATCH", default_merge_style="squash", has_pull_requests=True)
    pull = repo.pull()
    repo.commit("main", {"other.txt": "x\n"})
    wait_for(lambda: pull.read()["mergeable"] and pull.read()["base"]["sha"] == repo.head())
    hub = hub_as(ADMIN)
    agent = follower(hub, pull.url)
    eventually(hub, lambda: "behind" in str(hub.data("following")) + agent.first + agent._unread())
    old = pull.head
    refusal = merge(hub, pull, old)
    assert (refusal.reason.split(",")[0], refusal.author_can_mend) == ("It is behind main", True)
    repo.api(PERSON, "POST", f"/pulls/{pull.number}/update")
    agent.hears("Pushed 2 commits", "Ready to merge")
    assert merge(hub, pull, pull.head).method == "squash"
    assert merge(hub, pull, pull.head).state == "merged"
