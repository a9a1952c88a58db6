import re

import pytest

from tests.forges.conftest import cards, eventually
from tests.plugins.gitlab.conftest import Follower, owner_of, status
from tests.support.gitlab.projects import MAINTAINER


@pytest.fixture(autouse=True)
def _green(mr):
    mr.pipeline().job("tests", "success")


def ready(hub, mr):
    owner = owner_of(hub, mr)
    eventually(hub, lambda: cards(hub))
    return owner


def test_all_blockers_are_named_though_gitlab_names_one(hub, project, mr):
    project.premium = project.needs_resolved_threads = mr.conflicts = True
    project.approvals_required = 1
    mr.start_thread("bob", "Why?")
    mr.set_draft(True)
    blockers = (
        "it conflicts with main; it needs 1 approval; 1 thread must be resolved; it is a draft"
    )
    assert blockers in status(hub, mr.url)


@pytest.mark.parametrize(
    ("blocker", "words"),
    [
        ("merge_request_blocked", "it depends on another merge request"),
        ("jira_association_missing", "GitLab says `jira_association_missing`"),
        ("need_rebase", "it is behind main"),
        ("approvals_syncing", "still working out"),
    ],
)
def test_other_blockers(hub, mr, blocker, words):
    mr.blocker = blocker
    assert words in status(hub, mr.url)


@pytest.mark.parametrize(
    ("setting", "value", "how"),
    [("squash_option", "always", "(squash)"), ("merge_method", "ff", "(fast-forward)")],
)
def test_it_merges_as_the_project_asks(hub, project, mr, setting, value, how):
    setattr(project, setting, value)
    assert how in hub.ok("merge", ready(hub, mr).task)
    assert mr.state == "merged"


def test_a_401_from_the_merge_is_not_blamed_on_the_token(hub, lab, project, mr):
    owner = ready(hub, mr)
    lab.just_before("/merge$", lambda: setattr(project, "mergers", MAINTAINER + 10))
    assert "may not merge there" in hub.fails("merge", owner.task)
    hub.poll()
    assert "Trouble" not in hub.ok("following")


def test_a_merge_train_is_joined_and_its_failure_is_not_the_heads(hub, project, mr):
    project.premium = project.merge_trains = True
    owner = ready(hub, mr)
    assert "queue" in hub.ok("merge", owner.task)
    assert (mr.state, mr.on_train) == ("opened", True)
    hub.poll()
    mr.head_pipeline.job("tests", "failed", "FAILED test_together")
    mr.drop_from_train()
    told = owner.hears("the pipeline did not succeed", "FAILED test_together")
    assert "failed in the merge queue" in told
    assert "Check tests failed on" not in told


def test_a_trains_409_need_not_mean_a_push(hub, project, mr):
    project.premium = project.merge_trains = True
    owner = ready(hub, mr)
    mr.auto_merge = True
    assert "already set to Auto-Merge" in hub.fails("merge", owner.task)


def test_auto_merge_that_is_aborted_comes_with_the_reason(hub, mr):
    mr.set_auto_merge()
    agent = Follower(hub, mr.url)
    mr.abort_auto_merge("the target branch was changed")
    agent.hears("Auto-merge was switched off: the target branch was changed")


@pytest.mark.parametrize(
    ("path", "part"), [("/jobs", "checks"), ("/discussions", "comments"), ("/approvals", "rules")]
)
def test_it_is_not_ready_while_a_part_is_refused(hub, lab, mr, path, part):
    agent = Follower(hub, mr.url)
    assert "Ready to merge" in agent.first
    with lab.lock:
        lab.broken[path] = 400
        mr.push()
        mr.pipeline().job("tests", "success")
    verdict = f"eady to merge at {mr.head[:7]}"
    told = eventually(hub, lambda: re.search(f"(?:R|Not r){verdict}: .*? ·", agent.news()))
    assert told[0] == f"Not r{verdict}: its {part} cannot be read ·"
    lab.broken.clear()
    agent.hears(f"R{verdict}")
