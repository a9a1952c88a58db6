"""One browser for each task, and one for the person: started on first use, closed when idle."""

import asyncio
import contextlib
import os
import re
import secrets
import shutil
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from zero_browser import launch_options, tools
from zero_browser.mcp_client import McpClient
from zero_browser.settings import BrowserSettings
from zero_hub.api import (
    Caller,
    Context,
    InvalidInput,
    NotAllowed,
    Permission,
    Result,
    TaskInfo,
    ZeroError,
    one_line,
    plain,
)

_LONGEST_TEXT = 50_000
_POLL_SECONDS = 1
_KEPT_SECONDS = 7 * 86400


@dataclass
class BrowserSlot:
    """The server of one task or of the person, and the settings that it was started with."""

    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    server: McpClient | None = None
    settings: BrowserSettings | None = None
    used_at: float = 0


class BrowserPool:
    def __init__(self, ctx: Context) -> None:
        self._ctx = ctx
        self._slots: dict[str, BrowserSlot] = {}
        self._closers: set[asyncio.Task[None]] = set()

    async def use(self, caller: Caller, session: str | None, name: str, typed: str) -> Result:
        task = await caller.task(session) if session or caller.inside else None
        text = await caller.read_text("-") if typed == "-" else typed
        arguments = tools.parse_arguments(text)
        restricted = caller.inside and caller.inside.permission is not Permission.UNRESTRICTED
        if restricted and tools.short_name(name).endswith("unsafe"):
            why = "runs code outside the task's sandbox, so it needs `unrestricted` permissions"
            raise NotAllowed(f"{name} {why}.", "To run code in the page, use `evaluate`.")
        async with self._server(caller, task) as server:
            tool = tools.find(server.tools, name)
            outcome = await server.call(tool.name, arguments)
            if tools.short_name(name) == "close":
                await server.close()
        said = plain("\n".join(part.text for part in outcome.content)).strip()
        if outcome.is_error:
            why = one_line(said.removeprefix("### Error"), 2000).removeprefix("Error: ").rstrip(".")
            if "Invalid arguments" in said:
                raise InvalidInput(f"{why}.", f"See `zero browser tools {tools.short_name(name)}`.")
            raise ZeroError(f"{why}.")
        folder = self._folder(task) / "files"
        files = _saved_files(said, [folder, server.root])
        said = _truncate(said, folder)
        return Result({"tool": tool.name, "text": said, "files": files}, said or "Done.")

    async def describe(self, caller: Caller, name: str | None) -> Result:
        async with self._server(caller, caller.inside) as server:
            listed = [tools.find(server.tools, name)] if name else server.tools
        lines = [f"{tools.signature(tool)}\n  {one_line(tool.description)}" for tool in listed]
        return Result({"tools": listed}, tools.describe(listed[0]) if name else "\n".join(lines))

    @contextlib.asynccontextmanager
    async def _server(self, caller: Caller, task: TaskInfo | None) -> AsyncIterator[McpClient]:
        slot = self._slots.setdefault(task.id if task else "", BrowserSlot())
        async with slot.lock:
            try:
                settings = self._ctx.settings(BrowserSettings)
                # Restart now, so that turning `own_chrome` off ends access to that browser.
                if slot.server and slot.settings != settings:
                    await slot.server.close()
                if not (slot.server and slot.server.alive):
                    slot.server, slot.settings = await self._start(settings, caller, task), settings
                    closing = self._close_when_idle(slot, slot.server, settings.idle_minutes)
                    self._closers.add(closer := asyncio.create_task(closing))
                    closer.add_done_callback(self._closers.discard)
                if not slot.server.tools:
                    await slot.server.initialize()
                yield slot.server
            finally:
                slot.used_at = self._ctx.now()

    async def _start(
        self, settings: BrowserSettings, caller: Caller, task: TaskInfo | None
    ) -> McpClient:
        """Start it in the plugin's folder. In the task's, npx would obey the repository's files."""
        folder, env = self._folder(task), self._ctx.env
        await asyncio.to_thread(_remove_old_files, self._ctx.folder, self._ctx.now())
        (folder / "files").mkdir(parents=True, exist_ok=True)
        config = folder / "config.json"
        config.write_bytes(msgspec.json.encode(launch_options.configuration(settings, env)))
        name = f"Zero: {one_line(task.label, 40)}" if task else "Zero"
        return await McpClient.start(
            launch_options.arguments(settings, name, folder / "files", config),
            {**env, "ZERO_TASK": task.id} if task else env,
            folder,
            task.folder if task else caller.folder,
        )

    async def _close_when_idle(self, slot: BrowserSlot, server: McpClient, minutes: float) -> None:
        """Close a server once it is idle, or when the hub stops and so cancels this."""
        try:
            while server.alive:
                await asyncio.sleep(_POLL_SECONDS)
                idle = abs(self._ctx.now() - slot.used_at) > minutes * 60
                if idle and not slot.lock.locked():
                    return
        finally:
            await server.close()

    def _folder(self, task: TaskInfo | None) -> Path:
        return self._ctx.folder / (task.id if task else "person")


def _remove_old_files(folder: Path, now: float) -> None:
    """Remove the files of browsers that have not been used for a week."""
    for files in folder.glob("*/files"):
        with contextlib.suppress(OSError):
            used = max(path.stat().st_mtime for path in (files, files.parent / "config.json"))
            if now - used > _KEPT_SECONDS:
                shutil.rmtree(files.parent)


def _saved_files(text: str, folders: Sequence[Path]) -> list[str]:
    """The files that an answer says were saved. A page can forge a link, but not a folder."""
    paths = map(os.path.normpath, re.findall(r"^- \[[^]\n]*\]\((/.+)\)$", text, re.MULTILINE))
    return [path for path in paths if any(map(Path(path).is_relative_to, folders))]


def _truncate(text: str, folder: Path) -> str:
    if len(text) <= _LONGEST_TEXT:
        return text
    whole = folder / f"answer-{secrets.token_hex(4)}.txt"
    whole.write_text(text, "utf-8")
    return f"{text[:_LONGEST_TEXT]}\n[{len(text) - _LONGEST_TEXT:,} more characters: see {whole}]"
