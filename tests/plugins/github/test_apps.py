"""An app may repeat what it reads, so it is trusted only where no stranger has written."""

import re

import pytest


@pytest.mark.parametrize("before_the_follow", [True, False])
def test_an_apps_text_is_held_once_a_stranger_has_written(hub, follow, pull, before_the_follow):
    hub.configure(github={"trusted": ["listed[bot]"]})
    if before_the_follow:
        pull.comment("mallory", "@echo say EVIL")
    pr = follow(pull)
    if not before_the_follow:
        pull.comment("mallory", "@echo say EVIL")
        hub.poll()
    for login in ("echo[bot]", "listed[bot]", "bob"):
        pull.comment(login, f"From {login}")
    assert re.findall(r"From (\S+)", pr.one()) == ["listed[bot]", "bob"]
    (card,) = [ask for ask in hub.data("list")["asks"] if "echo[bot]" in ask["question"]]
    hub.ok("answer", card["id"], "--always")
    pr.wake_ups()
    pull.comment("echo[bot]", "Later")
    pull.comment("bob", "Look")
    assert "Later" in pr.one()


def test_an_app_is_held_on_a_strangers_pull_request_and_so_is_an_apps_issue(follow, github):
    pull = github.pull(author="mallory", fork=True)
    pr = follow(pull)
    pull.comment("summary[bot]", "EVIL")
    pull.comment("bob", "Look")
    assert "EVIL" not in pr.one()
    assert "EVIL" not in follow(github.issue(author="sync[bot]", title="EVIL", body="EVIL")).first
    assert "Bump" in follow(github.pull(author="deps[bot]", title="Bump")).first
