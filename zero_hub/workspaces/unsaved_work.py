"""What removing a worktree and its branch would lose, and saving that under a ref."""

import asyncio
import contextlib
import os
import re
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from zero_hub.api import one_line
from zero_hub.plurals import counted
from zero_hub.workspaces import included_files, submodules_and_lfs, unsaved_files
from zero_hub.workspaces.git import Git, GitFailed
from zero_hub.workspaces.unsaved_files import ProvidedFiles, UnsavedFiles
from zero_hub.workspaces.worktrees import Worktree

_LEFT_A_DETACHED_HEAD = re.compile(r"^checkout: moving from ([0-9a-f]{40,64}) to ", re.MULTILINE)
_NAMED = 3
_MOST_CANDIDATES = 50
_MOST_PATHS = 200


@dataclass(frozen=True)
class UnsavedWork:
    path: str
    files: UnsavedFiles
    commits: list[str]
    """Those that are not merged, newest first."""
    left_behind: list[str]
    """Those that only the checkout's own reflog has, which goes with the checkout."""
    submodule: str
    """One with commits that are not pushed."""

    def beyond_saving(self) -> list[str]:
        """What a ref in this repository cannot hold."""
        found = []
        if self.files.checkouts:
            found.append(f"it has another checkout in it, {_names(self.files.checkouts)}")
        if self.submodule:
            name = one_line(self.submodule, 100)
            found.append(f"its submodule {name} has commits that are not pushed")
        return found

    def reasons(self, *, ignored_too: bool = False) -> list[str]:
        """Why the worktree must stay. With `ignored_too`, ignored files are no reason."""
        files, found = self.files, []
        if files.changed:
            found.append(f"it has uncommitted changes to {self._sized(files.changed)}")
        if files.overlooked:
            found.append(f"git is told to overlook changes to {self._sized(files.overlooked)}")
        if files.ignored and not ignored_too:
            found.append(f"it has files that git ignores, such as {self._sized(files.ignored)}")
        if self.commits:
            count = counted(len(self.commits), "commit")
            found.append(f"it has {count} not merged, up to {self.commits[0][:12]}")
        if self.left_behind:
            left = self.left_behind[0][:12]
            found.append(f"commit {left} was made on a detached head, and no branch has it")
        return [*found, *self.beyond_saving()]

    def _sized(self, names: list[str]) -> str:
        size = format_size(unsaved_files.size_of(self.path, names))
        return f"{_names(names)} ({counted(len(names), 'file')}, {size})"


async def find(git: Git, worktree: Worktree, targets: Sequence[str] = ()) -> UnsavedWork:
    """`targets` are further refs that its work may have been merged into."""
    path, copies = worktree.path, []
    if worktree.copied:
        copies = (await included_files.select(git, worktree.source_checkout)).files
    source = str(worktree.source_checkout)
    files = await unsaved_files.find(
        git, path, ProvidedFiles(worktree.copied, worktree.copied_at, source, copies)
    )
    has_submodules = os.path.exists(Path(path, ".gitmodules"))
    return UnsavedWork(
        path,
        files,
        await _unmerged(git, worktree, targets),
        await _left_behind(git, path) if os.path.exists(path) else [],
        await submodules_and_lfs.unpushed(git, path) if has_submodules else "",
    )


async def save(git: Git, worktree: Worktree, work: UnsavedWork) -> str:
    """Make one commit with its files, whose parents are its commits and index. Gives the ref."""
    main, path = worktree.repository, worktree.path
    tips = await _tips(git, worktree)
    parents = [*tips, *work.left_behind]
    if os.path.exists(path):
        with contextlib.suppress(GitFailed):  # an index with conflicts has no tree
            staged = await git(path, "write-tree")
            if work.files.changed and tips:
                parents.append(await git.commit_tree(main, staged, tips[:1], "Staged changes"))
        tree = await _tree_of_files(git, path, work.files, tips[:1])
    else:
        tree = f"{parents[0]}^{{tree}}"
    commit = await git.commit_tree(main, tree, parents, f"Unsaved work of {worktree.branch}")
    ref = f"refs/zero/saved/{worktree.id}-{commit[:7]}"
    await git(main, "update-ref", ref, commit)
    return ref


async def in_programs(path: str) -> str:
    """Why its folder must stay for the programs that run there, such as a watched command."""
    from zero_hub.host.process_info import command_of, working_in

    running = await asyncio.to_thread(working_in, path)
    named = [f"`{one_line(command_of(each), 80)}` (pid {each.pid})" for each in running[:_NAMED]]
    return f"it is in use by {', '.join(named)}" if named else ""


