import subprocess

import pytest

from zero_hub.api.agents import FolderPrograms, Project, active_prompts
from zero_hub.testing import wait_for


@pytest.fixture
def hub(hub):
    """Its agent would run a folder's `hooks` unless told not to, and its `plugin` in any case."""

    def folder_programs(project, program):
        files = project.find(program, "hooks", "plugin")
        unavoidable = any(each.name == "plugin" for each in files)
        return FolderPrograms(tuple(map(str, files)), unavoidable=unavoidable)

    hub.agent.folder_programs = folder_programs
    return hub


def git(hub, folder, *argv):
    who = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
    subprocess.run(["git", *who, *argv], cwd=folder, env=hub.env, check=True, capture_output=True)


def repository(hub, folder):
    folder.mkdir(exist_ok=True)
    (folder / "hooks").write_text("")
    for argv in (["init"], ["add", "hooks"], ["commit", "-m", "Add hooks"]):
        git(hub, folder, *argv)
    return folder


def trusted(hub, *options):
    return hub.agent.turn(hub.spawn("Go", *options), 1).launch.trusted


def asks(hub):
    return hub.data("list")["asks"]


def test_one_lasting_card_that_only_the_person_answers(hub):
    assert (trusted(hub), asks(hub)) == (None, [])
    repository(hub, hub.folder)
    task = hub.spawn()
    assert trusted(hub, "--worktree", "fresh") is False
    hub.advance(30 * 86400)
    hub.restart()
    (card,) = asks(hub)
    assert (card["question"], card["code"]) == (f"Trust {hub.folder}?", f"In {hub.folder}:\nhooks")
    assert hub.zero("answer", card["id"], "--yes", task=task).code != 0
    assert hub.zero("withdraw", card["id"], task=task).code != 0
    assert hub.zero("answer", card["id"], "Perhaps").code != 0
    hub.ok("answer", card["id"], "--yes")
    hub.restart()
    assert trusted(hub) is trusted(hub, "--worktree", "fresh") is True
    assert hub.ok("trusted").split() == ["FOLDER", "TRUSTED", str(hub.folder), "yes"]

    hub.ok("trusted", "remove", ".")
    assert trusted(hub) is False
    hub.ok("answer", asks(hub)[0]["id"], "--no")
    assert (trusted(hub), asks(hub)) == (False, [])


def test_a_workspace_is_trusted_but_not_a_repository_inside_it(hub):
    repository(hub, hub.folder)
    assert trusted(hub) is False
    hub.ok("workspaces", "add", hub.folder)
    assert (trusted(hub), asks(hub)) == (True, [])
    assert trusted(hub, "--cwd", repository(hub, hub.folder / "cloned")) is False


def test_a_folder_cannot_pose_as_a_worktree(hub):
    main, real, posing = repository(hub, hub.folder), hub.root / "real", hub.root / "posing"
    git(hub, main, "worktree", "add", real)
    posing.mkdir()
    (posing / ".git").write_text((real / ".git").read_text())
    assert (Project.around(real).main, Project.around(posing).main) == (main, posing)


def test_a_task_waits_where_its_cli_cannot_leave_them_out(hub):
    hub.configure(tasks={"max_running": 1})
    (hub.folder / "plugin").write_text("")
    first, second = hub.ok("spawn", "One"), hub.ok("spawn", "Two")
    wait_for(lambda: hub.row(first)["state"] == hub.row(second)["state"] == "needs-you")
    (card,) = asks(hub)
    assert hub.row(second)["detail"] == f"{card['id']}: It waits until you trust {hub.folder}."
    hub.ok("interrupt", second)
    hub.ok("answer", card["id"], "--no")
    wait_for(lambda: hub.row(first)["state"] == "failed")
    assert f"`zero trusted remove {hub.folder}`" in hub.row(first)["detail"]

    hub.ok("trusted", "remove", hub.folder)
    for task in (first, second):
        hub.ok("resume", task)
    hub.ok("answer", hub.next_ask()["id"], "--yes")
    assert "One" in hub.agent.turn(first, 1).text
    assert "Two" in hub.agent.turn(second, 1).text


@pytest.mark.parametrize(
    ("text", "active"),
    [
        ("Only words. `Hello!`", False),
        ("---\r\nname: a\r\ndescription: |\r\n  hooks: no\r\n---\r\nWords", False),
        ("\ufeff---\nname: a\nhooks:\n  Stop: []\n---\n", True),
        ('---\n"\\x68ooks": {}\n---\n', True),
        ("---\n  hooks: {}\n---\n", True),
        ("Status: !`make`", True),
    ],
)
def test_a_prompt_counts_only_if_it_can_run_or_allow_something(tmp_path, text, active):
    (path := tmp_path / "SKILL.md").write_text(text, "utf-8")
    assert active_prompts([path], {"name", "description"}) == ([path] if active else [])
