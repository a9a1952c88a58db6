"""Enforces a profile's rules on Codex.

Its tools are switched off in its settings. Where edits are limited, its sandbox is read-only, so
each patch comes to us for approval and is judged by its paths.
"""

from collections.abc import Iterable

from zero_hub.api.agents import Action, Json, Launch, Profile, Tool

_SWITCHES = {
    Tool.BASH: ("features.shell_tool",),
    Tool.TASK: ("features.multi_agent", "features.multi_agent_v2", "agents.enabled"),
    Tool.TODOWRITE: ("tools.update_plan.enabled",),
    Tool.QUESTION: (
        "features.default_mode_request_user_input",
        "tools.experimental_request_user_input.enabled",
    ),
    Tool.OTHER: tuple(
        f"features.{name}"
        for name in "apps plugins browser_use computer_use image_generation goals".split()
    ),
}


def refusal(profile: Profile) -> str:
    for tool in (*_SWITCHES, Tool.SEARCH_REMOTE):
        if profile.always(tool) not in (Action.ALLOW, Action.DENY):
            return f"it can turn `{tool}` on or off, but cannot ask about it or go by a pattern"
    for tool in (Tool.READ, Tool.SEARCH):
        if has_shell(profile) and not _allows(profile, tool):
            return f"it reads and searches with its shell, so with `bash` it cannot limit `{tool}`"
    return ""


def has_shell(profile: Profile) -> bool:
    return _allows(profile, Tool.BASH)


def limits_edits(profile: Profile) -> bool:
    return not (has_shell(profile) and _allows(profile, Tool.APPLY_PATCH, Tool.EXTERNAL_DIRECTORY))


def apply_profile(settings: Json, launch: Launch, servers: Iterable[str]) -> None:
    """Narrow a thread's settings. `servers` names the MCP servers in the person's own."""
    profile, config = launch.profile, settings["config"]
    off = [tool for tool in _SWITCHES if not _allows(profile, tool)]
    if not may_write(profile):
        off.append(Tool.TASK)  # a subagent's role may bring settings of its own
    config |= {switch: False for tool in off for switch in _SWITCHES[tool]}
    if not _allows(profile, Tool.READ, Tool.EXTERNAL_DIRECTORY):
        config["features.view_image"] = False
    if not _allows(profile, Tool.SEARCH_REMOTE):
        config["web_search"] = "disabled"
    if Tool.OTHER in off:
        theirs = {name: {"enabled": False} for name in servers}
        own = config.pop("mcp_servers.zero", None)
        config["mcp_servers"] = theirs | ({"zero": own} if own else {})
    if limits_edits(profile):
        settings["approvalsReviewer"] = "user"
        if settings["approvalPolicy"] == "never":
            settings["approvalPolicy"] = "on-request"
        if not may_write(profile):
            settings["sandbox"] = "read-only"
        elif settings["sandbox"] == "danger-full-access":
            settings["sandbox"] = "workspace-write"


def may_write(profile: Profile) -> bool:
    """Whether the sandbox may let Codex write in its folder without our approval."""
    return _allows(profile, Tool.BASH, Tool.APPLY_PATCH)


def _allows(profile: Profile, *tools: Tool) -> bool:
    return all(profile.always(tool) is Action.ALLOW for tool in tools)