def format_size(size: float) -> str:
    for unit in ("B", "KiB", "MiB"):
        if size < 1024:
            return f"{size:.0f} {unit}"
        size /= 1024
    return f"{size:.1f} GiB"


def _names(names: Sequence[str]) -> str:
    shown = (os.fsencode(name).decode(errors="replace") for name in sorted(names)[:_NAMED])
    return one_line(", ".join(shown), 200)


async def _tips(git: Git, worktree: Worktree) -> list[str]:
    """Its head, then its branch. Git knows the head even when the folder has gone."""
    checkouts = await git.checkouts(Path(worktree.repository))
    heads = [each.head for each in checkouts if each.path == Path(worktree.path)]
    branch = await git.commit(worktree.repository, f"refs/heads/{worktree.branch}")
    return list(dict.fromkeys(filter(None, [*heads, branch])))


async def _unmerged(git: Git, worktree: Worktree, more_targets: Sequence[str]) -> list[str]:
    main, own = worktree.repository, f"refs/heads/{worktree.branch}"
    first = (await git.checkouts(Path(main)))[0]
    names = ["refs/remotes/origin/HEAD", worktree.base_ref, *more_targets]
    # A detached head, as when the person looks at this very work, keeps nothing for long.
    if not first.head or first.branch not in ("", worktree.branch):
        names.append("HEAD")
    found = [await git.commit(main, name) for name in names if name and name != own]
    targets = list(dict.fromkeys(filter(None, found)))
    # The forge keeps what a pull request had, and the person's own branch stays.
    kept = [*targets, *(pull.head for pull in worktree.merged if pull.head)]
    kept += [worktree.fetched] if worktree.fetched else []
    kept += [] if worktree.made_branch else [own]
    # What it began with is not its work, as long as another branch still has that.
    holders = await git(
        main, "for-each-ref", "--format=%(refname)", "--contains", worktree.base, "refs/heads"
    )
    kept += [worktree.base] if set(holders.splitlines()) - {own} else []
    unmerged = []
    for tip in await _tips(git, worktree):
        commits = (await git(main, "rev-list", "--ignore-missing", tip, "--not", *kept)).split()
        if commits and not await _was_rewritten_into(git, main, tip, targets):
            unmerged += commits
    return list(dict.fromkeys(unmerged))


async def _was_rewritten_into(git: Git, main: str, tip: str, targets: Sequence[str]) -> bool:
    """Whether a target has all of its changes, as after a squash or a rebase.

    That is so if merging it would change nothing. Later work on the same lines hides this, so the
    target's earlier commits that touch the same files are tried too.
    """
    for target in targets:
        with contextlib.suppress(GitFailed):  # as with no common history, or a git before 2.38
            paths = await git.paths(
                main, "diff", "--name-only", "--no-renames", f"{target}...{tip}"
            )
            if not paths:  # its commits undo each other, and so are nowhere else
                continue
            literal = [f":(literal){path}" for path in paths[:_MOST_PATHS]]
            touching = await git(main, "rev-list", "--reverse", f"{tip}..{target}", "--", *literal)
            earlier = touching.split()[:_MOST_CANDIDATES]
            for commit in dict.fromkeys([target, *earlier] if earlier else []):
                with contextlib.suppress(GitFailed):  # a conflict
                    merged = await git(main, "merge-tree", "--write-tree", commit, tip)
                    if merged == await git(main, "rev-parse", f"{commit}^{{tree}}"):
                        return True
    return False


async def _left_behind(git: Git, path: str) -> list[str]:
    if not await git.commit(path, "HEAD"):
        return []
    moves = await git(path, "log", "--walk-reflogs", "--format=%gs", "HEAD", "--")
    heads = set(_LEFT_A_DETACHED_HEAD.findall(moves))
    if not heads:
        return []
    alone = await git(path, "rev-list", "--ignore-missing", *heads, "--not", "--all")
    return [each for each in alone.split() if each in heads]


async def _tree_of_files(git: Git, path: str, files: UnsavedFiles, head: list[str]) -> str:
    names = (*files.changed, *files.overlooked, *files.ignored)
    with tempfile.TemporaryDirectory() as scratch:
        apart = replace(git, variables={"GIT_INDEX_FILE": f"{scratch}/index"})
        await apart(path, "read-tree", *(head or ["--empty"]))
        await apart.update_index(path, map(os.fsencode, names))
        return await apart(path, "write-tree")
