"""Tells a home from a copy of it, whose store names another hub's processes and folders."""

import contextlib
import os
import shlex
import sqlite3
from collections.abc import Iterator
from pathlib import Path

import msgspec

from zero_hub.api import ZeroError
from zero_hub.files import inode, replace_file
from zero_hub.relay.home import Home
from zero_hub.relay.terminal import RUN_MARKER
from zero_hub.store.health import read_only

IDENTITY_FILE = "home.json"


class HomeIdentity(msgspec.Struct, frozen=True, omit_defaults=True):
    """Where a home's hub last ran. A home from 0.1.0 has none until a newer hub starts in it."""

    id: str = ""
    path: str = ""
    inode: tuple[int, int] | None = None
    """That of its data folder, which a rename keeps and a copy does not."""
    backup: bool = False
    left_out: tuple[str, ...] = ()
    """The secret settings that a backup does not have."""


def read_identity(home: Home) -> HomeIdentity:
    try:
        return msgspec.json.decode(Path(home.data, IDENTITY_FILE).read_bytes(), type=HomeIdentity)
    except (OSError, msgspec.DecodeError):
        return HomeIdentity()


def write_identity(home: Home, identity: HomeIdentity) -> None:
    replace_file(Path(home.data, IDENTITY_FILE), msgspec.json.encode(identity))


def new_identity(home: Home, key: str = "") -> HomeIdentity:
    return HomeIdentity(key or os.urandom(8).hex(), os.path.realpath(home.root), inode(home.data))


def claim(home: Home) -> None:
    """Refuse a backup or a copy. Of any other home, note where it now is."""
    known = read_identity(home)
    current = new_identity(home, known.id)
    if known == current:
        return
    original = None if known.inode == current.inode else _original(home, known)
    if known.backup or original:
        what = "a backup" if known.backup else f"a copy of {original}"
        raise ZeroError(
            f"{home.root} is {what}, so no hub runs in it.",
            f"`zero hub restore {shlex.quote(home.root)}` restores it into your ZERO_HOME, "
            "which may be this folder itself.",
            code="home_is_a_copy",
        )
    with contextlib.suppress(OSError):  # a full disk must not stop the start
        write_identity(home, current)


def is_another_home(home: Home, root: str | Path) -> bool:
    other = inode(Home(str(root)).store)
    return other is not None and inode(Home(str(root)).data) != inode(home.data)


def _original(home: Home, known: HomeIdentity) -> str | None:
    """The home that this is a copy of. If that has gone, this one was moved."""
    for root in _homes_named(home, known):
        if is_another_home(home, root) and known.id in ("", read_identity(Home(root)).id):
            return root
    return None


def _homes_named(home: Home, known: HomeIdentity) -> Iterator[str]:
    if known.path:
        yield known.path
    # With no identity, the store's own rows still tell where they came from.
    with contextlib.suppress(sqlite3.Error), read_only(Path(home.store)) as store:
        for (path,) in store.execute("SELECT json_extract(data, '$.path') FROM worktrees"):
            yield str(Path(str(path)).parent.parent)
        roots = "SELECT runs.id, json_extract(value, '$[0]') FROM runs, json_each(data, '$.roots')"
        for run, pid in store.execute(roots):
            import psutil

            with contextlib.suppress(psutil.Error, OSError, SystemError, TypeError):
                env = psutil.Process(pid).environ()
                if env.get(RUN_MARKER) == run:
                    yield Home.of(env).root
