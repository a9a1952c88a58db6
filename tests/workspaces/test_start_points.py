import pytest

from tests.support.forge import started
from tests.support.git import commit, git, repository
from zero_hub import limits
from zero_hub.workspaces.branch_names import free_name, slug
from zero_hub.workspaces.remotes import Remote
from zero_hub.workspaces.worktrees import Worktrees


def at(folder):
    return git(folder, "branch", "--show-current"), git(folder, "rev-parse", "HEAD")


def test_the_default_branch_is_fetched_and_the_branch_is_named_after_the_task(hub, forge):
    git(hub.folder, "checkout", "-b", "mine")
    (hub.folder / "README").write_text("dirty")
    (hub.folder / ".git/index.lock").touch()
    before, newest = at(hub.folder), forge.push("new")
    _, folder, warnings = started(hub, "Fix the parser!", "--base", "default")
    assert (at(folder), warnings) == (("zero/fix-the-parser", newest), "")
    assert at(started(hub, "Fix the parser", "--base=default")[1])[0] == "zero/fix-the-parser-2"
    made = hub.inside(lambda s: s[Worktrees].containing(folder))
    assert (made.base_ref, made.base) == ("refs/remotes/origin/trunk", newest)
    assert (at(hub.folder), (hub.folder / "README").read_text()) == (before, "dirty")
    assert forge.run(folder, "rev-parse", "@{upstream}").returncode  # a push cannot reach trunk


def test_a_default_that_was_renamed_and_the_upstream_of_a_fork_s_clone(hub, forge):
    git(hub.folder, "remote", "rename", "origin", "upstream")
    git(hub.folder, "remote", "add", "origin", hub.root / "nowhere")
    newest = forge.push("new", "rel/2.x")
    git(forge.bare, "symbolic-ref", "HEAD", "refs/heads/rel/2.x")
    assert at(started(hub, "--base", "default")[1])[1] == newest


def test_with_no_remote_the_default_is_a_local_branch(hub):
    first = at(repository(hub.folder))[1]
    git(hub.folder, "checkout", "-b", "zero")
    commit(hub.folder, "mine")
    assert at(started(hub, "Größe ändern", "--base", "default")[1]) == ("zero-größe-ändern", first)


def test_bases_of_every_kind(hub, forge):
    first = at(hub.folder)[1]
    git(hub.folder, "tag", "-a", "-m", "One", "v1")
    second, third = forge.push("a"), forge.push("b", "ünï/#1")
    for base, expected in [
        ("origin/trunk", second),
        ("origin/HEAD", second),
        ("origin/trunk~1", first),
        ("ünï/#1", third),
        ("trunk", first),
        ("v1", first),
        (first[:9], first),
    ]:
        assert at(started(hub, "--base", base)[1])[1] == expected, base


def test_fresh_stays_at_the_folder_s_commit_and_says_that_it_is_behind(hub, forge):
    forge.push("a")
    forge.git(hub.folder, "fetch")
    task, folder, warnings = started(hub, "Go", "--worktree", "fresh")
    assert at(folder)[1] == at(hub.folder)[1]
    for told in (warnings, hub.agent.turn(task, 1).text):
        assert "1 commit behind origin/trunk" in told


def test_a_branch_is_made_or_taken_and_only_one_that_was_made_is_deleted(hub, forge):
    git(hub.folder, "branch", "mine")
    theirs = forge.push("a", "theirs")
    forge.git(hub.folder, "fetch")
    for name in ("mine", "feat/new"):
        task, folder, _ = started(hub, "--branch", name)
        assert at(folder) == (name, at(hub.folder)[1])
        hub.ok("delete", task, "--confirm")
    assert git(hub.folder, "branch", "--format=%(refname:short)").split() == ["mine", "trunk"]
    _, folder, _ = started(hub, "--branch", "theirs")
    assert git(folder, "rev-parse", "HEAD", "@{upstream}").split() == [theirs, theirs]


def test_bad_input_names_its_cause_and_leaves_nothing(hub, forge):
    git(hub.folder, "branch", "taken")
    (hub.folder / ".git/refs/heads/locked.lock").touch()
    before = forge.traces()
    for argv, cause in [
        (["--base=nothing"], "no branch, tag or commit 'nothing'"),
        (["--base=--help"], "no branch, tag or commit"),
        (["--base=origin/nothing"], "origin has no nothing"),
        (["--base="], "is empty"),
        (["--branch=a b"], "allows no branch named 'a b'"),
        (["--branch=-f"], "allows no branch"),
        (["--branch=trunk"], f"checked out in {hub.folder}"),
        (["--branch=taken", "--base=trunk"], "already has a branch taken"),
        (["--branch=taken/more"], "already has a branch taken"),
        (["--branch=locked"], "remove the .lock file"),
        (["--base=trunk", "--worktree=main"], "makes a new worktree"),
    ]:
        assert cause in hub.fails("spawn", "Go", *argv)
        assert forge.traces() == before


