"""The real Claude Code follows a pull request on a GitHub that we did not write."""

import re

import pytest
from github import Auth, Github

from tests.support import tools
from tests.support.emulator import emulated
from tests.support.steps import Shell

SEED = {
    "tokens": {
        f"token-of-{name}": {"login": name, "scopes": ["repo", "user"]} for name in ("alice", "bob")
    },
    "github": {
        "users": [{"login": "alice"}, {"login": "bob"}],
        "repos": [{"owner": "alice", "name": "app", "auto_init": True}],
    },
}
REVIEW = "Please handle the empty list."


@pytest.fixture(scope="module")
def emulator(tmp_path_factory):
    with emulated("github", SEED, tmp_path_factory.mktemp("emulator")) as url:
        yield url


def repository(url, login):
    auth = Auth.Token(f"token-of-{login}")
    waits = {"seconds_between_requests": None, "seconds_between_writes": None}
    return Github(auth=auth, base_url=url, **waits).get_repo("alice/app")


def open_pull(hub, emulator, branch, poll=0.3):
    """Open a pull request as alice, and give the hub her token."""
    hub.env["GH_TOKEN"] = "token-of-alice"
    hub.configure(github={"poll_seconds": poll, "hosts": {"github.com": {"api_url": emulator}}})
    repo = repository(emulator, "alice")
    repo.add_to_collaborators("bob", "push")
    repo.create_git_ref(f"refs/heads/{branch}", repo.get_branch("main").commit.sha)
    repo.create_file(f"{branch}.py", "Add it", "print(1)\n", branch=branch)
    return repo.create_pull("main", branch, title="Add it")


@pytest.mark.parametrize("crash", [False, True], ids=["running", "killed"])
def test_a_review_wakes_claude_code_once(daemon, model, emulator, crash):
    number = open_pull(daemon, emulator, f"topic-{crash}").number
    model.install(daemon, "claude")
    model.script(Shell(f"zero follow https://github.com/alice/app/pull/{number}"))
    task = daemon.ok("spawn", "Look after the pull request")
    assert f"Following github.com/alice/app#{number}" in model.request(2).new
    daemon.ok("wait", task)

    if crash:
        daemon.kill()
    pull = repository(emulator, "bob").get_pull(number)
    pull.create_review(body=REVIEW, event="REQUEST_CHANGES")
    if crash:
        daemon.ok("hub", "start")
    woken = model.request(3)
    assert woken.text.count(REVIEW) == woken.new.count(REVIEW) == 1
    assert "bob requested changes" in woken.new
    assert "Look after the pull request" in woken.text, "it is the same conversation"

    daemon.ok("wait", task)
    pull.create_issue_comment("And a later word.")
    later = model.request(4)
    assert "And a later word." in later.new
    assert later.text.count(REVIEW) == 1


def test_claude_codes_own_comment_does_not_wake_it(daemon, model, emulator):
    tools.program("curl")
    pull = open_pull(daemon, emulator, "own")
    model.install(daemon, "claude", allow=["Bash(curl *)"])
    url = f"{emulator}/repos/alice/app/issues/{pull.number}/comments"
    sent = "-H 'authorization: Bearer token-of-alice' "
    sent += """-H content-type:application/json -d '{"body": "By the agent"}'"""
    model.script(Shell(f"curl -s {url} {sent}"))
    daemon.ok("wait", daemon.ok("spawn", "Comment", "--follow", f"alice/app#{pull.number}"))
    assert [comment.body for comment in pull.get_issue_comments()] == ["By the agent"]
    pull.create_issue_comment("By the person")
    assert re.findall(r"By the \w+", model.request(3).new) == ["By the person"]


def test_the_other_changes_as_the_emulator_tells_them(start_hub, emulator):
    hub = start_hub(env={"GH_TOKEN": "token-of-alice"})
    pull = open_pull(hub, emulator, "others", poll=86400)
    repo = repository(emulator, "alice")
    issue = repo.create_issue("A fault")
    task = hub.spawn(
        "Look", "--follow", f"alice/app#{pull.number}", "--follow", f"alice/app#{issue.number}"
    )
    inline = {"path": "others.py", "position": 1, "body": "Inline"}
    repository(emulator, "bob").get_pull(pull.number).create_review(
        event="APPROVE", comments=[inline]
    )
    repo.create_check_run(
        "lint",
        pull.head.sha,
        status="completed",
        conclusion="failure",
        output={"title": "E501", "summary": "Long"},
    )
    issue.edit(state="closed")
    text = "".join(hub.news(task))
    for words in (
        "bob approved",
        "others.py",
        "Inline",
        "Check lint failed",
        "E501",
        "issue was closed",
    ):
        assert words in text
    hub.ok("reply", re.search(r"e_\d+(?=\]\n> bob approved)", text)[0], "Thanks", task=task)
    assert [comment.body for comment in pull.get_issue_comments()] == ["Thanks"]
    pull.merge()
    (text,) = hub.news(task)
    assert "was merged" in text
    assert "Thanks" not in text
