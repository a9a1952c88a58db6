import pytest

from zero_github.standin import rest_json
from zero_hub.api import NEVER

MAIN = "acme/app@main"


@pytest.fixture
def repo(github):
    repo = github.repo()
    repo.check(repo.main, "tests", "success")
    return repo


def test_one_red_spell_is_one_item_however_many_commits_follow(repo, reads):
    branch = reads(MAIN)
    assert not branch.matching
    repo.check(repo.push(), "tests", "failure", log="Error: the parser broke")
    red = branch.one()
    assert "the parser broke" in red.body
    repo.check(repo.push(), "tests")
    assert branch.news() == []
    repo.check(repo.main, "tests", "failure")
    still = branch.one()
    assert (still.item.id, still.patience) == (red.item.id, NEVER)
    repo.check(repo.push("Only docs"), "docs", "success")
    assert branch.news() == []
    repo.status(repo.main, "deploy", "failure")
    assert branch.one().item.id == red.item.id
    repo.check(repo.push(), "tests", "success")
    repo.status(repo.main, "deploy", "success")
    green = branch.one()
    assert (green.item.id, green.item.matches) == (red.item.id, False)
    repo.check(repo.push(), "tests", "failure")
    assert branch.one().item.id != red.item.id


@pytest.mark.parametrize(("on_head", "reds"), [(None, 1), ("success", 0)])
def test_a_failure_behind_the_head_counts_unless_the_head_has_passed(repo, reads, on_head, reds):
    branch = reads(MAIN)
    repo.check(earlier := repo.push(), "tests")
    branch.news()
    repo.check(repo.push(), "tests", on_head)
    repo.check(earlier, "tests", "failure")
    assert len(branch.news() + branch.news()) == reds


def test_a_removed_check_keeps_it_red_for_a_day(hub, repo, reads):
    repo.check(repo.main, "old", "failure")
    branch = reads(MAIN)
    assert [event.item.title for event in branch.matching] == [f"github.com/{MAIN} is red"]
    hub.advance(86401)
    repo.check(repo.push(), "tests", "success")
    assert not branch.one().item.matches


def test_a_run_for_a_comment_says_nothing_of_the_branch(repo, reads, monkeypatch):
    usual = rest_json.workflow_run
    monkeypatch.setattr(
        rest_json, "workflow_run", lambda *a: usual(*a) | {"event": "issue_comment"}
    )
    branch = reads(MAIN)
    repo.check(repo.main, "greet", "failure", workflow="Greeter")
    assert branch.news() == []


def test_a_task_follows_it_for_nothing_while_it_is_quiet(hub, github, repo):
    task = hub.spawn("Watch", "--follow", MAIN)
    github.requests.clear()
    assert hub.news(task) == []
    assert sum(each.cost for each in github.requests) == 0 < len(github.requests)
    repo.check(repo.push(), "tests", "failure")
    assert "CI / tests failed on github.com/acme/app@main" in hub.news(task)[0]
    assert "404" in hub.fails("follow", "acme/app@mian", "--session", task)
