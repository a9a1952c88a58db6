"""Recognises an issue's identifier or link."""

import re

_KEY = r"(?P<key>[a-z][a-z0-9]{0,9}-[1-9][0-9]{0,8}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})"
_LINK = rf"(?:https?://)?linear\.app/(?P<workspace>[\w-]+)/issue/{_KEY}(?:[/?#]\S*)?"


def parse(target: str, *, bare: bool) -> tuple[str, str] | None:
    """An issue's identifier or id, and its workspace if a link gives it. `bare` takes `ENG-12`."""
    for pattern in (_LINK, f"(?:linear:){'?' if bare else ''}{_KEY}"):
        if found := re.fullmatch(pattern, target.strip(), re.IGNORECASE | re.ASCII):
            key = found["key"]
            workspace = found.groupdict().get("workspace", "")
            return key.upper() if key.count("-") == 1 else key.lower(), workspace
    return None
