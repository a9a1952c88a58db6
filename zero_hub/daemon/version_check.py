"""Whether this hub is older than the installed version, and should restart."""

import contextlib
import os
import re
from collections.abc import Iterator

import zero_hub
from zero_hub.api import ZeroError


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


@contextlib.contextmanager
def naming_an_upgrade() -> Iterator[None]:
    """A module that is loaded on first use may have moved in the version that is now installed."""
    try:
        yield
    except (ImportError, ZeroError) as error:
        failed_import = isinstance(error, ImportError) or isinstance(error.__cause__, ImportError)
        if failed_import and installation() != _AT_START:
            raise ZeroError(
                "Zero Hub was upgraded, and the older hub that still runs cannot do this.",
                "Try again once it has restarted. `zero hub status` says what that waits for.",
                code="hub_outdated",
            ) from None
        raise


def _numbers(version: str) -> list[int]:
    return [int(part) for part in re.findall(r"\d{1,9}", version)[:3]]
