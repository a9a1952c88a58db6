"""Cleans, compares and moves the names of scratchpads."""

import unicodedata

from zero_hub.api import InvalidInput, one_line

NAME_CHARACTERS = 200


def fold(text: str) -> str:
    """The form in which names and searches are compared."""
    return unicodedata.normalize("NFC", text.casefold())


def clean(typed: str) -> str:
    """A name with no stray spaces or slashes. The top folder's is empty."""
    if len(typed) > NAME_CHARACTERS:
        raise InvalidInput(f"A scratchpad's name has {NAME_CHARACTERS} characters at most.")
    parts = (one_line(part) for part in typed.split("/"))
    return "/".join(part for part in parts if part not in ("", "."))


def required(typed: str) -> str:
    if name := clean(typed):
        return name
    raise InvalidInput("The scratchpad's name is empty.", "Give one like plans/parser.")


def moved(name: str, source: str, to: str) -> str:
    """The pad's new name when `source`, which is the pad or its folder, is moved to `to`."""
    depth = source.count("/") + (not to.rstrip().endswith("/"))
    return required("/".join([clean(to), *name.split("/")[depth:]]).rstrip("/"))
