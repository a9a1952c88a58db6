"""`zero reply` with a link, and `--resolve` where there is nothing to resolve."""

import re

import pytest

pytestmark = pytest.mark.usefixtures("described", "with_graphql")


def test_resolve_on_what_is_no_thread_still_posts(hub, pr, pull):
    pull.review("bob", "Rename it", "CHANGES_REQUESTED")
    (event,) = re.findall(r"e_\d+", pr.one())[:1]
    assert "nothing was resolved" in hub.ok("reply", event, "Done", "--resolve", task=pr.task)
    assert [comment.body for comment in pull.comments] == ["Done"]
    assert pr.news() == []


def test_a_link_to_a_comment_from_before_the_follow(hub, follow, pull):
    root = pull.comment_on("bob", "a.py", 1, "Root")
    reply, root.resolved_by = pull.reply("bob", root, "Reply"), "bob"
    plain, review = pull.comment("bob", "Plain"), pull.review("bob", "Review")
    pr = follow(pull)
    for link in (pull.link(plain), pull.link(review), f"{pull.url}/files#r{reply.id}"):
        hub.ok("reply", link, "Answer", task=pr.task)
    assert [comment.body for comment in pull.comments] == ["Plain", "Answer", "Answer"]
    assert (pull.inline[-1].root, pull.inline[-1].body) == (root.id, "Answer")
    assert pr.news() == []


def test_the_person_answers_and_resolves_by_a_link_that_nobody_follows(hub, pull):
    root = pull.comment_on("bob", "a.py", 1, "Root")
    hub.ok("reply", pull.link(root), "Answer", "--resolve")
    assert (pull.inline[-1].body, root.resolved_by) == ("Answer", "alice")


def test_a_link_to_no_comment_of_that_pull_request_posts_nothing(hub, pr, pull, github):
    elsewhere = github.pull().comment("bob", "Elsewhere")
    for number in (5, elsewhere.id):
        refusal = hub.fails("reply", f"{pull.url}#issuecomment-{number}", "Answer", task=pr.task)
        assert f"acme/app#1 has no comment {number}" in refusal
    assert pull.comments == []
