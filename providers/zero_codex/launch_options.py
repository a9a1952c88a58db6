"""What Codex's threads and turns are started with."""

from typing import NamedTuple

from zero_codex import trust
from zero_hub.api import Permission
from zero_hub.api.agents import LONGEST_WAIT_SECONDS, Json, Launch

INITIALIZE = {
    "clientInfo": {"name": "zero_hub", "title": "Zero Hub", "version": "1"},
    "capabilities": {"experimentalApi": True},  # for plan mode, and to stop background commands
}
_USE_TOOLS = "\nPrefer the `zero_` tools.\n"


class _Policy(NamedTuple):
    sandbox: str
    approval: str
    reviewer: str = "user"


# Below `auto`, every edit, and every command that does more than read, comes to us. Not with the
# policy `untrusted`, which runs an approved command inside the sandbox, where it fails.
_ASKING = _Policy("read-only", "on-request")
_POLICIES = {
    Permission.PLAN: _ASKING,
    Permission.APPROVAL_REQUIRED: _ASKING,
    Permission.ACCEPT_EDITS: _ASKING,
    Permission.AUTO: _Policy("workspace-write", "on-request", "auto_review"),
    Permission.UNRESTRICTED: _Policy("danger-full-access", "never"),
}


def app_server(launch: Launch) -> list[str]:
    return [*launch.program.command, *trust.arguments(launch), "app-server"]


def thread(launch: Launch) -> Json:
    """The settings to start or resume a thread with. Codex forgets most between processes."""
    level, env = _POLICIES[launch.permission], launch.program.env
    identity = {name: env[name] for name in ("ZERO_TASK", "ZERO_HOME")}
    # Commands run in a login shell, which would lose a PATH that only the process had.
    shell = {**identity, "PATH": env["PATH"]}
    config: Json = {f"shell_environment_policy.set.{name}": text for name, text in shell.items()}
    config["features.default_mode_request_user_input"] = True
    if launch.effort:
        config["model_reasoning_effort"] = launch.effort
    if launch.mcp:
        unasked = launch.permission is Permission.UNRESTRICTED
        config["mcp_servers.zero"] = {
            "command": launch.mcp[0],
            "args": launch.mcp[1:],
            "env": identity,
            "enabled": True,
            "required": True,
            "tool_timeout_sec": LONGEST_WAIT_SECONDS,
            "default_tools_approval_mode": "approve" if unasked else "prompt",
            "tools": {tool: {"approval_mode": "approve"} for tool in launch.harmless_tools},
            # Called from code, a tool would hand control back after half a minute.
            "omit_tools_from": ["code_mode", "deferred"],
        }
    return {
        "cwd": str(launch.folder),
        "model": launch.model,
        "sandbox": level.sandbox,
        "approvalPolicy": level.approval,
        "approvalsReviewer": level.reviewer,
        "config": config,
    }


def instructions(launch: Launch, own: str | None) -> str:
    """Ours take the place of the person's `developer_instructions`, so they include those."""
    ours = launch.instructions.read_text("utf-8") + (_USE_TOOLS if launch.mcp else "")
    return f"{own}\n\n{ours}" if own else ours


def mode(permission: Permission, model: str, effort: str | None) -> Json:
    """The mode for `turn/start`. A thread keeps its last mode, so each turn sets it."""
    settings = {"model": model, "reasoning_effort": effort, "developer_instructions": None}
    name = "plan" if permission is Permission.PLAN else "default"
    return {"collaborationMode": {"mode": name, "settings": settings}}