def test_a_remote_that_is_down_or_hangs_gives_what_was_last_fetched(hub, forge, monkeypatch):
    forge.bare.rename(hub.root / "away")
    task, _, warnings = started(hub, "Go", "--base", "default")
    assert "origin/trunk as last fetched" in warnings
    assert "may be old" in hub.agent.turn(task, 1).text
    assert "Check the network" in hub.fails("spawn", "--base", "origin/other")
    monkeypatch.setattr(limits, "BASE_FETCH_SECONDS", 0.2)
    git(hub.folder, "config", "remote.origin.uploadpack", "sleep 600; true")
    assert "more than 0.2 s" in started(hub, "--base", "origin/trunk")[2]


def test_several_at_once_fetch_and_get_branches_of_their_own(hub, forge):
    newest = forge.push("a")
    calls = [hub.begin("spawn", "Same", "--base", "default") for _ in range(4)]
    assert [call.result().stderr for call in calls] == [""] * 4
    made = [at(each["path"]) for each in hub.data("worktrees")["worktrees"]]
    assert (len(set(made)), {commit for _, commit in made}) == (4, {newest})


def test_a_fetch_outlasts_a_worktree_that_git_is_still_adding(hub, forge):
    git(hub.folder, "worktree", "add", "--detach", hub.root / "other")
    head, tried = hub.folder / ".git/worktrees/other/HEAD", hub.root / "tried"
    whole = head.read_text().strip()
    head.write_text("0" * 40 + "\n")
    second_time = f"test -e {tried} && echo {whole} > {head}; touch {tried}; git-upload-pack"
    git(hub.folder, "config", "remote.origin.uploadpack", second_time)
    newest = forge.push("a")
    _, folder, warnings = started(hub, "Go", "--base", "origin/trunk")
    assert (at(folder)[1], warnings) == (newest, "")


def test_a_workspace_holds_defaults_that_options_and_leads_override(hub, forge):
    usual = ["--base=default", "--model=small", "--permissions=accept-edits"]
    hub.ok("workspaces", "add", *usual)
    row = hub.data("spawn", "Tidy up")
    assert (at(row["folder"])[0], row["model"]) == ("zero/tidy-up", "small")
    assert row["permission"] == "accept-edits"
    assert hub.data("spawn", task=row["id"])["folder"] == row["folder"]
    row = hub.data("spawn", "--worktree=main", "--model=big", "--permissions=plan")
    assert (row["folder"], row["model"], row["permission"]) == (str(hub.folder), "big", "plan")
    changed = hub.data("workspaces", "set", "work", "--base=", "--budget=2.5")["defaults"]
    assert (changed["base"], changed["budget"], changed["model"]) == (None, 2.5, "small")
    assert "budget: 2.5" in hub.ok("workspaces")
    assert "one of" in hub.fails("workspaces", "add", hub.root, "--permissions=all")
    assert len(hub.data("workspaces")["workspaces"]) == 1


def test_names():
    assert slug("Make the parser accept every kind of quoted string") == (
        "make-the-parser-accept-every-kind-of"
    )
    assert (slug("x" * 99), slug("…!")) == ("x" * 40, "")
    assert free_name("zero/a", ["zero/A", "zero/a-2/b"]) == "zero/a-3"


@pytest.mark.parametrize(
    ("url", "fork"),
    [
        ("https://me@Forge.test/Acme/App", "https://me@Forge.test/bob/app"),
        ("git@forge.test:acme/app.git", "git@forge.test:bob/app.git"),
        ("ssh://git@ssh.forge.test:443/acme/app.git", "ssh://git@ssh.forge.test:443/bob/app.git"),
        ("work:acme/app", "work:bob/app"),
        ("git@other.test:acme/app.git", None),
        ("https://forge.test/acme/app2", None),
    ],
)
def test_a_remote_is_known_however_it_is_spelt_and_its_fork_is_spelt_alike(url, fork):
    remote, base = Remote("origin", url, url), "https://forge.test/acme/app.git"
    assert remote.is_at(base) == bool(fork)
    assert not fork or remote.sibling(base, "https://forge.test/bob/app.git") == fork
