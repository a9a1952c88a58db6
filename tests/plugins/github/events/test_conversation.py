"""What a task is told of replies, places, edits and bots."""

import json
import re

import pytest
from msgspec.structs import replace

from zero_hub.follows.model import Topics

pytestmark = pytest.mark.usefixtures("described", "with_graphql")
LONG = " ".join(f"word{n}" for n in range(150))


def test_a_reply_has_what_it_answers_and_a_thread_its_hunk_once(pr, pull):
    root = pull.comment_on("bob", "a.py", 7, "Why a list?")
    assert "+line 7 of a.py" in pr.one()
    pull.reply("alice", root, "For the order")
    pull.reply("bob", root, "Done")
    text = pr.one()
    assert "> For the order\n> In reply to bob:\n> > Why a list?\n" in text
    assert "> Done\n> In reply to alice:\n> > For the order\n" in text
    assert "```diff" not in text


def test_a_reply_to_an_old_thread_on_another_page_has_its_start(follow, pull):
    root = pull.comment_on("bob", "a.py", 7, "Why a list?")
    pull.reply("alice", root, "For the order")
    pull.review("bob", comments=[("b.py", 1, "Filler")] * 100)
    for comment in pull.inline:
        comment.resolved_by = "bob"
    pr = follow(pull)
    pull.reply("bob", root, "Still wrong")
    assert re.search("Still wrong.*Why a list.*For the order.*line 7 of a.py", pr.one(), re.S)


def test_a_reply_lets_no_strangers_text_in(pr, pull):
    pull.reply("bob", pull.comment_on("mallory", "a.py", 7, "EVIL"), "No")
    text = pr.one()
    assert "In reply to mallory, whose text is left out" in text
    assert "+line 7 of a.py" in text
    assert "EVIL" not in text


@pytest.mark.parametrize(
    ("fields", "where", "hunk"),
    [
        ({"start": 1}, "a.py:1-9", 9),
        ({"side": "LEFT"}, "a.py:9 (a removed line of the old file)", 1),
        ({"start": 1, "outdated": True}, "a.py:1-9 (outdated: as it was at HEAD)", 9),
        ({"whole_file": True, "line": 1}, "a.py (the whole file)", 0),
    ],
)
def test_places(pr, pull, fields, where, hunk):
    comment = pull.comment_on("bob", "a.py", 9, "Look")
    vars(comment).update(fields)
    text = pr.one()
    assert f"bob commented on {where.replace('HEAD', pull.head[:7])} · " in text
    assert text.count(" of a.py") == hunk
    comment.resolved_by = "bob"
    assert f"The thread on {where.replace(': as it was at HEAD', '')} was resolved" in pr.one()


def test_a_small_edit_of_a_long_text_is_told_as_the_change_across_a_restart(hub, pr, pull):
    comment = pull.comment("bob", LONG)
    pr.one()
    hub.restart()
    pull.edit(comment, LONG.replace("word70 ", "never "))
    text = pr.one()
    assert "word69 [-word70-]{+never+} word71" in text
    assert "word10 " not in text


def test_an_edit_does_not_take_the_place_of_the_long_text_that_it_changes(hub, pr, pull):
    hub.ok("pause", pr.task)
    comment = pull.comment("bob", LONG)
    for more in (" one", " one two"):
        hub.poll()
        pull.edit(comment, LONG + more)
    hub.poll()
    hub.ok("unpause", pr.task)
    assert re.search(rf"{LONG}.*{{\+one\+}}.*{{\+two\+}}", pr.one(), re.S)


def test_white_space_counts_in_code_alone(pr, pull):
    comment = pull.comment_on("bob", "a.py", 1, "Try this\n```suggestion\nreturn a\n```")
    pr.one()
    pull.edit(comment, "Try\n  this\n\n```suggestion\nreturn a\n```")
    assert pr.news() == []
    pull.edit(comment, "Try\n  this\n\n```suggestion\n    return a\n```")
    text = pr.one()
    assert "> -return a\n> +    return a\n" in text
    assert "> ```suggestion\n>     return a\n> ```" in text


