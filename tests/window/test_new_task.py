"""The form that starts a task."""

import pytest

from tests.support.git import commit, git, repository


@pytest.fixture
def clone(hub):
    """A clone that is on a branch of its own, and behind its remote."""
    (origin := hub.root / "origin").mkdir()
    git(hub.root, "clone", repository(origin), "clone")
    git(hub.root / "clone", "switch", "--create", "mine")
    commit(origin, "newer")
    return hub.root / "clone"


def started(hub, person):
    person.see("— waiting")
    (row,) = hub.data("tasks")["tasks"]
    return row


def test_it_takes_the_prompt_at_once_and_starts_from_the_fetched_default_branch(hub, sit, clone):
    person = sit(folder=str(clone), size=(80, 24))
    person.press("ctrl+n", *"Fix the cart", "enter")
    row = started(hub, person)
    assert hub.agent.turn(row["id"], 1).text.endswith("Fix the cart")
    assert git(row["folder"], "branch", "--show-current").endswith("fix-the-cart")
    assert git(row["folder"], "rev-parse", "HEAD") == git(hub.root / "origin", "rev-parse", "HEAD")
    assert git(clone, "branch", "--show-current") == "mine"


def test_its_fields_reach_the_task_and_a_refusal_loses_nothing(hub, sit, clone):
    person = sit(folder=str(clone))
    person.press("ctrl+n", *"Look", "tab", "right", *["tab"] * 4, *"opus", "tab", "right", "tab")
    person.press(*"lots", "enter")
    person.see("lots", "Look", "opus", "budget")
    assert hub.data("tasks")["tasks"] == []
    person.press("ctrl+u", "enter")
    row = started(hub, person)
    assert (row["folder"], row["model"], row["permission"]) == (str(clone), "opus", "plan")
    person.press("ctrl+n")
    assert person.typed == ""


def test_a_prompt_is_kept_when_the_form_is_closed(hub, sit):
    person = sit()
    person.press("ctrl+n", *"Half a thought", "escape", "ctrl+n")
    assert person.typed == "Half a thought"
    assert "new worktree" not in person.see("this folder")


def test_the_pull_request_goes_to_spawn(hub, sit, clone):
    person = sit(folder=str(clone))
    person.press("ctrl+n", "tab", "tab")
    person.paste("shop:1\n")
    person.press("enter")
    person.see("shop:1 is not a pull request")


def test_a_workspace_holds_the_defaults(hub, sit, clone):
    defaults = ("--worktree=fresh", "--model=sonnet", "--permissions=accept-edits")
    hub.ok("workspaces", "add", clone, *defaults)
    person = sit(folder=str(clone))
    person.press("ctrl+n", *"Look")
    person.see("sonnet", "From this folder's commit")
    person.press("tab", "right", "enter")
    row = started(hub, person)
    made = (row["folder"], row["model"], row["permission"])
    assert made == (str(clone), "sonnet", "accept-edits")
