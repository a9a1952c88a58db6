from functools import partial

import pytest

from tests.support import git as repositories
from tests.support import tools


@pytest.fixture
def hub(start_hub, github, tmp_path):
    """The real `ssh` answers, from a config of the test's own."""
    (config := tmp_path / "ssh_config").write_text(
        "Host Work_GitHub\n  HostName ssh.github.com\nHost other\n  HostName git.example\n"
    )
    (ssh := tmp_path / "bin" / "ssh").parent.mkdir()
    ssh.write_text(f'#!/bin/sh\nexec {tools.program("ssh")} -F {config} "$@"\n')
    ssh.chmod(0o755)
    env = {**github.env, "PATH": f"{ssh.parent}:{tools.SEARCHED}"}
    return start_hub(env=env, github=github.settings)


@pytest.fixture
def git(hub):
    repositories.repository(hub.folder)
    return partial(repositories.git, hub.folder)


@pytest.fixture
def pushable(git, tmp_path):
    """`origin` is written as GitHub's, and rewritten to a folder."""
    git("init", "--bare", tmp_path / "mirror")
    git("remote", "add", "origin", "https://github.com/acme/app")
    git("config", f"url.{tmp_path / 'mirror'}.insteadOf", "https://github.com/acme/app")
    git("push", "origin", "trunk")


def followed(hub):
    return hub.data("follow", task=hub.spawn())["topics"][0]["topic"]


@pytest.mark.parametrize(
    ("remote", "short", "full"),
    [
        ("git@Work_GitHub:acme/app.git", "", ""),
        ("Work_GitHub:acme/app", "", ""),
        ("ssh://git@Work_GitHub:443/acme/app.git", "", ""),
        ("gh:acme/app", "gh:", "https://github.com/"),
        ("work:app", "work:", "git@Work_GitHub:acme/"),
        ("https://github.com/acme/app", "https://github.com/", "https://mirror.example/github/"),
    ],
)
def test_a_remote_is_matched_as_written_and_as_rewritten(hub, github, git, remote, short, full):
    git("remote", "add", "origin", remote)
    if short:
        git("config", f"url.{full}.insteadOf", short)
    github.pull(branch="trunk")
    assert followed(hub) == "github.com/acme/app#1"


def test_a_search_does_not_go_to_github_for_a_repository_that_is_elsewhere(hub, git):
    git("remote", "add", "origin", "https://git.example/Acme/app.git")
    said = hub.fails("rule", "add", "fix", "Fix this", "--on", "acme/app label:agent")
    assert "`git.example/acme/app label:agent`" in said
    git("remote", "set-url", "origin", "git@Work_GitHub:acme/app.git")
    assert "Put the host" not in hub.zero("follow", "acme/app@main", task=hub.spawn()).stderr


def test_an_alias_of_another_host_is_not_github(hub, git):
    git("remote", "add", "origin", "git@other:acme/app.git")
    assert "is on other, which the settings do not list" in hub.fails("follow", task=hub.spawn())


@pytest.mark.parametrize("options", [(), ("--set-upstream",)])
def test_a_branch_pushed_under_another_name(hub, github, git, pushable, options):
    git("switch", "-c", "local")
    repositories.commit(hub.folder, "pushed")
    git("push", *options, "origin", "HEAD:alice/fix")
    repositories.commit(hub.folder, "not-yet-pushed")
    github.pull(branch="local", state="closed")
    github.pull(branch="alice/fix")
    assert followed(hub) == "github.com/acme/app#2"


def test_a_branch_that_pushes_to_the_one_it_tracks(hub, github, git, pushable):
    git("push", "origin", "trunk:theirs")
    git("switch", "-c", "local", "origin/theirs")
    git("config", "push.default", "upstream")
    github.pull(branch="theirs")
    assert followed(hub) == "github.com/acme/app#1"


def test_the_pull_request_of_the_branch_below_is_not_taken(hub, github, git, pushable):
    git("switch", "-c", "below")
    repositories.commit(hub.folder, "first")
    git("push", "origin", "below")
    git("switch", "-c", "above", "origin/trunk")
    git("merge", "below")
    github.pull(branch="below")
    github.pull(branch="trunk")
    assert "above has no pull request" in hub.fails("follow", task=hub.spawn())
