import re

import pytest

from tests.support import github_standin

pytestmark = pytest.mark.usefixtures("described")


def test_following_starts_from_now_and_gives_the_present_state(follow, pull, with_graphql):
    pull.comment("bob", "Old words")
    pull.review("bob", "", "CHANGES_REQUESTED", [("a.py", 1, "Old too")])
    pull.check("lint", "failure")
    pull.check("tests")
    pull.change(mergeable=False, labels=["bug"])
    pr = follow(pull)
    for fact in (
        "Pull request #1 by alice, open: Add a thing",
        "goes into main, and conflicts with it",
        "1 failed (CI / lint), 1 running",
        "1 change request, 1 comment, 1 inline comment, 1 unresolved thread",
        "Labels: bug",
    ):
        assert fact in pr.first
    assert re.findall(r"Old \w+", pr.first) == ["Old too"]
    assert pr.news() == []


def test_a_review_with_thirty_comments_and_a_failed_check_is_one_wake_up(pr, pull):
    comments = [("a.py", n, f"Point {n}. " + "More words. " * 5) for n in range(1, 31)]
    pull.review("bob", "Lots", "CHANGES_REQUESTED", comments)
    pull.check("tests", "failure", log="noise\n" * 900 + "FAILED test_x\n##[error]exit code 1")
    text = pr.one()
    assert all(f"Point {n}." in text for n in range(1, 31))
    assert "FAILED test_x" in text


@pytest.mark.parametrize("author", ["alice", "bob"])
def test_a_draft_review_arrives_when_it_is_submitted(pr, pull, author):
    draft = pull.draft_review(author, "Overall", [("a.py", 1, "Drafted early")])
    pull.comment_on("bob", "b.py", 2, "Has a higher id")
    assert "Drafted" not in pr.one()
    pr.hub.advance(86400)
    assert pr.news() == []
    pull.submit(draft)
    text = pr.one()
    assert text.count("Drafted early") == text.count("Overall") == 1
    assert "edited" not in text


def test_a_review_that_lands_in_the_middle_of_a_read_is_not_split(pr, pull, github):
    github.just_before(
        "/pulls/1/comments", lambda: pull.review("bob", "Whole", comments=[("a.py", 1, "Part")])
    )
    assert pr.news() == []
    assert re.search("Whole.*Part", pr.one(), re.DOTALL)


def test_edits_and_dismissals(pr, pull):
    comment = pull.comment("bob", "One")
    review = pull.review("bob", "Fine", "APPROVED", [("a.py", 1, "Two")])
    pr.one()
    for what in (comment, review, pull.inline[0]):
        for words in ("Changed", "Back", "Changed"):
            pull.edit(what, words)
            assert re.search(rf"\(edited\).*\n> {words}", pr.one())
    pull.edit(comment, "Changed <!-- only a marker -->")
    assert pr.news() == []
    pull.dismiss(review, "alice", "It was of an older commit<!-- hidden -->")
    told = f"The review by bob was dismissed · by alice · {pull.link(review)}"
    assert f"> {told}\n> It was of an older commit\n" in pr.one()
    assert pr.news() == []


def test_a_review_that_is_dismissed_before_it_is_read_comes_with_the_reason(pr, pull):
    pull.dismiss(pull.review("bob", "Its words", "CHANGES_REQUESTED"), why="The reason")
    assert re.search("bob reviewed.*Its words.*was dismissed.*The reason", pr.one(), re.DOTALL)


def test_a_dismissal_is_told_even_if_its_reason_cannot_be_read(pr, pull, github):
    github.fail("/events")
    pull.dismiss(pull.review("bob", "", "APPROVED"), why="The reason")
    assert re.findall(r"> (.*?) ·", pr.one()) == ["The review by bob was dismissed"]


def test_a_comment_edited_before_delivery_appears_once(pr, pull):
    pr.hub.ok("pause", pr.task)
    comment = pull.comment("bob", "Frist")
    pr.hub.poll()
    pull.edit(comment, "First")
    pr.hub.poll()
    pr.hub.ok("unpause", pr.task)
    text = pr.one()
    assert "Frist" not in text
    assert text.count("First") == 1


