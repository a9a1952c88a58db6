from tests.support.git import repository

ODD = "a\x1b[31m\nFORGED \x1b]0;title\x07b"


def test_a_folder_or_loop_with_escapes_and_a_newline_in_its_name_stays_text(hub):
    folder = hub.folder / ODD
    (folder / ".zero/agents").mkdir(parents=True)
    (folder / ".zero/agents/odd.md").write_text("Review.")
    repository(folder)
    (hub.home / "loops").mkdir(exist_ok=True)
    (hub.home / f"loops/{ODD}.md").write_text("Work.")
    hub.ok("workspaces", "add", folder)
    task = hub.spawn("Work", "--cwd", folder)
    other = hub.spawn("Work", "--cwd", folder, "--worktree", "fresh")
    hub.ok("watch", folder / "log", "--session", task)
    fork = hub.ok("fork", task, "Go on").split()[0]
    hub.ok("wait", fork)
    lists = ["tasks", "board", "list", "loops", "loop nothing", "workspaces", "worktrees", "doctor"]
    lists += ["following", f"watch list --session {task}", "agent list"]
    lists += [
        f"{each} {t}" for each in ("show", "transcript", "read", "why") for t in (task, other)
    ]
    shown = {line: hub.zero(*line.split(), cwd=folder) for line in lists}
    shown = {line: reply.stdout + reply.stderr for line, reply in shown.items()}
    assert {k: v for k, v in shown.items() if "\x1b" in v or "\nFORGED" in v} == {}
    assert "a\\x1b[31m\\nFORGED" in shown[f"transcript {task}"]
    assert hub.data("loops")["loops"][0]["name"] == ODD