def test_a_cursor_of_the_first_release_repeats_and_loses_nothing(hub, pr, pull):
    code = pull.comment("bob", "Old `a  b`")
    pull.review("bob", "Old `c`", "APPROVED", [("a.py", 1, "Old `d`")])
    pr.one()

    def as_first_released(services):
        (topic,) = services[Topics].all()
        kept = ("item", "etag", "serial", "listed", "pages", "threads", "checks")
        now = json.loads(topic.cursor)
        old = {name: now[name] for name in kept if name in now}
        for name in ("comments", "inline"):
            old[name] = {n: mark[:12] for n, mark in now[name].items()}
        old["reviews"] = {n: [r[0], r[1][:12], r[2]] for n, r in now["reviews"].items()}
        services[Topics].put(topic.id, replace(topic, cursor=json.dumps(old)))

    hub.inside(as_first_released)
    pull.comment_on("bob", "b.py", 1, "New")
    assert re.findall("Old|New", pr.one()) == ["New"]
    pull.edit(code, "Old `a b`")
    assert "> -Old `a  b`\n> +Old `a b`" in pr.one()


def test_bots_talk_waits_for_the_checks_and_two_quiet_minutes(pr, pull):
    pull.check("tests")
    preview = pull.comment("preview[bot]", "Building")
    assert pr.after(10, 150) == []
    pull.check("tests", "success")
    pr.after(10, 10, 10)
    for state in ("Uploading", "Ready"):
        pull.edit(preview, state)
        pull.comment("helper[bot]", f"Saw {state}")
        assert pr.after(10, 100) == []
    (text,) = pr.after(30, 10)
    assert re.findall(r"> (\w+ ?\w*)\n", text) == ["Saw Uploading", "Ready", "Saw Ready"]
    assert pr.after(300, 300) == []


def test_bots_that_never_stop_are_heard_after_ten_minutes(pr, pull):
    comment = pull.comment("helper[bot]", "Step 0")
    for step in range(1, 7):
        assert pr.after(10, 80) == []
        pull.edit(comment, f"Step {step}")
    (text,) = pr.after(10, 70)
    assert re.findall(r"Step \d", text) == ["Step 6"]


def test_a_bots_edit_that_only_names_a_new_commit_goes_with_the_next_wake_up(pr, pull):
    comment = pull.comment("preview[bot]", "The preview of 1a2b3c4 is ready")
    assert pr.news() == []
    pull.edit(comment, "The preview of 2b3c4d5 is ready")
    (text,) = pr.after(10, 130, 10)
    assert "2b3c4d5" in text
    pull.edit(comment, "The preview of 3c4d5e6 is ready")
    assert pr.after(10, 130, 700) == []
    pull.comment("bob", "Have a look")
    assert "The preview of 3c4d5e6 is ready" in pr.one()


def test_a_bots_deleted_comment_wakes_nobody(pr, pull):
    comment = pull.comment("helper[bot]", "Working")
    assert pr.news() == []
    pull.delete(comment)
    assert pr.after(10, 130, 600) == []


def test_a_bots_finding_wakes_at_once_and_its_being_addressed_never(pr, pull):
    working = "<details><summary>Analysis chain</summary>\n\n{}\n</details>\n\nIt leaks."
    finding = pull.comment_on("review[bot]", "a.py", 1, working.format(LONG))
    assert "> [Folded: Analysis chain]\n>\n> It leaks." in pr.one()
    pull.edit(finding, working.format("Other working"))
    assert pr.news() == []
    pull.edit(finding, f"{finding.body}\n\n✅ Addressed in commit 2d692cf")
    finding.resolved_by = "review[bot]"
    assert pr.news() + pr.after(130, 700) == []
    pull.review("review[bot]", "One more thing")
    assert re.search(r"a.py:1 \(marked as addressed\).*One more thing", pr.one(), re.S)


def test_a_muted_author_makes_no_events(hub, pr, pull):
    hub.configure(github={"mute": ["@Mallory", "noisy"]})
    hub.ok("following")
    for login in ("mallory", "noisy[bot]"):
        pull.comment(login, "Noise")
        pull.review(login, "Noise", "APPROVED", [("a.py", 1, "Noise")])
    pull.react("noisy[bot]")
    assert pr.news() + pr.after(700) == []
    pull.comment("bob", "Signal")
    assert re.findall("Noise|Signal", pr.one()) == ["Signal"]
    assert hub.data("list")["asks"] == []


