"""The real Claude Code follows a pull request on a GitHub that we did not write."""

import json
import socket
import subprocess

import pytest
from github import Auth, Github

from tests.support import tools
from tests.support.steps import Shell
from zero_hub.testing import wait_for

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
    home = tmp_path_factory.mktemp("emulator")
    (home / "seed.json").write_text(json.dumps(SEED))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    argv = [tools.program("node"), tools.package("emulate") / "dist" / "index.js", "start"]
    argv += ["--host", "127.0.0.1", "--port", str(port), "--base-url", url]
    argv += ["--service", "github", "--seed", "seed.json"]

    def is_up():
        assert process.poll() is None
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen(
        argv, cwd=home, env={"HOME": str(home)}, stdout=subprocess.DEVNULL
    ) as process:
        try:
            wait_for(is_up, 90)
            yield url
        finally:
            process.kill()


def repository(url, login):
    auth = Auth.Token(f"token-of-{login}")
    waits = {"seconds_between_requests": None, "seconds_between_writes": None}
    return Github(auth=auth, base_url=url, **waits).get_repo("alice/app")


@pytest.mark.parametrize("crash", [False, True], ids=["running", "killed"])
def test_a_review_wakes_claude_code_once(daemon, model, emulator, crash):
    repo, branch = repository(emulator, "alice"), f"topic-{crash}"
    repo.add_to_collaborators("bob", "push")
    repo.create_git_ref(f"refs/heads/{branch}", repo.get_branch("main").commit.sha)
    repo.create_file(f"{branch}.py", "Add it", "print(1)\n", branch=branch)
    number = repo.create_pull("main", branch, title="Add it").number

    daemon.env["GH_TOKEN"] = "token-of-alice"
    daemon.configure(github={"poll_seconds": 0.3, "hosts": {"github.com": {"api_url": emulator}}})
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
