"""Codex takes `$name` in a prompt as its person's order to use that skill, whoever wrote it."""

import re
from collections.abc import Collection

from zero_hub.api.agents import Json

# A link names a skill, an app or a plugin by its target, whatever its label is.
MENTION = re.compile(r"(?<=\[)[$@](?=[\w:.@-]+\]\s*\()|\$(?=([A-Za-z0-9_:-]+))")


def skills_in(listed: Json) -> set[str]:
    """The names in the answer to `skills/list`."""
    return {skill["name"].lower() for place in listed["data"] for skill in place["skills"]}


def escape(text: str, skills: Collection[str] | None) -> str:
    """Break each mention with a space. If `skills` is given, other names like `$HOME` stay."""

    def spaced(found: re.Match[str]) -> str:
        acts = skills is None or found[1] is None or found[1].lower() in skills
        return found[0] + (" " if acts else "")

    return MENTION.sub(spaced, text)
