"""Desktop notifications, through `osascript` on macOS and `notify-send` elsewhere."""

import asyncio
import contextlib
import shutil
from asyncio.subprocess import DEVNULL, PIPE
from typing import Annotated

from msgspec import Meta

from zero_hub.api import Context, Notice, Notifier, Settings, Trouble, hookimpl, one_line

# The words go in as arguments, so that nothing in them is read as AppleScript.
_SCRIPT = "on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run"


class DesktopSettings(Settings, frozen=True):
    enabled: Annotated[bool, Meta(description="Whether the desktop shows notifications.")] = True


class Desktop(Notifier):
    async def notify(self, notice: Notice, ctx: Context) -> None:
        argv = command_for(notice, ctx.env.get("PATH"))
        if argv and ctx.settings(DesktopSettings).enabled:
            process = await asyncio.create_subprocess_exec(
                *argv, env=ctx.env, stdin=DEVNULL, stdout=DEVNULL, stderr=PIPE
            )
            try:
                _, said = await process.communicate()
            except asyncio.CancelledError:
                with contextlib.suppress(ProcessLookupError):
                    process.kill()
                raise
            if process.returncode:
                why = one_line(said.decode(errors="replace")) or f"exit code {process.returncode}"
                raise Trouble(
                    f"{argv[0]} failed: {why.rstrip('.')}.",
                    "With no desktop here, run `zero config set desktop.enabled false`.",
                )


def command_for(notice: Notice, path: str | None) -> list[str]:
    title = f"Zero: {notice.title}"
    if program := shutil.which("osascript", path=path):
        return [program, "-e", _SCRIPT, title, notice.text]
    if program := shutil.which("notify-send", path=path):
        import html  # its table of entities is large

        # notify-send undoes backslash escapes in the body, and the desktop reads it as markup.
        body = html.escape(notice.text, quote=False).replace("\\", "\\\\")
        return [program, "--app-name=Zero Hub", "--", title, body]
    return []


@hookimpl
def zero_notifiers() -> list[Notifier]:
    return [Desktop()]


@hookimpl
def zero_settings() -> type[Settings]:
    return DesktopSettings
