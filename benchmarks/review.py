"""`zero diff` beside git, and the Changes pane, on a small and a huge change."""

import os
import shutil
import statistics
import subprocess
import sys
from functools import partial
from pathlib import Path

from benchmarks.harness import report, report_delays, scratch_hub, side_by_side
from benchmarks.window import on_a_terminal
from tests.support.git import git, repository
from zero_hub.testing import Daemon
from zero_hub.testing.scratch import ZERO

_FILES, _ROUNDS = 2_000, 21
_CHANGES = {"3 files, 30 lines": (3, 10), "200 files, 20,000 lines": (200, 100)}


def _code(name: str, lines: int) -> str:
    return "".join(f'{name}_{n} = compute("{name}", {n})  # a line\n' for n in range(lines))


def _changed_task(hub: Daemon, files: int, lines: int) -> tuple[str, Path]:
    """A third of its files are committed, a third are edited and a third are new."""
    row = hub.data("spawn", "--worktree", "fresh")
    folder = Path(row["folder"])
    for kind in range(3):
        for n in range(kind, files, 3):
            with (folder / f"{'new' if kind == 2 else 'src'}{n:04}.py").open("a") as file:
                file.write(_code(f"added{n}", lines))
        if kind == 0:
            git(folder, "commit", "-am", "Work")
    (folder / "zz.py").write_text("the_end\n")
    # Git reads a file again if it is as new as the index, as all are just after a checkout.
    for file in folder.glob("*.py"):
        os.utime(file, (1e9, 1e9))
    git(folder, "status")
    return row["id"], folder


def _command(hub: Daemon, what: str, task: str, folder: Path) -> None:
    index, scratch = git(folder, "rev-parse", "--git-path", "index"), hub.root / "scratch"
    apart = {
        "GIT_INDEX_FILE": str(scratch / "index"),
        "GIT_OBJECT_DIRECTORY": str(scratch),
        "GIT_ALTERNATE_OBJECT_DIRECTORIES": str(hub.folder / ".git/objects"),
    }

    def run(*argv: str, env: dict[str, str] = hub.env) -> bytes:
        return subprocess.run(argv, cwd=folder, env=env, capture_output=True, check=True).stdout

    def by_hand() -> bytes:
        scratch.mkdir()
        shutil.copy2(index, scratch)
        run("git", "add", "--all", env=hub.env | apart)
        patch = run(
            "git", "diff", "--cached", "--binary", "--merge-base", "trunk", env=hub.env | apart
        )
        shutil.rmtree(scratch)
        return patch

    ours, python = partial(run, ZERO, "diff", task), partial(run, sys.executable, "-c", "pass")
    assert ours() == by_hand()
    times = side_by_side({"zero": ours, "python": python, "git": by_hand}, _ROUNDS)
    ratio = times["zero"] / (times["python"] + times["git"])
    each = ", ".join(f"{name} {seconds * 1000:.0f} ms" for name, seconds in times.items())
    report(f"zero diff, {what}", f"{ratio:.2f} × ({each})", "1.5 ×", ratio <= 1.5)


def _pane(hub: Daemon, what: str, task: str, *, scrolls: bool) -> None:
    env = {**hub.env, "TERM": "xterm-256color", "COLORTERM": "truecolor", "ZERO_OPEN_TASK": task}
    opening, moves = [], []
    for _ in range(3):
        with on_a_terminal([ZERO], env) as screen:
            screen.wait_for("Message")
            screen.rest(0.7)
            opening.append(screen.time(partial(screen.press, "\x0c"), "added2_1"))
            moves += [screen.time(partial(screen.press, "j"), "▌") for _ in range(5)]
            for key, words in [("G", "the_end"), ("g", "added2_1")] if scrolls else []:
                moves.append(screen.time(partial(screen.press, key), words))
            moves += [
                screen.time(partial(screen.press, "n"), "▌") for _ in range(8 if scrolls else 2)
            ]
    report(f"The pane opens in a new window, {what}", f"{statistics.median(opening) * 1000:.0f} ms")
    report_delays(f"A move in it, {what}", moves, 100)


def run() -> None:
    with scratch_hub() as hub:
        hub.add_agent("quiet", "true")
        repository(hub.folder)
        for n in range(_FILES):
            (hub.folder / f"src{n:04}.py").write_text(_code(f"old{n}", 20))
        git(hub.folder, "add", "--all")
        git(hub.folder, "commit", "-m", "Start")
        for what, (files, lines) in _CHANGES.items():
            task, folder = _changed_task(hub, files, lines)
            _command(hub, what, task, folder)
            _pane(hub, what, task, scrolls=files > 3)
