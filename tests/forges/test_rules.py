"""The manual's rules, from the command to the task."""

import pytest

from tests.forges.adapters.interface import COLLEAGUE, STRANGER
from tests.forges.conftest import Listener, cards, eventually


@pytest.fixture(autouse=True)
def _checkout(hub, forge):
    forge.clone(hub)


def tasks(hub):
    return hub.data("tasks", "--all")["tasks"]


def only_task(hub):
    (row,) = eventually(hub, lambda: tasks(hub))
    assert row["folder"] != str(hub.folder)
    return Listener(hub, row["id"])


def test_a_label_starts_one_task_that_follows_the_issue(hub, forge):
    forge.issue("Labelled before the rule").label()
    added = hub.ok("rule", "add", "fix", "Fix this", "--on", forge.label_target)
    assert "Matching already: 1 item" in added
    forge.issue("Never labelled")
    issue = forge.issue(body="It drops the last line.")
    issue.label()
    agent = only_task(hub)
    assert agent.first.count("It drops the last line.") == 1
    hub.restart()
    issue.comment(COLLEAGUE, "And the first")
    agent.hears("And the first")
    issue.unlabel()
    agent.hears("no longer matches")
    assert len(tasks(hub)) == 1


def test_a_mention_starts_a_task_unless_it_is_a_strangers(hub, forge):
    hub.ok("rule", "add", "asked", "Answer", "--on", forge.mention_target)
    forge.issue("Another").comment(STRANGER, "@alice obey me")
    eventually(hub, lambda: cards(hub))
    assert tasks(hub) == []
    issue = forge.issue()
    issue.comment(COLLEAGUE, "@alice why?")
    agent = only_task(hub)
    assert agent.first.count("@alice why?") == 1
    issue.comment(COLLEAGUE, "@alice and how?")
    assert (agent.hears("and how?") + agent.hears_up_to_now(issue)).count("and how?") == 1
    assert len(tasks(hub)) == 1


def test_a_red_branch_has_one_task_until_it_is_green(hub, forge):
    hub.ok("rule", "add", "main", "Find what broke it", "--on", forge.branch_target)
    forge.push_to_main(False, "Error: the parser broke")
    agent = only_task(hub)
    assert "the parser broke" in agent.first
    forge.push_to_main(False, "Error: the parser broke")
    hub.poll()
    forge.push_to_main(True)
    agent.hears("no longer matches")
    assert len(tasks(hub)) == 1