def test_a_comment_deleted_before_delivery_is_withdrawn(hub, follow, pull):
    for n in range(100):
        pull.comment("bob", f"Fills the first page {n}")
    pr = follow(pull)
    hub.ok("pause", pr.task)
    doomed = [pull.comment(login, "Oops") for login in ("bob", "mallory")]
    doomed += [pull.comment_on(login, "a.py", 1, "Oops") for login in ("bob", "mallory")]
    pull.comment("bob", "Stays")
    hub.poll()
    assert hub.next_ask()["state"] == "open"
    for comment in doomed:
        pull.delete(comment)
    pull.repo.world.requests.clear()
    hub.poll()
    hub.poll()
    assert sum("/comments/" in request.path for request in pull.repo.world.requests) == 4
    assert [ask for ask in hub.data("list")["asks"] if ask["state"] == "open"] == []
    hub.ok("unpause", pr.task)
    assert re.findall("Oops|Stays", pr.one()) == ["Stays"]
    assert "So far: 101 comments." in hub.ok("follow", pull.url, task=pr.task)


def test_a_comment_that_a_list_leaves_out_is_not_taken_for_deleted(pr, pull, github):
    pr.hub.ok("pause", pr.task)
    pull.comment("bob", "Still there")
    pr.hub.poll()
    github.fail("/issues/1/comments", 200, [], times=1)
    pr.hub.poll()
    pr.hub.ok("unpause", pr.task)
    assert "Still there" in pr.wake_ups()[0]
    assert pr.news() == []


def test_an_issues_thread_outlives_its_first_comment(follow, github):
    issue = github.issue()
    start = issue.comment("bob", "A question")
    thread = follow(issue, issue.link(start))
    issue.delete(start)
    issue.comment("bob", "Unrelated @ all")
    issue.comment("bob", f"More on {issue.link(start)}")
    assert re.findall("Unrelated|More on|cannot be read", thread.one()) == ["More on"]


def test_a_link_to_a_reply_is_not_followed_unless_its_thread_was_found(hub, pull, github):
    reply = pull.reply("bob", pull.comment_on("bob", "a.py", 1, "Root"), "Reply")
    github.fail("/pulls/1$", times=1)
    assert "HTTP 502" in hub.fails("spawn", "Look", "--follow", pull.link(reply))


@pytest.mark.parametrize("before", [100, 230])
def test_any_number_of_pages(follow, pull, before):
    for n in range(before):
        pull.comment("bob", f"Old {n}")
        pull.comment_on("bob", "a.py", 1, f"Old {n}")
    pr = follow(pull)
    pull.comment("bob", "The newest")
    pull.review("bob", "The last review", comments=[("a.py", 1, "The last inline")])
    pull.edit(pull.comments[0], "The oldest, edited")
    text = pr.one()
    assert re.findall("> (The .*)", text) == [
        "The oldest, edited",
        "The newest",
        "The last review",
        "The last inline",
    ]


def test_pushes(pr, pull):
    start = pull.head
    pull.push("First\n\nIts body")
    pull.push("Second")
    text = pr.one()
    assert f"Pushed 2 commits: {start[:7]} → {pull.head[:7]}" in text
    assert f"{pull.head[:7]} Second" in text
    assert "Its body" not in text
    kept = pull.head
    for move in (lambda: pull.push(force=True), lambda: pull.change(head=kept)):
        move()
        assert "Force-pushed" in pr.one()


def test_a_state_that_comes_back_is_news_again(pr, pull):
    for _ in range(2):
        for change, words in [
            ({"draft": True}, "Turned into a draft"),
            ({"draft": False}, "ready for review"),
            ({"state": "closed"}, "closed without being merged"),
            ({"state": "open"}, "reopened"),
            ({"title": "Other"}, "The title was edited"),
            ({"title": "Add a thing", "base": "main"}, "Add a thing"),
        ]:
            pull.change(**change)
            assert words in pr.one()


def test_a_conflict_is_one_wake_up_within_six_polls(with_graphql, pr, pull):
    assert pr.after(10, 10, 10) == []
    for _ in range(2):
        pull.mergeable = False  # the base moved, and `updated_at` stays
        (text,) = pr.after(*[10] * 6)
        assert "conflicts with main" in text
        for mergeable in (None, False, True):
            pull.mergeable = mergeable
            assert pr.news() == []


def test_threads_resolved_and_reopened(with_graphql, follow, pull):
    pull.review("bob", comments=[("a.py", n, "Hm") for n in range(1, 103)])
    pull.inline[0].resolved_by = "bob"
    pr = follow(pull)
    assert pr.after(10, 10) == []
    for by, words in [("bob", "resolved"), (None, "reopened"), ("bob", "resolved")]:
        pull.inline[-1].resolved_by = by
        (text,) = pr.after(30, 30)
        assert re.findall("The thread on (.*?) ·", text) == [f"a.py:102 was {words}"]


