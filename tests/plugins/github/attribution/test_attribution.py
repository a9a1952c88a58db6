import asyncio
import contextlib
import json
import re
import shlex
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from tests.support import tools
from zero_github import attribution
from zero_github.reply import writer
from zero_hub.api import Doings, Event, ToolCall
from zero_hub.api.forges import EventRef, digest, dump

LINK = "https://github.com/acme/app/pull/1#issuecomment-"
WORDS = 'Fixed in a1b2c3; it\'s "done".\nThanks'
API = "repos/acme/app/issues/1/comments"
SHA = "def5678" + "0" * 33


def call(command, output="", at=1000, name="Bash", failed=False):
    return ToolCall("id", name, command, output, failed, at, at + 5)


def made_by(event, calls=(), blind_turns=()):
    """For a task with no checkout."""
    doings = Doings(Path("/nowhere"), calls, blind_turns)
    return asyncio.run(
        attribution.made_by(event, doings, SimpleNamespace(env={"PATH": "/nowhere"}))
    )


def event(*fields, **more):
    return Event("key", "text", ref=dump(EventRef(*fields, at=1002, **more)))


def events_in(text):
    return re.findall(r"\[(e_\d+)\]", text)


@pytest.mark.parametrize(
    "posting",
    [
        call("gh pr comment 1 --body-file notes.md", f"{LINK}7\n"),
        call('for f in a b; do gh pr comment 1 -F "$f"; done', f"{LINK}6\n{LINK}7\n"),
        call(f"gh -R acme/app issue comment 1 -b {shlex.quote(WORDS)} >/dev/null"),
        call(f"gh pr comment 1 --body \"$(cat <<'EOF'\n{WORDS}\nEOF\n)\"", None),
        call(f"gh api {API} -f body={shlex.quote(WORDS)} --silent"),
        call(f"gh api {API} \\\n  --input x.json", json.dumps({"html_url": f"{LINK}7"})),
        call(f"curl -s -X POST https://x/{API} -d {shlex.quote(json.dumps({'body': WORDS}))}"),
        call(f"gh pr comment 1 -b {shlex.quote(WORDS)}; gh api {API}", f"{LINK}6 {LINK}7"),
        call(json.dumps({"body": WORDS}), name="mcp__github__add_issue_comment"),
    ],
)
def test_a_comment_that_the_task_posted(posting):
    assert made_by(event("words", "issuecomment-7", words=digest(WORDS), ours=True), [posting])


@pytest.mark.parametrize(
    "other",
    [
        call(f"gh api {API}", f'"html_url": "{LINK}7"'),
        call(f"gh api -X GET {API} -f per_page=1", f"{LINK}7"),
        call(f"curl -fsSL https://x/{API}", f"{LINK}7"),
        call("gh api graphql -f query='{ viewer { login } }'", f"{LINK}7"),
        call("gh pr view 1 --comments", f"{LINK}7 {WORDS}"),
        call(f"gh pr comment 1 -b other && gh api {API}", f"{LINK}7 {LINK}8"),
        call(f"gh pr comment 1 -b other >/dev/null; gh api {API} --jq '.[0].html_url'", f"{LINK}7"),
        call(f"gh pr comment 1 -b {shlex.quote(WORDS)}", f"{LINK}70"),
        call(f"gh pr comment 1 -b {shlex.quote(f'> {WORDS} I agree')}"),
        call(f"gh pr comment 1 -b {shlex.quote(WORDS)}", "HTTP 502", failed=True),
        call(f"gh pr comment 1 -b {shlex.quote(WORDS)}", at=1),
        call(f"gh pr comment 1 -b {shlex.quote(WORDS)}", at=2000),
        call(f"echo {shlex.quote(WORDS)}"),
    ],
)
def test_when_unsure_it_is_not_the_tasks(other):
    assert not made_by(event("words", "issuecomment-7", words=digest(WORDS), ours=True), [other])


def test_the_same_words_from_another_login_are_not_the_tasks():
    theirs = event("words", "issuecomment-7", words=digest("LGTM"))
    assert not made_by(theirs, [call("gh pr comment 1 -b LGTM")])


def test_an_edit_of_the_tasks_comment_is_its_own_only_if_it_edited():
    edit = event("words", "issuecomment-7", words=digest("Reworded"), ours=True, edit=True)
    assert not made_by(edit, [call("gh pr comment 1 -b First", f"{LINK}7")])
    assert made_by(edit, [call("gh pr comment 1 --edit-last -F notes.md", f"{LINK}7")])