def test_a_review_bots_thumbs_up_is_told_once(hub, follow, pull):
    pull.react("early[bot]")
    pr = follow(pull)
    pull.react("bob")
    pull.react("review[bot]", "eyes")
    assert pr.after(*[10] * 6) == []
    pull.react("review[bot]")
    (text,) = pr.after(*[10] * 6)
    assert re.findall(r"(\S+) gave the pull request a 👍", text) == ["review[bot]"]
    assert pr.news() == []


def test_an_approval_for_an_older_commit_says_so(pr, pull):
    old = pull.head[:7]
    late = pull.draft_review("alice")
    pull.review("bob", state="APPROVED")
    assert "bob approved · " in pr.one()
    pull.push()
    assert f"The approval by bob is for {old}, an older commit" in pr.one()
    pull.submit(late, "APPROVED")
    assert f"alice approved {old}, an older commit than the head, {pull.head[:7]}" in pr.one()


def test_each_new_follower_gets_what_is_open_and_can_answer_it(hub, follow, pull):
    pull.review("alice", "Withdrawn request", "CHANGES_REQUESTED")
    pull.review("alice", "", "APPROVED")
    pull.review("bob", "Standing request", "CHANGES_REQUESTED")
    pull.review("bob", "Closed remark")
    root = pull.comment_on("bob", "a.py", 1, "Open thread")
    pull.comment_on("bob", "b.py", 1, "Closed thread").resolved_by = "bob"
    pull.reply("mallory", root, "EVIL")
    pull.reply("bob", root, "Open reply")
    for _ in range(2):
        pr = follow(pull)
        text = pr.first + "".join(pr.news())
        found = re.findall(r"(?:Withdrawn|Standing|Open|Closed) \w+|EVIL", text)
        assert found == ["Standing request", "Open thread", "Open reply"]
        assert text.count("+line 1 of a.py") == 1
    assert "from mallory" in str(hub.next_ask())
    event = re.search(r"(e_\d+).*\n> bob commented on a.py:1", text)[1]
    hub.ok("reply", event, "Fixed", "--resolve", task=pr.task)
    assert (pull.inline[-1].root, root.resolved_by) == (root.id, "alice")


def test_an_edit_before_delivery_keeps_the_hunk_and_the_quote(hub, pr, pull):
    hub.ok("pause", pr.task)
    root = pull.comment_on("bob", "a.py", 7, "Wyh?")
    reply = pull.reply("alice", root, "Becuase")
    hub.poll()
    pull.edit(root, "Why?")
    pull.edit(reply, "Because")
    hub.poll()
    hub.ok("unpause", pr.task)
    text = pr.one()
    assert text.count("+line 7 of a.py") == 1
    assert "> Because\n> In reply to bob:\n> > Why?" in text


def test_a_descriptions_edit_is_a_change_and_a_bots_waits(follow, github):
    pull = github.pull(body=f"`code` {LONG}")
    pr = follow(pull)
    pull.change(body=pull.body.replace("word70 ", ""), editor="bob")
    text = pr.one()
    assert re.search(r"The description was edited · .*\n> Changed: .*\[-word70-\]", text)
    assert "word10 " not in text
    pull.change(body=f"{pull.body}\n\nA summary", editor="review[bot]")
    assert pr.news() == []
    assert "{+A summary+}" in "".join(pr.after(130, 10))


def test_no_finding_of_a_bots_review_is_lost_behind_its_working(pr, pull):
    working = f"<details>\n<summary>Analysis chain</summary>\n\n{LONG * 5}\n</details>\n\n"
    button = f'<a href="https://x.example/{"j" * 900}"><img src="fix.png"></a>'
    findings = [("a.py", n, f"{working}Finding {n}.\n{button}") for n in range(1, 13)]
    pull.review("review[bot]", comments=findings)
    text = pr.one()
    assert re.findall(r"Finding (\d+)", text) == [str(n) for n in range(1, 13)]
    assert "x.example" not in text
