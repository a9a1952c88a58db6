"""What Claude Code is launched with."""

import hashlib
import json
from pathlib import Path

from zero_claude import profile_rules, trust
from zero_hub.api import Permission
from zero_hub.api.agents import LONGEST_WAIT_SECONDS, Launch, Program, output_of

PROTOCOL = ("-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose")
PLUGIN = Path(__file__).with_name("plugin")
LONGEST_WAIT_MS = LONGEST_WAIT_SECONDS * 1000
ENVIRONMENT = {"BASH_MAX_TIMEOUT_MS": str(LONGEST_WAIT_MS)}  # the default timeout stays
_FRESH_PROMPT = "--system-prompt-snapshot=off"

MODES = {
    Permission.PLAN: "plan",
    Permission.APPROVAL_REQUIRED: "default",
    Permission.ACCEPT_EDITS: "acceptEdits",
    Permission.AUTO: "auto",
    Permission.UNRESTRICTED: "bypassPermissions",
}
# Their timers live in the process, which the hub stops when it is idle. `zero schedule` lasts.
_TIMERS = ("ScheduleWakeup", "CronCreate", "CronDelete", "CronList")


def arguments(launch: Launch) -> list[str]:
    hosted = ("--include-partial-messages", "--permission-prompt-tool=stdio")
    return [*launch.program.command, *PROTOCOL, *hosted, *_options(launch)]


def in_terminal(launch: Launch) -> list[str]:
    """The command line for a terminal agent. It loads our plugin, so needs no `zero setup`."""
    return [*launch.program.command, f"--plugin-dir={PLUGIN}", *_options(launch)]


async def supported(argv: list[str], program: Program) -> list[str]:
    """The oldest versions keep no first system prompt, and refuse the option against that."""
    if _FRESH_PROMPT in argv and "--system-prompt-snapshot" not in await output_of(program, "-h"):
        return [each for each in argv if each != _FRESH_PROMPT]
    return argv


def _has_old_instructions(launch: Launch, instructions: Path) -> bool:
    """Claude Code keeps a session's first system prompt, unless it is told not to."""
    first = launch.scratch / "claude-instructions"
    current = hashlib.sha256(instructions.read_bytes()).hexdigest()
    if launch.session is None:
        first.write_text(current)
    return not first.exists() or first.read_text() != current


def _options(launch: Launch) -> list[str]:
    allowed = [f"Bash(zero {name} *)" for name in launch.harmless]
    allowed += [f"mcp__zero__{tool}" for tool in launch.harmless_tools]
    # The installed plugin would give every tool a second time.
    settings = {"enabledPlugins": {"zero@zero-hub": False}, **trust.settings(launch)}
    instructions = trust.instructions(launch)
    server = launch.mcp and {"command": launch.mcp[0], "args": launch.mcp[1:], "alwaysLoad": True}
    options = {
        "--permission-mode": MODES[launch.permission],
        "--append-system-prompt-file": str(instructions),
        "--system-prompt-snapshot": "off" if _has_old_instructions(launch, instructions) else None,
        "--settings": json.dumps(settings),
        "--allowedTools": ",".join(allowed),
        "--disallowedTools": ",".join([*_TIMERS, *profile_rules.denied(launch.profile)]),
        "--mcp-config": json.dumps({"mcpServers": {"zero": server}}) if launch.mcp else None,
        "--model": launch.model,
        "--effort": launch.effort,
        "--resume": launch.session or launch.fork,
    }
    given = [f"{name}={value}" for name, value in options.items() if value]
    given += profile_rules.arguments(launch) + trust.arguments(launch)
    return given + (["--fork-session"] if launch.fork and not launch.session else [])