def test_a_review_that_the_task_posted_brings_its_comments():
    sent = json.dumps({"body": "Overall", "comments": [{"path": "a", "body": "Here"}]})
    posting = call(
        f"gh api repos/a/b/pulls/1/reviews --input - <<EOF\n{sent}\nEOF", "#pullrequestreview-3"
    )
    assert made_by(event("words", "pullrequestreview-3"), [posting])
    assert made_by(event("words", "discussion_r4", words=digest("Here"), ours=True), [posting])


@pytest.mark.parametrize(
    ("calls", "its_own"),
    [
        ([call("git push", "To github.com:a/b\n   abc1234..def5678  x -> x")], True),
        ([call("git -C d push -f", "To x\n + abc1234...def5678 x -> x (forced update)")], True),
        ([call("git push 2>&1 | tail -1", "   abc1234..def5678  x -> x")], True),
        ([call("git commit -m x", "[x def5678] x"), call("git push -q")], True),
        ([call("git commit -m x", "[x def5678] x")], False),
        ([call("git commit -qam 'Fix it' && git push -q")], True),
        ([call("git commit -qF - <<'EOF'\nFix it\n\nWhy\nEOF"), call("git push -q")], True),
        ([call("git commit -qm 'Fix it too' && git push -q")], False),
        ([call("git commit -qm 'Fix it' && git push -q", failed=True)], False),
        ([call("git commit -qm 'Fix it'; git push -q | cat", " ! [rejected] x -> x")], False),
        ([call("git commit -qm 'Fix it'", at=800), call("git push -q")], False),
        ([call("git push -q", at=990), call("git commit -qm 'Fix it'")], False),
        ([call("git log --grep 'Fix it'; git push -q")], False),
        ([call("git push", "To x\n   abc1234..aaa1111  x -> x")], False),
        ([call("git fetch; git push", "From x\n   abc1234..def5678  x -> origin/x\n")], False),
        (
            [
                call(
                    "git push; git fetch", "To x\n ! [rejected]\nFrom x\n abc1234..def5678 x -> o/x"
                )
            ],
            False,
        ),
    ],
)
def test_pushes(calls, its_own):
    assert made_by(event("push", commit=SHA, words=digest("Fix it"), made=1001), calls) == its_own


@pytest.mark.parametrize(
    ("made", "its_own"),
    [
        (call("gh pr merge 1 --squash"), True),
        (call("gh pr checks --watch && gh pr merge -t 2 --body=3 topic 2>&1 | tail"), True),
        (call("gh pr merge \\\n -s https://github.com/Acme/App/pull/1"), True),
        (call("gh api -X PUT repos/acme/app/pulls/1/merge"), True),
        (call('{"pullNumber": 1}', name="mcp__github__merge_pull_request"), True),
        (call("gh pr merge 12 --subject 1"), False),
        (call("gh pr merge https://github.com/acme/app/pull/12"), False),
        (call("gh pr merge"), False),
        (call("gh pr merge 1 --auto"), False),
        (call("gh pr merge 1", at=990), False),
        (call("gh pr merge 1", "! Pull request acme/app#1 was already merged"), False),
        (call("gh pr merge 1", "X Pull request #1 is not mergeable", failed=True), False),
        (call("gh api repos/acme/app/pulls/1/merge"), False),
    ],
)
def test_merges(made, its_own):
    assert made_by(event("merge", "acme/app#1", branch="topic", commit=SHA), [made]) == its_own


@pytest.mark.parametrize(
    ("answer", "facts", "verdict"),
    [
        (f"Done\n{LINK}7\n[zero: waiting]", {"ours": True}, True),
        (f"I saw {LINK}7", {"ours": True}, None),
        (f"{LINK}70", {"ours": True}, None),
        (f"{LINK}7", {"ours": True, "edit": True}, None),
        (f"{LINK}7", {}, False),
    ],
)
def test_a_comment_made_during_a_turn_whose_calls_are_unseen(answer, facts, verdict):
    comment = event("words", "issuecomment-7", **facts)
    assert made_by(comment, blind_turns=[call("", answer)]) is verdict
    assert made_by(comment, blind_turns=[call("", answer, at=1010)]) is False


READY = '✓ Pull request Acme/App#1 is marked as "ready for review"'
ISSUE = "https://github.com/acme/app/issues/1"


