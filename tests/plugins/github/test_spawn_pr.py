from tests.support.forge import LocalForge, started
from tests.support.git import commit, git


def test_a_number_or_a_link_is_taken_over_in_a_worktree(hub, github):
    repo = github.repo("acme/app")
    forge = LocalForge(hub, host=repo.world.host)
    home = forge.open_pull(fork=True)
    git(forge.bare, "update-ref", "refs/pull/1/head", forge.head)
    git(home, "update-ref", "refs/heads/fix", forge.head)
    home.rename(home.with_name("fork.git"))
    pull = github.pull(repo.name, "Fix it", "bob", branch="fix", base="trunk", fork=True)
    pull.maintainer_can_modify = True
    repo.check(pull.head, "tests", "failure")
    task, folder, _ = started(hub, "--pr", "1")
    assert "tests" in hub.agent.turn(task, 1).text
    commit(folder, "more")
    forge.git(folder, "push")
    assert git(home.with_name("fork.git"), "rev-parse", "fix") == git(folder, "rev-parse", "HEAD")
    workspace = hub.ok("workspaces", "add")
    for target in ("#1", pull.url):
        row = hub.data("spawn", "--pr", target, cwd=hub.root)
        assert (row["workspace"], row["pull"]["number"]) == (workspace, 1)
