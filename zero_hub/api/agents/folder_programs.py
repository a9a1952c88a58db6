"""What a folder's own files would have a CLI run, which needs the person's trust."""

import contextlib
import os
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

from zero_hub.api.agents.launch import Program

_LONGEST_FILE = 1 << 20


@dataclass(frozen=True, slots=True)
class FolderPrograms:
    """A provider's account of the hooks, servers, plugins and allow-rules in a folder."""

    files: tuple[str, ...] = ()
    """The paths of the files that have them. With none, the person is not asked."""
    trusted: bool = False
    """Whether the CLI's own record says that the person trusts the folder."""
    unavoidable: bool = False
    """Whether the CLI loads some however it is launched, so that the task must wait for trust."""


@dataclass(frozen=True, slots=True)
class Project:
    """Where a task's folder lies. Outside a git repository, `top` and `main` are the folder."""

    folder: Path
    top: Path
    """The root of its checkout."""
    main: Path
    """The root of the repository's main checkout, whose trust a worktree inherits."""
    is_repository: bool

    @classmethod
    def around(cls, folder: Path) -> "Project":
        """Find it from git's files, with no program run in a folder that nobody trusts yet."""
        top = next((at for at in (folder, *folder.parents) if os.path.exists(at / ".git")), None)
        if top is None:
            return cls(folder, folder, folder, False)
        main = top
        with contextlib.suppress(OSError, ValueError):  # only a worktree has these files
            own = top / _text(top / ".git").removeprefix("gitdir:").strip()
            shared = (own / _text(own / "commondir").strip()).resolve()
            # Any folder can claim to be a worktree, so the repository must say so too.
            listed = (own / _text(own / "gitdir").strip()).resolve()
            if own.resolve().parent == shared / "worktrees" and listed == top.resolve() / ".git":
                main = shared.parent if shared.name == ".git" else shared
        return cls(folder, top, main, True)

    @property
    def path_down(self) -> list[Path]:
        """The folders from `top` down to `folder`."""
        up = (self.folder, *self.folder.parents)
        return [each for each in reversed(up) if each.is_relative_to(self.top)]

    def find(self, program: Program, *patterns: str) -> list[Path]:
        """The matches in the folder and above it. What is in `HOME` itself is the person's own."""
        home = Path(program.env.get("HOME", "/")).resolve()
        searched = [at for at in (self.folder, *self.folder.parents) if not home.is_relative_to(at)]
        return [path for at in searched for each in patterns for path in sorted(at.glob(each))]

    def own_files(self, *names: str) -> list[Path]:
        """From the checkout's root down, each folder's first of those names. No link leads out."""
        firsts = [
            next(filter(os.path.isfile, (at / n for n in names)), None) for at in self.path_down
        ]
        return [path for path in firsts if path and path.resolve().is_relative_to(self.top)]


def folder_text(path: Path) -> str:
    """The text of a file that anyone may have written. Empty if it is no readable file."""
    try:
        return _text(path)
    except OSError:
        return ""


def active_prompts(paths: Iterable[Path], plain_keys: Collection[str]) -> list[Path]:
    """The Markdown files that run a command, or whose front matter has more than `plain_keys`."""

    def is_active(text: str) -> bool:
        front = re.match(r"\s*---(.*?)(?:^---|\Z)", text, re.DOTALL | re.MULTILINE)
        lines = [line for line in (front[1] if front else "").splitlines() if line.strip()]
        keys = lines[:1] + [line for line in lines if line[0] not in " \t#-"]
        runs = re.search(r"(?<!\S)!`|```!", text)
        return bool(runs) or any(line.partition(":")[0] not in plain_keys for line in keys)

    return [path for path in paths if not (text := folder_text(path)) or is_active(text)]


def _text(path: Path) -> str:
    if not path.is_file() or path.stat().st_size > _LONGEST_FILE:
        raise OSError(f"{path} is not an ordinary file of a readable size")
    return path.read_text("utf-8-sig", errors="replace")
