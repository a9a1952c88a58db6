"""Reads a session that OpenCode has stored, with `opencode export`."""

import asyncio
import contextlib
import json
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

import psutil

from zero_hub.api import ToolCall, ZeroError
from zero_hub.api.agents import Json, Outside, Program, Said, Typed, output_of
from zero_opencode import parser


async def outside(session: str, program: Program) -> Outside | None:
    if not session.startswith("ses_"):
        return None
    try:
        exported = await _export(session, program)
    except ZeroError as error:
        if "not found" in error.message.lower():
            return None
        raise
    about = exported["info"]
    history = [entry for message in exported["messages"] for entry in _entries(message)]
    pid = await asyncio.to_thread(_opened_by, session, about["directory"], program)
    title = "" if about["title"].startswith("New session") else about["title"]
    open_in = f"OpenCode (pid {pid}), which is running in its folder" if pid else ""
    return Outside(session, Path(about["directory"]), title, history, open_in)


async def _export(session: str, program: Program) -> Json:
    with tempfile.TemporaryDirectory() as place:
        # Away from the person's settings: OpenCode begins an npm install there, and an export that
        # ends first leaves a lock that holds up the next start for a minute.
        aside = {"XDG_CONFIG_HOME": place, "XDG_STATE_HOME": place, "npm_config_offline": "true"}
        # Into a file, which unlike a pipe has all of a long export by the time that it exits.
        shell = ("/bin/sh", "-c", 'cd "$0" && exec "$@" >export', place, *program.command)
        await output_of(Program(shell, {**program.env, **aside}), "export", session)
        return dict(json.loads(Path(place, "export").read_bytes()))


def _entries(message: Json) -> Iterator[Typed | Said | ToolCall]:
    about = message["info"]
    for part in () if about.get("summary") is True else message["parts"]:
        if part["type"] == "tool":
            yield parser.tool_call(part)
        elif part["type"] == "text" and part["text"].strip() and not part.get("synthetic"):
            yield (Typed if about["role"] == "user" else Said)(part["text"])


def _opened_by(session: str, folder: str, program: Program) -> int | None:
    """OpenCode has no lock, so any that the person runs in the folder may have the session open."""
    for process in psutil.process_iter(["name"]):
        if (process.info["name"] or "").lstrip(".").startswith("opencode"):
            # It has just ended, or is another user's. On macOS psutil can raise `SystemError`.
            with contextlib.suppress(psutil.Error, SystemError):
                env = process.environ() or {}
                is_theirs = env.get("HOME") == program.env.get("HOME") and "ZERO_TASK" not in env
                named = {session, folder}.intersection(process.cmdline())
                if is_theirs and (named or process.cwd() == os.path.realpath(folder)):
                    return process.pid
    return None
