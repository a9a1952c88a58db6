"""A task follows by itself the pull request that it opens, and none that it only comes across."""

import json
import time

import pytest

from tests.support.git import git
from tests.support.github_standin.gh import real_gh
from zero_hub.api import ToolCall
from zero_hub.testing import wait_for
from zero_hub.turns.auto_follow import OwnTopicFinder

API = "https://api.github.com/repos/acme/app/pulls"


@pytest.fixture
def hub(start_hub, github):
    """Its clock runs, as git's does."""
    hub = start_hub(env=github.env, github=github.settings)
    github.now = hub.now
    return hub


def call(hub, name, command, effect, *spawn):
    """Start a task that makes one call. `effect` gives what that prints."""

    def work(turn):
        hub.agent.script = idle
        turn.host.report(ToolCall("1", name, command))
        turn.host.report(ToolCall("1", name, command, effect()))
        return "ok"

    idle, hub.agent.script = hub.agent.script, work
    task = hub.ok("spawn", "Work", *spawn)
    hub.agent.turn(task, 1)
    hub.ok("wait", task)
    return task


def settled(hub):
    wait_for(lambda: not hub.inside(lambda services: services[OwnTopicFinder].searches))
    return [(row["topic"], row["own"]) for row in hub.data("following")["follows"]]


@pytest.mark.parametrize(
    ("name", "command", "printed"),
    [
        ("Bash", "git push -u origin x && gh pr create --fill", "Creating\n\n{}\n"),
        ("Bash", f"curl -s {API} -d @pull.json", '{{"html_url": "{}", "state": "open"}}'),
        ("mcp__github__create_pull_request", json.dumps({"title": "T"}), '{{"url":"{}"}}'),
        ("Bash", "./scripts/ship", "Tests passed\n{}"),
    ],
    ids=["gh", "curl", "mcp", "script"],
)
def test_an_opened_pull_request_is_followed_from_its_creation(hub, github, name, command, printed):
    def open_it():
        pull = github.pull()
        pull.comment("bob", "Quick off the mark.")
        pull.check("lint", "failure", log="E501 too long")
        return printed.format(pull.url)

    task = call(hub, name, command, open_it)
    assert settled(hub) == [("github.com/acme/app#1", True)]
    hub.news(task)
    told = "\n".join(turn.text for turn in hub.agent.turns(task))
    assert (told.count("Quick off the mark."), told.count("E501 too long")) == (1, 1)
    assert "You now follow this" in told


@pytest.mark.parametrize(
    ("command", "printed", "age"),
    [
        ("gh pr view --json url --jq .url", "{}", 0),
        (f"curl -s {API}", '[{{"html_url": "{}"}}]', 0),
        ("./notes", "It is like {} in a way", 0),
        ("./notes", "{}", 60),
        ("gh pr create --fill", "a pull request for that branch already exists:\n{}", 60),
    ],
)
def test_a_mention_is_not_followed(hub, github, command, printed, age):
    pull = github.pull()
    pull.created -= age
    call(hub, "Bash", command, lambda: printed.format(pull.url))
    assert settled(hub) == []


def test_an_exec_answer_with_the_link_alone_on_a_line(hub, github):
    pull = github.pull()
    other = github.pull()
    command = ["/bin/sh", "-c", f"echo 'See {other.url} too.'; echo {pull.url}"]
    hub.configure(providers={"script": {"type": "exec", "command": command}})
    pull.created = other.created = hub.now() + 1
    task = hub.ok("spawn", "Work", "--provider=script")
    hub.ok("wait", task)
    assert settled(hub) == [("github.com/acme/app#1", True)]


@pytest.fixture
def push(hub, tmp_path):
    folder, remote = hub.folder, tmp_path / "remote.git"
    git(tmp_path, "init", "--bare", str(remote))
    git(folder, "init", "-b", "work")
    git(folder, "remote", "add", "origin", "https://github.com/acme/app.git")
    git(folder, "remote", "set-url", "--push", "origin", str(remote))
    git(folder, "commit", "--allow-empty", "-m", "Work")
    return lambda: git(folder, "push", "-q", "origin", "HEAD:fix") or ""


def test_a_pull_request_that_someone_opens_for_a_pushed_branch(hub, github, push):
    github.pull(branch="another")
    task = call(hub, "Bash", "git push -q origin HEAD:fix", push)
    hub.restart()
    github.pull(branch="fix").comment("bob", "I opened this for you.")
    wait_for(lambda: hub.advance(15) or hub.data("following")["follows"])
    assert settled(hub) == [("github.com/acme/app#2", True)]
    assert "I opened this for you." in hub.agent.turn(task, 2).text


def test_a_push_to_an_older_pull_request_does_not_make_it_the_tasks_own(hub, github, push):
    github.pull(branch="fix").created = time.time() - 60
    call(hub, "Bash", "git push -q origin HEAD:fix", push)
    assert settled(hub) == []


@pytest.mark.slow
def test_with_the_real_gh_until_after_the_merge(hub, github, push):
    argv = ("pr", "create", "--head", "work", "--title", "Fix it", "--body", "Why")
    with real_gh(github) as gh:
        task = call(hub, "Bash", f"gh {' '.join(argv)}", lambda: gh(hub.folder, *argv).stdout)
    assert settled(hub) == [("github.com/acme/app#1", True)]
    (pull,) = github.repo().pulls
    pull.merge()
    assert "erged" in "".join(hub.news(task))
    assert settled(hub) == []
    hub.ok("archive", task)
    turns = len(hub.agent.turns(task))
    pull.comment("bob", "This broke the nightly build.")
    hub.poll()
    assert "This broke the nightly build." in hub.agent.turn(task, turns + 1).text


def test_one_that_was_merged_before_it_was_found_is_still_told(hub, github):
    def open_and_merge():
        pull = github.pull()
        pull.merge()
        return pull.url

    task = call(hub, "Bash", "gh pr create --fill", open_and_merge)
    assert "erged" in hub.agent.turn(task, 2).text.partition("[e_")[2]
    assert settled(hub) == []
