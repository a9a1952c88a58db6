import shutil

import pytest

from tests.support.forge import started
from tests.support.git import commit, git
from tests.support.mishaps import on_terminal
from zero_hub.api import Event
from zero_hub.follows.manager import FollowManager
from zero_hub.operations.placement import Placer
from zero_hub.operations.spawn import Spawner
from zero_hub.operations.task_factory import SpawnRequest
from zero_hub.workspaces.worktrees import Worktrees


def pushes_reach(forge, folder, home, branch="fix"):
    """A plain push does, and so does one with a lease after the commit is rewritten."""
    commit(folder, "more")
    forge.git(folder, "push")
    assert git(home, "rev-parse", f"refs/heads/{branch}") == git(folder, "rev-parse", "HEAD")
    git(folder, "commit", "--amend", "-m", "Reworded")
    forge.git(folder, "push", "--force-with-lease")
    forge.git(folder, "pull", "--ff-only")
    return git(home, "rev-parse", f"refs/heads/{branch}") == git(folder, "rev-parse", "HEAD")


def test_it_is_checked_out_followed_as_the_task_s_own_and_handed_over(hub, forge, feed):
    parted = git(hub.folder, "rev-parse", "HEAD")
    home = forge.open_pull("fix/ünï#1")
    forge.push("later")
    feed.lists_open_events = True
    feed.extra["open_events"] = [Event("c1", "bob asked for a test")]
    task, folder, warnings = started(hub, "--pr", "feed:a")
    assert (git(folder, "branch", "--show-current"), warnings) == ("fix/ünï#1", "")
    told = hub.agent.turn(task, 1).text
    assert "Take over the pull request https://forge.test/acme/app/pull/7" in told
    assert "bob asked for a test" in told
    row = hub.data("tasks")["tasks"][0]
    assert (row["label"], row["pull"]["number"]) == ("#7 Fix it", 7)
    assert f"{task}  Fix it  #7" in on_terminal(hub, 120, "tasks", env={"NO_COLOR": "1"})
    made = hub.inside(lambda s: s[Worktrees].containing(folder))
    assert (made.base, made.base_ref, made.pull) == (parted, "refs/remotes/origin/trunk", "feed:a")
    assert pushes_reach(forge, folder, home, "fix/ünï#1")
    assert git(hub.folder, "branch", "--show-current") == "trunk"
    assert f"{task} (#7 Fix it) also works on" in started(hub, "--pr", "feed:a")[2]


def test_a_branch_that_is_checked_out_gets_another_that_pushes_to_it(hub, forge):
    home = forge.open_pull()
    forge.git(hub.folder, "fetch")
    git(hub.folder, "checkout", "fix")
    git(hub.folder, "config", "push.default", "current")
    git(hub.folder, "config", "remote.pushDefault", "elsewhere")
    _, folder, warnings = started(hub, "--pr", "feed:a")
    assert f"checked out in {hub.folder}, so the worktree is on pr-7" in warnings
    assert pushes_reach(forge, folder, home)
    assert git(hub.folder, "config", "push.default") == "current"
    assert git(hub.folder, "rev-parse", "HEAD") == forge.head


def test_the_person_s_branch_is_used_only_if_it_has_nothing_of_its_own(hub, forge):
    forge.open_pull()
    git(hub.folder, "checkout", "-b", "fix")
    commit(hub.folder, "unpushed")
    git(hub.folder, "checkout", "trunk")
    assert "has commits that the pull request lacks" in started(hub, "--pr", "feed:a")[2]
    git(hub.folder, "branch", "--force", "fix", "trunk")
    _, folder, _ = started(hub, "--pr", "feed:a")
    made = hub.inside(lambda s: s[Worktrees].containing(folder))
    assert (made.branch, made.made_branch, made.head) == ("fix", False, forge.head)


@pytest.mark.parametrize(("branch", "local"), [("fix", "fix"), ("trunk", "pr-7")])
def test_a_push_reaches_a_fork_and_adds_no_remote(hub, forge, branch, local):
    git(hub.folder, "remote", "set-url", "origin", "git@forge.test:acme/app.git")
    home, trunk = forge.open_pull(branch, fork=True), git(forge.bare, "rev-parse", "trunk")
    _, folder, _ = started(hub, "--pr", "feed:a")
    assert git(folder, "branch", "--show-current") == local
    assert git(folder, "config", "remote.pr-7-fork.url") == "git@forge.test:bob/app.git"
    assert pushes_reach(forge, folder, home, branch)
    assert (git(hub.folder, "remote"), git(forge.bare, "rev-parse", "trunk")) == ("origin", trunk)


def test_a_clone_of_the_fork_alone_will_do(hub, forge):
    home = forge.open_pull(fork=True)
    git(hub.folder, "remote", "set-url", "origin", "https://forge.test/bob/app")
    assert pushes_reach(forge, started(hub, "--pr", "feed:a", "--branch", "mine")[1], home)


def test_where_pushing_is_not_allowed_both_are_told_and_a_push_goes_nowhere(hub, forge):
    forge.open_pull(fork=True, can_push=False)
    git(hub.folder, "config", "push.default", "current")
    task, folder, warnings = started(hub, "--pr", "feed:a")
    assert "may not push" in warnings
    assert "may not push" in hub.agent.turn(task, 1).text
    assert forge.run(folder, "push").returncode
    forge.git(folder, "pull")


