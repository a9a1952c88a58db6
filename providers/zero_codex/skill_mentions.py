"""Codex takes `$name` in a prompt as its person's order to use that skill, whoever wrote it."""

import re
from collections.abc import Collection

from zero_hub.api.agents import Json

# A link names a skill, an app or a plugin by its target, whatever its label is.
_MENTION = re.compile(r"(?<=\[)[$@](?=[\w:.@-]+\]\s*\()|\$(?=([A-Za-z0-9_:-]+))")


def may_have(text: str) -> bool:
    return _MENTION.search(text) is not None


def skills_in(listed: Json) -> set[str]:
    """The names in the answer to `skills/list`."""
    return {skill["name"].lower() for place in listed["data"] for skill in place["skills"]}


def defused(text: str, skills: Collection[str] | None) -> str:
    """With a space in each mention. `$HOME` stays as it is, unless the skills are not known."""

    def spaced(found: re.Match[str]) -> str:
        acts = skills is None or found[1] is None or found[1].lower() in skills
        return found[0] + (" " if acts else "")

    return _MENTION.sub(spaced, text)
