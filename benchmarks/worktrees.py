"""A ready worktree, beside plain `git worktree add` and `cp` of the same files."""

import itertools
import subprocess
from pathlib import Path

from benchmarks.harness import report, scratch_hub, side_by_side
from zero_hub.testing import Daemon
from zero_hub.testing.scratch import ZERO


def run() -> None:
    _compare(5000, 5000, target=True)
    _compare(100, 1, target=False)


def _compare(tracked: int, ignored: int, *, target: bool) -> None:
    with scratch_hub() as hub:
        hub.add_agent("idle", "cat >/dev/null")
        _repository(hub, tracked, ignored)
        numbers = itertools.count()

        def plain() -> None:
            name = f"plain{next(numbers)}"
            _call(hub, "git", "worktree", "add", "--quiet", "-b", name, hub.root / name)
            _call(hub, "cp", "-a", "deps", hub.root / name)

        def ready() -> None:
            _call(hub, ZERO, "spawn", "--worktree", "fresh")

        ready()  # the hub starts
        times = side_by_side({"plain": plain, "ready": ready}, 5)
        for made in hub.data("worktrees")["worktrees"]:
            if len(list(Path(made["path"], "deps").glob("*/*"))) != ignored:
                raise RuntimeError(f"{made['path']} lacks some copies")
    ratio = times["ready"] / times["plain"]
    report(
        f"a ready worktree: {tracked:,} files, {ignored:,} copied",
        f"{times['ready']:.2f} s, {ratio:.2f} x git and cp ({times['plain']:.2f} s)",
        *(("1.3 x", ratio <= 1.3) if target else ("", None)),
    )


def _repository(hub: Daemon, tracked: int, ignored: int) -> None:
    for top, count in (("src", tracked), ("deps", ignored)):
        for number in range(count):
            file = hub.folder / top / f"part{number // 25}" / f"file{number}.js"
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text("".join(f"export const a{line} = {number};\n" for line in range(200)))
    for name in (".gitignore", ".worktreeinclude"):
        (hub.folder / name).write_text("deps/\n")
    who = ("-c", "user.name=Bench", "-c", "user.email=bench@example.com")
    for argv in (["init"], ["add", "."], [*who, "commit", "-m", "Start"], ["gc"]):
        _call(hub, "git", *argv)


def _call(hub: Daemon, *argv: str | Path) -> None:
    subprocess.run(argv, cwd=hub.folder, env=hub.env, check=True, capture_output=True)