def test_a_shallow_clone_of_one_branch(hub, forge):
    parted = forge.push("before")
    home = forge.open_pull()
    forge.push("after")
    shutil.rmtree(hub.folder)
    forge.git(hub.root, "clone", "--depth=1", f"file://{forge.bare}", hub.folder)
    git(hub.folder, "remote", "set-url", "origin", forge.url)
    _, folder, _ = started(hub, "--pr", "feed:a")
    assert hub.inside(lambda s: s[Worktrees].containing(folder)).base == parted
    assert pushes_reach(forge, folder, home)


@pytest.mark.parametrize("workspaces", [0, 1])
def test_a_number_in_a_repository_with_no_commit_is_not_another_ones(hub, forge, workspaces):
    if workspaces:
        hub.ok("workspaces", "add")
    git(hub.root, "init", "new")
    said = hub.fails("spawn", "--pr", "7", cwd=hub.root / "new")
    assert f"{hub.root / 'new'} is not a checkout with a remote on a forge" in said


def test_outside_its_checkout_the_workspace_is_found(hub, forge):
    forge.open_pull()
    assert "zero workspaces add" in hub.fails("spawn", "--pr", "feed:a", cwd=hub.root)
    assert "which repository 7 is in" in hub.fails("spawn", "--pr", "7", cwd=hub.root)
    hub.ok("workspaces", "add", forge.seed)
    workspace = hub.ok("workspaces", "add")
    assert hub.data("spawn", "--pr", "feed:a", cwd=forge.seed)["workspace"] == workspace
    assert "has no git remote" in hub.fails("spawn", "--pr", "feed:a", "--workspace", "seed")
    forge.git(hub.root, "clone", forge.url, "second")
    hub.ok("workspaces", "add", hub.root / "second")
    assert "Name one with --workspace" in hub.fails("spawn", "--pr", "feed:a", cwd=hub.root)


def test_the_hub_itself_can_start_one(hub, forge):
    forge.open_pull()
    hub.ok("workspaces", "add")

    async def start(services):
        opened = await services[FollowManager].open_topic("feed", "feed:a")
        spot = await services[Placer].for_pull(opened, None)
        request = SpawnRequest("Review", spot.folder, workspace=spot.workspace, origin="a rule")
        async with services[Spawner].start(request, spot, "Review") as ready:
            with ready.storing:
                return ready.task

    task = hub._await(start(hub.inside(lambda services: services)))
    assert git(hub.agent.turn(task.id, 1).launch.folder, "rev-parse", "HEAD") == forge.head


def test_bad_input_names_its_cause_and_leaves_nothing(hub, forge):
    before = forge.traces()

    def refusal(*more):
        said = hub.fails("spawn", "--pr", "feed:a", *more)
        assert forge.traces() == before
        return said

    assert "not a pull request" in refusal()
    for fields, cause in [
        ({"state": "merged"}, "already merged"),
        ({"state": "closed"}, "Reopen it"),
        ({"head_clone_url": ""}, "has been deleted"),
        ({"head_branch": "gone"}, "origin has no gone"),
        ({"head_branch": "a:refs/heads/trunk"}, "allows no branch"),
    ]:
        forge.open_pull(**fields)
        assert cause in refusal()
    forge.open_pull(fork=True)
    assert "no missing" in refusal("Go", "--file", "missing")
    assert "base of its own" in refusal("--base", "trunk")
    (hub.folder / ".git/config.lock").touch()
    assert "remove the .lock file" in refusal()
    forge.bare.rename(hub.root / "away")
    assert "Check the network" in refusal()
    assert hub.data("tasks")["tasks"] == []


@pytest.mark.parametrize("layout", ["odd name", "bare", "submodule", "partial", "detached"])
def test_repositories_as_people_have_them(hub, forge, layout):
    home, folder = forge.open_pull(fork=True), hub.root / "my [app] é*"
    match layout:
        case "bare":
            forge.git(hub.root, "clone", "--bare", forge.url, "app.git")
            git(hub.root / "app.git", "worktree", "add", folder, "trunk")
        case "submodule":
            forge.git(hub.folder, "submodule", "add", forge.url, "inner")
            folder = hub.folder / "inner"
        case "partial":
            git(forge.bare, "config", "uploadpack.allowFilter", "true")
            forge.git(hub.root, "clone", "--no-local", "--filter=blob:none", forge.url, folder)
        case _:
            forge.git(hub.root, "clone", "--origin", "my/forge", forge.url, folder)
            git(folder, "tag", "trunk")
            git(folder, "checkout", "--detach" if layout == "detached" else "-q")
    newest = forge.push("later")
    for option, expected in [("--base=default", newest), ("--worktree=fresh", "HEAD")]:
        _, made, _ = started(hub, "Go", option, cwd=folder)
        assert git(made, "rev-parse", "HEAD") == git(folder, "rev-parse", expected)
    _, made, _ = started(hub, "--pr", "feed:a", cwd=folder)
    assert (made / "fix.py").exists()
    assert pushes_reach(forge, made, home)


def test_one_that_a_crash_left_half_made_goes_at_the_next_start(hub, forge):
    forge.open_pull(fork=True)
    before = forge.traces()
    task, folder, _ = started(hub, "--pr", "feed:a")
    hub.ok("wait", task)
    (folder / "README").unlink()
    hub.ok("delete", task, "--confirm")
    [left] = hub.data("worktrees")["worktrees"]
    hub.inside(lambda s: s[Worktrees].update(left["id"], used=False, incomplete=True))
    hub.restart()
    assert forge.traces() == before


def test_a_word_is_no_pull_request(hub, forge):
    assert "takes a pull request's link or number, not 'fix'" in hub.fails("spawn", "--pr", "fix")