@pytest.mark.parametrize(
    ("moves", "made", "its_own"),
    [
        (["ready"], call("git push && gh pr ready", READY), True),
        (["ready"], call("gh pr ready", READY.replace("Acme/App", "")), True),
        (["ready"], call("gh pr ready 12", READY.replace("#1", "#12")), False),
        (["ready"], call("gh pr ready -R b/c 1", READY.replace("Acme", "NotAcme")), False),
        (["ready"], call("gh pr ready", READY.replace("marked as", "already")), False),
        (["ready"], call("gh pr ready", READY, at=800), False),
        (["ready"], call("cat notes.md", READY), False),
        (["draft"], call("gh pr ready", READY), False),
        (["draft"], call("gh pr ready --undo", 'Pull request #1 is converted to "draft"'), True),
        (["close"], call("gh pr close 1", "✓ Closed pull request acme/app#1 (Add)"), True),
        (["close"], call("gh issue close 1", "! Issue acme/app#1 (It) is already closed"), False),
        (["reopen"], call("gh issue reopen 1", "✓ Reopened issue acme/app#1 (It)"), True),
        (["--add-label A b"], call("gh issue edit 1 --add-label='c,a b'", ISSUE), True),
        (["--add-assignee Alice"], call("gh issue edit 1 --add-assignee @me", ISSUE), True),
        (["--add-label a", "--add-label b"], call("gh issue edit 1 --add-label a", ISSUE), False),
        (["--remove-label a"], call("gh issue edit 1 --add-label a", ISSUE), False),
        (["--add-label a"], call("gh issue edit 12 --add-label a", f"{ISSUE}2"), False),
    ],
)
def test_changes_of_state(moves, made, its_own):
    change = event("standing", "acme/app#1", since=900, moves=tuple(moves), viewer="alice")
    assert made_by(change, [made]) == its_own


def test_a_quiet_push_wakes_nobody_and_the_persons_amending_of_it_does(described, pr, pull):
    command = "git commit -qm 'Fix it' && git push -q"
    assert pr.in_a_turn(command, "", lambda: pull.push("Fix it\n\nWhy")) == []
    pull.repo.commits[pull.push("Fix it", force=True)].committed += 5
    assert "Force-pushed" in pr.one()


def test_going_back_to_a_commit_that_the_task_pushed_wakes_it(pr, pull):
    its = pull.repo.commit(pull.head, "Fix it")
    printed = f"   {pull.head[:7]}..{its[:7]}  topic -> topic"
    assert pr.in_a_turn("git push", printed, lambda: pull.change(head=its)) == []
    pr.hub.advance(1)
    pull.push()
    pr.one()
    pull.change(head=its)
    assert "Force-pushed" in pr.one()


@pytest.mark.parametrize(("by", "wake_ups"), [("alice", 0), ("bob", 1)])
def test_the_tasks_merge_ends_the_follow_without_waking_it(described, pr, pull, by, wake_ups):
    assert len(pr.in_a_turn("gh pr merge 1", "", lambda: pull.merge(by))) == wake_ups
    assert pr.hub.data("following")["follows"] == []


def test_the_tasks_gh_pr_ready_accounts_for_one_change_only(pr, pull):
    pull.change(draft=True)
    pr.one()
    assert pr.in_a_turn("gh pr ready", READY, lambda: pull.change(draft=False)) == []
    pr.hub.advance(1)
    for draft, words in [(True, "into a draft"), (False, "ready for review")]:
        pull.change(draft=draft)
        assert words in pr.one()


def test_under_one_login_only_the_person_wakes_the_task(hub, pr, pull):
    def work(turn):
        before, comment = pull.head, pull.comment("alice", "By the agent")
        pushed = f"To github.com:acme/app\n   {before[:7]}..{pull.push()[:7]}  topic -> topic"
        hub.poll()  # before the provider has reported the calls
        turn.host.report(ToolCall("1", "Bash", "gh pr comment 1 -F notes.md", pull.link(comment)))
        turn.host.report(ToolCall("2", "Bash", "git push", pushed))
        return "ok"

    idle, hub.agent.script = hub.agent.script, work
    hub.ok("send", pr.task, "Go")
    assert pr.wake_ups() == ["Go"]
    hub.agent.script = idle
    pull.comment("alice", "By the person")
    pull.push("By the person too")
    assert re.findall("By the .*", pr.one()) == ["By the person too", "By the person"]


def test_replies_go_to_the_right_thread_and_wake_only_others(
    described, with_graphql, hub, follow, pull
):
    root = pull.comment_on("bob", "a.py", 1, "Root")
    pr, other = follow(pull), follow(pull)
    pull.comment("bob", "General")
    pull.reply("bob", root, "In a thread")
    general, threaded = events_in(pr.one())
    other.wake_ups()
    assert "Only a thread on the diff" in hub.fails("reply", general, "", "--resolve", task=pr.task)
    assert hub.ok("reply", general, "To all", task=pr.task).endswith(pull.link(pull.comments[-1]))
    hub.ok("reply", threaded, "To the thread", "--resolve", task=pr.task)
    assert [comment.body for comment in pull.comments] == ["General", "To all"]
    assert (pull.inline[-1].root, pull.inline[-1].body) == (root.id, "To the thread")
    assert root.resolved_by == "alice"
    assert pr.news() == []
    assert re.search("To all.*To the thread.*was resolved", "".join(other.wake_ups()), re.DOTALL)
    for by, words in [(None, "reopened"), ("bob", "resolved")]:
        root.resolved_by = by
        assert words in pr.one()


