"""A task's own pull request: opening it, taking it over, replying on it and merging it."""

import re
import subprocess

from tests.forges.adapters.interface import COLLEAGUE, PERSON
from tests.forges.conftest import Listener, cards, eventually
from tests.support.forge import started
from tests.support.git import commit, git


def push(hub, folder, *argv):
    """As an agent would, with the hub's variables."""
    subprocess.run(["git", "push", "-q", *argv], cwd=folder, env=hub.env, check=True)


def event_of(words, told):
    return re.findall(r"\[(e_\d+)\]", told.partition(words)[0])[-1]


def merge_card(hub, pull):
    pull.finish_job(True)
    pull.approve()
    (card,) = eventually(hub, lambda: cards(hub))
    pull.wait_until_mergeable()
    return card


def test_the_branchs_pull_request_is_found_and_taken_over(hub, forge):
    forge.clone(hub)
    git(hub.folder, "switch", "-c", "fix/parser")
    commit(hub.folder, "cache.py")
    push(hub, hub.folder, "origin", "HEAD")
    task = hub.spawn()
    assert re.search("fix/parser has no (pull|merge) request", hub.fails("follow", task=task))
    pull = forge.pull(branch="fix/parser")
    assert hub.data("follow", task=task)["topics"][0]["topic"] == pull.topic

    head = git(hub.folder, "rev-parse", "HEAD")
    pull.finish_job(False, "FAILED test_parser")
    task, folder, warnings = started(hub, "--pr", pull.number)
    assert (git(folder, "rev-parse", "HEAD"), folder != hub.folder) == (head, True), warnings
    assert "FAILED test_parser" in Listener(hub, task).first
    commit(folder, "more")
    push(hub, folder)
    assert git(hub.folder, "rev-parse", "origin/fix/parser") == git(folder, "rev-parse", "HEAD")
    assert hub.data("show", task)["pull"]["url"] == pull.url


def test_a_task_follows_what_it_opens_and_is_not_told_of_its_own_comment(hub, owner):
    pull = owner.pull
    assert [(row["topic"], row["own"]) for row in hub.data("following")["follows"]] == [
        (pull.topic, True)
    ]
    owner.call(lambda: pull.comment_command("By the task", pull.comment(PERSON, "By the task")))
    pull.comment(PERSON, "By the person")
    told = owner.hears_up_to_now(pull)
    assert "You now follow this" in told
    assert re.findall(r"By the \w+", told) == ["By the person"]


def test_a_reply_goes_where_the_comment_is_and_wakes_nobody(hub, forge, agent, pull):
    link = pull.comment(COLLEAGUE, "Why a list?")
    pull.comment_on_line(COLLEAGUE, 7, "Should this expire?")
    told = agent.hears("Why a list?", "Should this expire?")
    words = "Réponse: `a` & <b>\n\nIt keeps the order."
    hub.ok("reply", link, words, task=agent.task)
    inline = event_of("Should this expire?", told)
    printed = hub.ok("reply", inline, "After an hour", "--resolve", task=agent.task)
    assert pull.comments() == [(COLLEAGUE, "Why a list?"), (PERSON, words)]
    assert pull.thread(7) == [(COLLEAGUE, "Should this expire?"), (PERSON, "After an hour")]
    assert pull.is_resolved(7) == forge.can_resolve
    assert forge.can_resolve or re.search("(not|nothing was|cannot) resolve", printed)
    assert not re.search("alice|was resolved", agent.hears_up_to_now(pull))


def test_a_yes_merges_only_the_commit_on_the_card(hub, owner):
    pull = owner.pull
    old = merge_card(hub, pull)
    assert (old["kind"], old["question"], old["expires"]) == ("merge", "Merge it?", None)
    assert f"Commit {pull.head[:7]} into main" in old["body"]
    assert "Checks: 1 passed\nApproved by: bob" in old["body"]
    pull.push()
    eventually(hub, lambda: not cards(hub))
    assert "withdrawn" in hub.fails("answer", old["id"], "--yes")

    card = merge_card(hub, pull)
    assert f"Commit {pull.head[:7]} into main" in card["body"]
    assert hub.data("merge", task=owner.task)["ask"] == card["id"], "a task only raises the card"
    hub.ok("wait", owner.task)
    assert hub.data("show", owner.task)["group"] == "ready"
    hub.restart()
    hub.advance(3 * 86400)
    assert not pull.merged
    hub.ok("answer", card["id"], "--yes")
    owner.hears("was merged into main")
    assert (pull.merged, cards(hub)) == (True, [])
    assert "already merged" in hub.ok("merge", owner.task)


def test_zero_merge_takes_neither_what_is_not_ready_nor_a_last_moment_push(hub, forge, owner):
    pull = owner.pull
    assert "approval" in hub.fails("merge", owner.task)
    merge_card(hub, pull)
    forge.just_before_merge(pull.push)
    assert "was not merged" in hub.fails("merge", owner.task)
    assert not pull.merged
    owner.hears("Pushed 1 commit")
    eventually(hub, lambda: not cards(hub))
    merge_card(hub, pull)
    assert hub.ok("merge", owner.task).startswith(f"Merged {pull.url} at {pull.head[:7]} (")
    assert pull.merged
