"""What Claude Code is launched with."""

import json

from zero_hub.api import LONGEST_WAIT_SECONDS, Launch, Permission

PROTOCOL = ("-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose")
LONGEST_WAIT_MS = LONGEST_WAIT_SECONDS * 1000

MODES = {
    Permission.PLAN: "plan",
    Permission.APPROVAL_REQUIRED: "default",
    Permission.ACCEPT_EDITS: "acceptEdits",
    Permission.AUTO: "auto",
    Permission.UNRESTRICTED: "bypassPermissions",
}
# Their timers live in the process, which the hub stops when it is idle. `zero schedule` lasts.
_TIMERS = ("ScheduleWakeup", "CronCreate", "CronDelete", "CronList")


def arguments(launch: Launch, *, renew_instructions: bool = False) -> list[str]:
    """Claude Code keeps a session's first system prompt, unless `renew_instructions`."""
    allowed = [f"Bash(zero {name} *)" for name in launch.harmless]
    allowed += [f"mcp__zero__{tool}" for tool in launch.harmless_tools]
    # The plugin's hooks would race our own prompts, and give two cards for each.
    settings = {"enabledPlugins": {"zero@zero-hub": False}}
    options = {
        "--permission-prompt-tool": "stdio",
        "--permission-mode": MODES[launch.permission],
        "--append-system-prompt-file": str(launch.instructions),
        "--system-prompt-snapshot": "off" if renew_instructions else None,
        "--settings": json.dumps(settings),
        "--allowedTools": ",".join(allowed),
        "--disallowedTools": ",".join(_TIMERS),
        "--mcp-config": _mcp(launch.mcp),
        "--model": launch.model,
        "--effort": launch.effort,
        "--resume": launch.session,
    }
    given = [f"{name}={value}" for name, value in options.items() if value]
    return [*launch.program.command, *PROTOCOL, "--include-partial-messages", *given]


def environment(launch: Launch) -> dict[str, str]:
    """Only the ceiling is raised: other commands keep their usual timeout."""
    return {"BASH_MAX_TIMEOUT_MS": str(LONGEST_WAIT_MS)}


def _mcp(command: tuple[str, ...]) -> str | None:
    if not command:
        return None
    server = {"command": command[0], "args": command[1:], "alwaysLoad": True}
    return json.dumps({"mcpServers": {"zero": server}})
