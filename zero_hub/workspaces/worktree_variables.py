"""A task's variables in a worktree: its own ports, and no paths into the original checkout."""

import contextlib
import os
import socket
import zlib
from collections.abc import Collection, Mapping, Sequence

from zero_hub import limits
from zero_hub.workspaces.editable_installs import editable_folders

_PORTS = range(20000, 30000, limits.PORTS_FOR_A_WORKTREE)  # below those that systems hand out
# These say where code is found or built, so they move even if the worktree has no such folder yet.
_CODE_PLACES = ("PATH", "PERL5LIB", "RUBYLIB", "GEM_HOME", "TARGET_DIR", "UV_PROJECT_ENVIRONMENT")
# Tools refuse one of these that does not exist.
_ENVIRONMENTS = ("VIRTUAL_ENV", "CONDA_PREFIX", "PYTHONHOME")


def choose_port(key: str, taken: Collection[int]) -> int:
    """The first of a free range. The key says where to begin, so that two hubs seldom meet."""
    first = zlib.crc32(key.encode()) % len(_PORTS)
    ranges = (port for port in (*_PORTS[first:], *_PORTS[:first]) if port not in taken)
    return next(filter(_is_free, ranges), _PORTS[first])


def moved(
    env: Mapping[str, str], originals: Sequence[str], path: str, *, untrusted: bool
) -> dict[str, str]:
    """The variables, with each path into an original checkout leading into the worktree.

    What only the original has, such as a key's file, stays. Nothing leads to a stranger's files.
    """
    # A repository of dotfiles holds the whole home, and with it every tool.
    home = f"{env.get('HOME', '')}/"
    roots = sorted((root for root in originals if not home.startswith(f"{root}/")), reverse=True)

    def move(name: str, entry: str) -> str | None:
        if not entry.startswith("/"):
            return None if untrusted and name == "PATH" else entry
        # The last part is not resolved, since an environment's `python` is a link to the system's.
        folder, last = os.path.split(entry)
        for spelling in (os.path.join(os.path.realpath(folder), last), os.path.realpath(entry)):
            root = next((root for root in roots if f"{spelling}/".startswith(f"{root}/")), None)
            if root and not f"{spelling}/".startswith(f"{path}/"):
                there = path + spelling.removeprefix(root)
                if not untrusted and (os.path.exists(there) or name.endswith(_CODE_PLACES)):
                    return there
                return None if name.endswith(_CODE_PLACES + _ENVIRONMENTS) else entry
        return entry

    # An environment outside the checkout stays, so the worktree's code must come before its links.
    active = env.get("VIRTUAL_ENV") or env.get("CONDA_PREFIX")
    folders = editable_folders(active) if active and move("VIRTUAL_ENV", active) == active else []
    linked = (each for each in folders if move("PYTHONPATH", each) != each)
    if search_path := os.pathsep.join(filter(None, [env.get("PYTHONPATH"), *linked])):
        env = {**env, "PYTHONPATH": search_path}
    result = {}
    for name, value in env.items():
        entries = [move(name, entry) for entry in value.split(os.pathsep)]
        if kept := [entry for entry in entries if entry is not None]:
            result[name] = os.pathsep.join(kept)
    return result


def _is_free(first: int) -> bool:
    with contextlib.suppress(OSError):
        for port in range(first, first + limits.PORTS_FOR_A_WORKTREE):
            with socket.socket() as probe:
                probe.bind(("127.0.0.1", port))
        return True
    return False
