"""What a look at the stamps must show. No test here leaves the finding to a sweep."""

import pytest

from tests.plugins.gitlab.conftest import Follower, pass_time
from zero_hub.api.forges.driver import item_poller


@pytest.fixture(autouse=True)
def _no_sweeps(monkeypatch):
    monkeypatch.setattr(item_poller, "_SWEEP_POLLS", 10**12)


def quiet(hub, *items):
    """A task that follows them, once `updated_at` is over a minute old and all has been read."""
    agent = Follower(hub, items[0].url)
    for item in items[1:]:
        hub.ok("follow", item.url, task=agent.task)
    for _ in range(3):
        pass_time(hub, 130)
    return agent


def asked(hub, lab, change=lambda: None):
    with lab.lock:
        lab.requests.clear()
        change()
    pass_time(hub, 130)
    return {each.template for each in lab.requests}


def test_while_nothing_changes_only_graphql_is_asked(hub, lab, project, mr):
    issue = project.issue()
    for item in (mr, issue):
        item.comment("bob", "Earlier")
    agent = quiet(hub, mr, issue)
    assert asked(hub, lab) == {"graphql"}
    for item in (mr, issue):
        item.comment("bob", f"News of {item.sign}")
        agent.hears(f"News of {item.sign}")


@pytest.mark.parametrize("has_graphql", [True, False])
def test_what_follows_a_change_within_a_minute_does_not_move_updated_at(hub, lab, mr, has_graphql):
    lab.has_graphql = has_graphql
    agent = quiet(hub, mr)
    note = mr.comment("bob", "First")
    agent.hears("First", step=1)
    note.edit("Second")
    mr.request_changes()
    agent.hears("Second", "requested changes")


def test_a_moved_base_is_checked_for_conflicts_only_when_asked(hub, lab, mr):
    agent = quiet(hub, mr)
    move_base = lambda: setattr(mr, "unchecked", True)  # noqa: E731
    assert asked(hub, lab, move_base) == {"graphql", "projects/%s/merge_requests"}
    mr.unchecked = mr.conflicts = True
    agent.hears("conflicts with main")


def test_the_end_of_a_slow_check_is_heard_and_so_is_falling_behind(hub, lab, project, mr):
    project.merge_method, mr.checking = "ff", True
    mr.pipeline().job("tests", "success")
    agent = quiet(hub, mr)
    assert asked(hub, lab) == {"graphql"}
    mr.checking = False
    agent.hears("Ready to merge")
    pass_time(hub, 130)
    mr.behind = True
    agent.hears("it is behind main")


def test_many_projects_fit_the_limit_on_complexity(hub, lab):
    requests = [lab.project(f"acme/app{n}").merge_request() for n in range(15)]
    quiet(hub, *requests)
    assert asked(hub, lab) == {"graphql"}


def test_a_follow_and_a_reply_survive_a_move_to_another_group(hub, project, mr):
    agent = quiet(hub, mr)
    project.rename("other/team/app")
    mr.comment("bob", "Still there?")
    told = agent.hears("Still there?", "It has moved to other/team/app!1")
    hub.ok("reply", told.partition("Still")[0].rpartition("[")[2].partition("]")[0], "Yes")
    assert mr.notes[-1].body == "Yes"


@pytest.mark.parametrize(("limit", "seconds"), [(2000, 4), (100, 12)])
def test_the_pace_follows_the_limit_that_gitlab_states(hub, lab, mr, limit, seconds):
    lab.per_minute = limit
    quiet(hub, mr)
    for _ in range(2):  # Looks fall on the multiples of their period.
        due = hub.data("following")["follows"][0]["nextRead"]
        assert (due % seconds, due <= hub.now() + seconds) == (0, True)
        pass_time(hub, max(due - hub.now(), 0) + 0.01)
    assert f"of {limit:,}" in hub.ok("following")
