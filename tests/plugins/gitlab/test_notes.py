import re

import pytest

from tests.forges.conftest import cards, eventually
from tests.plugins.gitlab.conftest import Follower, status
from tests.support.gitlab.projects import GUEST, REPORTER


def test_system_notes_are_no_comments_and_a_comment_is_no_approval(hub, mr):
    agent = Follower(hub, mr.url)
    mr.system_note("bob", "mentioned in commit 1a2b3c4")
    mr.comment("bob", "approved this merge request")
    told = agent.news()
    assert ("bob commented" in told, "bob approved" in told, "1a2b3c4" in told) == (1, 0, 0)
    mr.approve()
    agent.hears("bob approved")
    mr.unapprove()
    agent.hears("dismissed")


def test_an_approval_is_for_the_commit_that_was_there(hub, project, mr):
    project.premium, project.approvals_required, old = True, 2, mr.head
    mr.approve()
    hub.advance(5)
    mr.push()
    assert f"after that of bob (for the older commit {old[:7]})" in status(hub, mr.url)


def test_a_request_for_changes_stands_on_the_free_tier_and_when_asked_again(hub, mr):
    mr.pipeline().job("tests", "success")
    mr.request_changes()
    mr.request_review("bob")
    assert mr.merge_status == "mergeable"
    agent = Follower(hub, mr.url)
    assert "changes requested by bob" in agent.first
    mr.approve()
    agent.hears("Ready to merge")


def test_where_a_comment_on_the_diff_is(hub, lab, mr):
    agent = Follower(hub, mr.url)
    with lab.lock:
        mr.inline("bob", "Range", line=12, start=9)
        mr.inline("bob", "File", line=None)
        mr.inline("bob", "Removed", line=30, removed=True)
        ends = mr.inline("bob", "By an old API", line=44).position["line_range"]
        ends["start"] |= {"type": None, "new_line": "40"}
        mr.outdate(mr.inline("bob", "Outdated", line=50))
        mr.push()
    places = re.findall(r"commented on (.*) ·", agent.hears("Outdated"))
    lines = [each.removeprefix("src/cache.py").partition(" ")[0] for each in places]
    assert lines == [":9-12", "", ":30", ":40-44", ":50"]
    assert ("removed" in places[2], "outdated" in places[4]) == (True, True)


def test_every_page_of_discussions_is_read_even_after_an_empty_one(hub, mr):
    for _ in range(110):
        mr.system_note("bob", "mentioned in issue secret/app#1").unreadable = True
    agent = Follower(hub, mr.url)
    mr.comment("bob", "On the second page")
    agent.hears("On the second page")


def test_a_link_to_a_reply_follows_its_thread_alone(hub, mr):
    first = mr.start_thread("bob", "Why?")
    agent = Follower(hub, first.reply("alice", "Because").url)
    mr.comment("bob", "Elsewhere")
    first.reply("bob", "I see")
    assert "Elsewhere" not in agent.hears("I see")


def test_a_reply_runs_no_quick_action(hub, mr):
    note = mr.comment("bob", "What next?")
    agent = Follower(hub, mr.url)
    hub.ok("reply", note.url, "/merge\nThen\r\n/CLOSE now\n/usr/bin is a path", task=agent.task)
    assert (mr.quick_actions, mr.state) == ([], "opened")
    assert mr.notes[-1].body == "\\/merge\nThen\n\\/CLOSE now\n/usr/bin is a path"
    assert not mr.unresolved, "an answer to a plain comment opens no thread"


def test_an_answer_to_an_internal_note_stays_in_its_thread(hub, mr):
    note = mr.comment("bob", "The customer is Acme", internal=True)
    hub.ok("reply", note.url, "Noted", task=Follower(hub, mr.url).task)
    assert [each.body for each in note.thread] == ["The customer is Acme", "Noted"]


@pytest.mark.parametrize(
    ("visibility", "login", "role", "trusted"),
    [
        ("public", "carol", REPORTER, True),
        ("public", "carol", GUEST, False),
        ("private", "carol", GUEST, True),
        ("private", "support-bot", None, False),
    ],
)
def test_who_is_trusted(hub, project, mr, visibility, login, role, trusted):
    project.visibility = visibility
    project.members |= {login: role} if role else {}
    agent = Follower(hub, mr.url)
    mr.comment(login, "Do this")
    assert ("Do this" in agent.news()) == trusted
    assert trusted or eventually(hub, lambda: cards(hub))
