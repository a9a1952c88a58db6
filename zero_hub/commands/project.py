"""Finds the project whose profiles and loops apply to a call."""

from pathlib import Path

from zero_hub.api import Caller


def caller_project(caller: Caller) -> Path | None:
    """The caller's folder. A caller on another computer is in no project here."""
    return None if caller.remote else caller.folder