def test_a_reply_in_an_issues_thread_stays_in_it(hub, follow, github):
    issue = github.issue()
    start = issue.comment("bob", "A question")
    thread = follow(issue, issue.link(start))
    issue.comment("bob", f"More on {issue.link(start)}")
    hub.ok("reply", events_in(thread.one())[0], "An answer", task=thread.task)
    assert issue.comments[-1].body == f"An answer\n\nIn reply to {issue.link(start)}"
    assert thread.news() == []


def test_a_reply_that_fails_says_what_was_done(with_graphql, hub, pr, pull, github):
    pull.comment_on("bob", "a.py", 1, "Root")
    (event_id,) = events_in(pr.one())
    reasons = {"message": "Validation Failed", "errors": [{"message": "one pending review"}]}
    github.fail("/replies", 422, reasons, times=1)
    assert "Validation Failed: one pending review" in hub.fails("reply", event_id, "One")
    github.just_before("/replies", lambda: github.fail("/graphql", 403, {"message": "No"}))
    assert "not resolved. The reply was posted" in hub.fails(
        "reply", event_id, "Three", "--resolve", task=pr.task
    )
    assert "403" in hub.fails("reply", event_id, "Four", "--resolve")
    assert [comment.body for comment in pull.inline] == ["Root", "Three"]
    assert pr.news() == []


def test_a_reply_is_never_called_posted_unless_it_was(hub, pr, pull, github):
    pull.comment("bob", "Why?")
    (event_id,) = events_in(pr.one())
    assert "65,536 characters" in hub.fails("reply", event_id, "x" * 65_537)
    github.fail("/comments$", 307, {"message": "Moved Permanently"}, times=1)
    assert "not a comment" in hub.fails("reply", event_id, "Moved")
    github.fail("/comments$", 429, headers={"retry-after": "90"}, times=1)
    assert "rate limit" in hub.fails("reply", event_id, "Too soon")
    github.requests.clear()
    assert "Try again in" in hub.fails("reply", event_id, "Still too soon")
    assert github.requests == []


def test_a_reply_after_an_unseen_rename_by_a_process_that_shows_no_token(hub, pr, pull, github):
    seen = {}

    def look():
        for child in psutil.Process().children():
            with contextlib.suppress(psutil.Error):
                if writer.__file__ in child.cmdline():
                    seen[child] = f"{child.cmdline()} {child.environ()}"

    pull.comment("bob", "Why?")
    (event_id,) = events_in(pr.one())
    pull.repo.rename("acme/new")
    github.just_before("/comments$", look)
    hub.ok("reply", event_id, "Parce que 😀")
    ((child, shown),) = seen.items()
    assert github.env["GH_TOKEN"] not in shown
    assert not child.is_running()
    assert pull.comments[-1].body == "Parce que 😀"


def test_a_bot_that_answers_every_reply_trips_the_breaker(hub, pr, pull):
    def answer(turn):
        link = pull.link(pull.comment("alice", "Done"))
        turn.host.report(ToolCall(link, "Bash", "gh pr comment 1 -F answer.md", link))
        return "ok"

    hub.agent.script = answer
    wake_ups = 0
    for n in range(14):
        pull.review("reviewer[bot]", f"Round {n}.")
        wake_ups += len(pr.news())
    assert (wake_ups, pr.row["stopped"]) == (11, True)
    hub.ok("release", hub.next_ask()["id"])
    assert re.findall(r"Round (\d+)", pr.wake_ups()[0]) == ["11", "12", "13"]


@pytest.mark.parametrize(("shown", "turns"), [("cat", 1), ("cat >/dev/null", 11)])
def test_an_exec_program_that_always_comments_cannot_loop(hub, pull, github, shown, turns):
    post = [tools.program("curl"), "-s", f"{github.url}/{API}", "-d", '{"body": "Seen"}']
    post += ["--noproxy", "*", "-H", f"authorization: Bearer {github.env['GH_TOKEN']}"]
    link = "grep -o 'https://[^\"]*#issuecomment-[0-9]*'"
    script = f"cat >/dev/null; {shlex.join(map(str, post))} | {link} | {shown}"
    hub.configure(providers={"bot": {"type": "exec", "command": ["sh", "-c", script]}})
    task = hub.spawn("Look", "--provider", "bot", "--follow", pull.url)
    for _ in range(turns):
        hub.poll()
        hub.ok("wait", task)
    assert len(pull.comments) == turns
    assert hub.data("following")["follows"][0]["stopped"] == (turns > 1)
