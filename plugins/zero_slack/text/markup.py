"""Slack's markup as readable text."""

import re
from collections.abc import Mapping

_BRACKETS = re.compile(r"<([^<>|\s]+)(?:\|([^<>]*))?>")
_MENTION = re.compile(r"<([@#][A-Z0-9]+)\|?>")


def mentions(markup: str) -> list[str]:
    """The people (`@U…`) and channels (`#C…`) that it names by their id alone."""
    return list(dict.fromkeys(_MENTION.findall(markup)))


def readable(markup: str, names: Mapping[str, str]) -> str:
    """Links and mentions are replaced before unescaping, so a typed `<` is never read as one."""

    def spelt(found: re.Match[str]) -> str:
        target, label = found[1], found[2] or ""
        if target[0] in "@#":
            name = names.get(target, target[1:]).replace("&", "&amp;")
            return target[0] + (label.lstrip("@#") or name)
        if target[0] == "!":
            return label or f"@{target[1:].removeprefix('subteam^')}"
        if ":" not in target:
            return found[0]
        return target if target.endswith(label) else f"{label} ({target})"

    text = _BRACKETS.sub(spelt, markup)
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
