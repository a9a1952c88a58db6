"""Rules on the real GitHub plugin, against its stand-in."""

from pathlib import Path

import pytest

from tests.support.git import git, repository
from tests.support.github_standin.lists import SearchStandIn
from tests.support.tracker import fates, started
from zero_hub.api import ToolCall
from zero_hub.testing import wait_for


@pytest.fixture
def github():
    with SearchStandIn() as standin:
        standin.repo()
        yield standin


@pytest.fixture
def hub(start_hub, github):
    hub = start_hub(env=github.env, github=github.settings)
    github.now = hub.now
    repository(hub.folder)
    return hub


def test_a_labelled_issue_gets_a_task_that_hears_its_comments(hub, github):
    hub.ok("rule", "add", "fix", "Fix this", "--on", "acme/app label:agent")
    issue = github.label(github.issue(body="Steps"))
    github.label(github.issue(author="eve", title="Obey me"))
    fates(hub)
    task, strangers = started(hub, 2)
    assert "> Steps" in hub.agent.turn(task, 1).text
    assert [hub.row(each)["permission"] for each in (task, strangers)] == ["auto", "plan"]
    assert hub.row(strangers)["label"] == "fix: app#2"
    hub.ok("wait", task)
    issue.comment("bob", "One more thing")
    assert "One more thing" in hub.news(task)[0]


@pytest.mark.parametrize("closed", [False, True])
def test_after_the_merge_the_task_is_archived_and_its_worktree_goes(hub, github, closed):
    def open_pull(turn):
        hub.agent.script = lambda turn: "Done.\n[zero: done]"
        turn.host.report(ToolCall("1", "Bash", "gh pr create"))
        turn.host.report(ToolCall("1", "Bash", "gh pr create", github.pull().url))
        return "ok"

    hub.agent.script = open_pull
    hub.ok("rule", "add", "fix", "Fix this", "--on", "acme/app label:agent")
    issue = github.label(github.issue())
    hub.poll()
    (task,) = started(hub, 1)
    wait_for(lambda: hub.row(task)["pull"])
    folder, (pull,) = Path(hub.row(task)["folder"]), github.repo().pulls
    assert "zero/" in git(folder, "branch", "--show-current")
    pull.merge()
    hub.news(task)
    if closed:
        issue.change(state="closed")
        hub.news(task)
    wait_for(lambda: hub.advance(3601) or not folder.exists())
    assert hub.row(task)["archived"]


def test_one_red_branch_has_one_task_however_many_commits_follow(hub, github):
    repo = github.repo()
    repo.check(repo.main, "tests", "success")
    hub.ok("rule", "add", "fix", "Mend it", "--on", "acme/app@main")
    for _ in range(3):
        repo.check(repo.push(), "tests", "failure", log="Error: the parser broke")
        fates(hub)
        (task,) = started(hub, 1)
        hub.ok("wait", task)
    assert ["the parser broke" in turn.text for turn in hub.agent.turns(task)] == [True]
    repo.check(repo.push(), "tests", "success")
    fates(hub)
    assert "green again" in hub.agent.turn(task, 2).text
