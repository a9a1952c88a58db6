"""Whether this hub is older than the installed version, and should restart."""

import os
import re

import zero_hub


def installation() -> tuple[int, int] | None:
    try:
        status = os.stat(zero_hub.__file__)
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns


_AT_START = installation()


def outdated_by(client_version: str) -> bool:
    """An install from git can replace our files and keep the version. Left running, the hub would
    then import new modules beside its old ones."""
    return _numbers(client_version) > _numbers(zero_hub.__version__) or installation() != _AT_START


def _numbers(version: str) -> list[int]:
    return [int(part) for part in re.findall(r"\d{1,9}", version)[:3]]
