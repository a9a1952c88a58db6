from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import git as repositories
from tests.support.github_standin import FullStandIn
from zero_github.settings import GitHubSettings
from zero_github.standin.server import TOKEN
from zero_github.targets.parse import LINKS, parse
from zero_hub.api import Batch, Source, hookimpl


@pytest.mark.parametrize(
    "typed",
    [
        "https://github.com/acme/app/pull/12",
        "http://www.GitHub.com/Acme/App/pull/12/",
        "github.com/acme/app/pull/12/files",
        "https://github.com/acme/app/pull/12/files#diff-0a1bR10",
        "https://github.com/acme/app/pull/12/checks?check_run_id=5",
        "https://github.com/acme/app/pull/12/commits/0a1b2c3",
        "https://github.com/acme/app/pull/12?notification_referrer_id=x#issuecomment-7",
        "https://github.com/acme/app/pull/12#pullrequestreview-7",
        "https://github.com/acme/app/pull/12.diff",
        "https://github.com/acme/app/issues/12#issue-99",
        "<https://github.com/acme/app/pull/12>",
        "acme/app#12",
        " ACME/app#012\n",
    ],
)
def test_all_spellings_are_one_topic(typed):
    assert parse(typed).topic == "github.com/acme/app#12"


@pytest.mark.parametrize(
    ("typed", "topic"),
    [
        ("github.com/a/b/pull/1#discussion_r5", "github.com/a/b#1/discussion_r5"),
        ("github.com/a/b/pull/1/files#r5", "github.com/a/b#1/discussion_r5"),
        ("github.com/a/b.js/issues/1#issuecomment-5", "github.com/a/b.js#1/issuecomment-5"),
        ("https://git.example:8443/a/.github/pull/1", "git.example:8443/a/.github#1"),
    ],
)
def test_threads_and_hosts(typed, topic):
    assert parse(typed).topic == parse(topic).topic == topic


@pytest.mark.parametrize(
    "typed",
    [
        "github.com/acme/app",
        "github.com/acme/app/pull/0",
        "github.com/acme/app/pull/12x",
        "github.com/acme/../pull/1",
        "https://github.com@evil.example/acme/app/pull/1",
        "https://acme.slack.com/archives/C1/p1",
        "acme/app#" + "9" * 40,
    ],
)
def test_what_is_not_a_target(typed):
    assert parse(typed) is None


PIECES = [
    "https://",
    "www.",
    "a",
    "B.c",
    "/",
    "/pull/",
    "/issues/",
    "#",
    "1",
    "r2",
    "?",
    ".",
    "a/b",
]


@given(
    st.lists(st.sampled_from(PIECES)).map("".join), st.sampled_from(["", "a.b/c/d/pull/1", "a/b#1"])
)
def test_a_topic_gives_itself(noise, core):
    for typed in (noise + core, core + noise):
        if target := parse(typed):
            assert parse(target.topic) == target


@pytest.mark.parametrize(
    "url",
    [
        "git@github.com:Acme/app.git",
        "https://github.com/acme/app",
        "https://x:secret@github.com/acme/app.git/",
        "ssh://git@ssh.github.com:443/acme/app.git",
    ],
)
def test_remotes(url):
    assert LINKS.remote(url, GitHubSettings()) == ("github.com", "acme/app")


def test_in_a_checkout(hub, github):
    task, git = hub.spawn(), partial(repositories.git, hub.folder)

    def followed(*target):
        return hub.data("follow", *target, task=task)["topics"][0]["topic"]

    assert "not a checkout" in hub.fails("follow", task=task)
    git("init", "-b", "feature/x")
    git("remote", "add", "origin", "git@github.com:acme/app.git")
    github.pull(branch="other")
    assert "feature/x has no pull request in acme/app" in hub.fails("follow", task=task)
    github.pull(branch="feature/x")
    github.pull(branch="feature/x", state="closed")
    assert followed() == "github.com/acme/app#2"
    assert followed("#1") == followed("github.com/acme/app/issues/1") == "github.com/acme/app#1"

    git("remote", "rename", "origin", "upstream")
    git("remote", "add", "origin", "https://github.com/alice/fork")
    github.pull(branch="feature/x", fork=True)
    assert followed() == "github.com/acme/app#4"
    git("config", "branch.feature/x.merge", "refs/pull/1/head")
    assert followed() == "github.com/acme/app#1"


def test_an_enterprise_server_gets_its_own_token_alone(start_hub, github):
    with FullStandIn(host="git.example") as server:
        server.tokens = {"enterprise-token": "alice"}
        env = {**github.env, "GH_ENTERPRISE_TOKEN": "enterprise-token"}
        hub = start_hub(env=env, github=server.settings)
        hub.spawn("Look", "--follow", server.pull().url)
        assert {r.headers["authorization"] for r in server.requests} == {"Bearer enterprise-token"}


def test_a_token_from_gh_or_from_zero_auth(start_hub, github, pull, tmp_path):
    gh = tmp_path / "bin" / "gh"
    gh.parent.mkdir()
    gh.write_text(
        '#!/bin/sh\n[ "$*" = "auth token --hostname github.com" ] && echo token-from-gh\n'
    )
    gh.chmod(0o755)
    github.tokens["token-from-gh"] = "bob"
    pull.repo.private = True
    hub = start_hub(env={"PATH": f"{gh.parent}:/usr/bin:/bin"}, github=github.settings)
    task = hub.spawn("Look", "--follow", pull.url)
    pull.comment("bob", "I pasted token-from-gh")
    assert "I pasted [token]" in hub.news(task)[0]

    assert "refused the token" in hub.fails("auth", "github", stdin="a-wrong-token\n")
    assert "alice's" in hub.ok("auth", "github", stdin=f"{TOKEN}\n")
    assert hub.news(task) == []
    assert github.requests[-1].headers["authorization"] == f"Bearer {TOKEN}"


def test_a_link_to_an_unlisted_host_is_left_to_a_source_that_reads_it(start_hub):
    class Forge(Source):
        def claim(self, target):
            return target if "forge.example" in target else None

        def poll(self, topic, cursor, ctx):
            return Batch(state="Read by the other")

        @hookimpl
        def zero_sources(self):
            return [self]

    hub = start_hub({"forge": Forge()})
    link = "https://forge.example/a/b/issues/1"
    assert "Read by the other" in hub.ok("follow", link, task=hub.spawn())
