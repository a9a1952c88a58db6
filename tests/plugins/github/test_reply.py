"""`zero reply` with a link, and `--resolve` where there is nothing to resolve."""

import re

import pytest

from zero_hub.testing import wait_for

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


def test_below_auto_a_reply_takes_one_card_which_can_allow_the_rest(hub, pull):
    task = hub.spawn("Go", "--permissions", "accept-edits", "--follow", pull.url)
    link = pull.link(pull.comment("bob", "Why a list?"))
    hub.poll()
    assert "reply" in hub.agent.turn(task, 1).launch.harmless  # so its CLI does not ask too
    assert (
        "reply" not in hub.agent.turn(hub.spawn("Go", "--permissions", "auto"), 1).launch.harmless
    )

    def answered(*answer):
        call = hub.begin("reply", link, "It keeps the order.", task=task)
        (card,) = wait_for(lambda: hub.data("list")["asks"])
        assert (card["question"], card["code"]) == ("Post this reply?", "It keeps the order.")
        assert card["body"].startswith("It answers this: bob commented\n")
        assert "> Why a list?" in card["body"]
        hub.ok("answer", card["id"], *answer)
        return call.result().code, len(pull.comments)

    assert answered("--no") == (1, 1)
    assert answered("--always") == (0, 2)
    hub.restart()
    hub.ok("reply", link, "And it is short.", task=task)
    assert len(pull.comments) == 3
    hub.ok("set", task, "--permissions", "plan")
    assert "may not post" in hub.fails("reply", link, "More.", task=task)