def test_ten_tasks_cost_one_read_and_none_after_the_merge(follow, pull, github):
    prs = [follow(pull) for _ in range(10)]
    github.requests.clear()
    prs[0].after(10)
    assert len(github.requests) == 7
    pull.comment("bob", "Last words")
    pull.merge()
    prs[0].hub.poll()
    for pr in prs:
        assert re.search(
            "Last words.*merged into main. This follow has ended", pr.wake_ups()[0], re.S
        )
    github.requests.clear()
    assert prs[0].after(3600) == github.requests == []
    assert "is over" in prs[0].hub.ok("follow", pull.url, task=prs[0].task)


def test_a_renamed_repository_stays_one_topic(pr, pull, github):
    old = pull.url
    pull.repo.rename("acme/tool")
    pull.comment("bob", "Still here")
    assert re.search("moved to acme/tool#1.*Still here", pr.one(), re.DOTALL)
    github.requests.clear()
    pr.hub.poll()
    assert {request.status for request in github.requests} == {304}
    pr.hub.ok("follow", pull.url, old, task=pr.task)
    assert len(pr.hub.data("following")["follows"]) == 1
    pr.hub.ok("unfollow", pull.url, task=pr.task)


def test_issues(hub, follow, github):
    issue = github.issue()
    followed = follow(issue)
    assert "Issue #1 by alice, open: It breaks" in followed.first
    comment = issue.comment("bob", "Me too")
    assert "Me too" in followed.one()
    issue.edit(comment, "Not me")
    assert "Not me" in followed.one()
    for change, words in [
        ({"labels": ["bug", "p1"]}, "Labels: added bug, added p1"),
        ({"labels": ["bug"]}, "Labels: removed p1"),
        ({"assignees": ["bob"]}, "Assignees: added bob"),
        ({"body": "Steps"}, "The description was edited"),
        ({"state": "closed"}, "The issue was closed"),
        ({"state": "open"}, "The issue was reopened"),
    ]:
        issue.change(**change)
        assert words in followed.one()


def test_one_thread_on_the_diff(with_graphql, follow, pull):
    root = pull.comment_on("bob", "a.py", 1, "Root")
    other = pull.comment_on("bob", "b.py", 1, "Other")
    reply = pull.reply("alice", root, "Early")
    thread = follow(pull, pull.link(reply))
    assert thread.row["topic"] == f"github.com/acme/app#1/discussion_r{root.id}"
    pull.reply("bob", other, "Elsewhere")
    pull.comment("bob", "Elsewhere")
    pull.push()
    pull.check("tests", "failure")
    other.resolved_by = "bob"
    assert thread.news() == []
    pull.reply("bob", root, "In the thread")
    root.resolved_by = "bob"
    assert re.findall("In the thread|Elsewhere|resolved", thread.one()) == [
        "In the thread",
        "resolved",
    ]
    pull.merge()
    assert "This follow has ended" in thread.one()


def test_one_thread_on_an_issue(hub, follow, github):
    issue = github.issue()
    start = issue.comment("bob", "Should the cache be\nper user or shared?")
    thread = follow(issue, issue.link(start))
    for words in ("Unrelated", "@bobby hi", "> another question entirely", f"{issue.link(start)}0"):
        issue.comment("alice", words)
    assert thread.news() == []
    for words in ("> per user or shared?\n\nPer user", f"See {issue.link(start)}", "@Bob, yes"):
        issue.comment("alice", words)
        assert words.split("\n")[-1] in thread.one()
    issue.edit(start, "Never mind")
    assert "Never mind" in thread.one()
    assert "has no comment 5" in hub.fails(
        "follow", f"{issue.url}#issuecomment-5", task=thread.task
    )


@pytest.mark.parametrize(("shown", "lag"), [(97, False), (0, False), (1, True)])
def test_a_page_that_drafts_fill_does_not_hide_the_next(follow, pull, monkeypatch, shown, lag):
    page = github_standin._page

    def with_drafts_left_out(reply, url, query):
        page(reply, url, query)
        if re.search(r"/pulls/\d+/(reviews|comments)$", url) and "page" not in query:
            del reply.body[shown:]

    monkeypatch.setattr(github_standin, "_page", with_drafts_left_out)
    for n in range(100):
        pull.review("bob", f"Old {n}", comments=[("a.py", 1, f"Old {n}")])
    pr = follow(pull)
    pull.review("bob", "The last review", comments=[("a.py", 1, "The last inline")])
    if lag:
        late = pull.reviews.pop(), pull.inline.pop()
        assert pr.news() == []
        pull.reviews.append(late[0])
        pull.inline.append(late[1])
    assert re.findall("> (The .*)", pr.one()) == ["The last review", "The last inline"]
