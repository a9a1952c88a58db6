"""What OpenCode is launched with, and what goes with each prompt."""

import json
from pathlib import Path

from zero_hub.api import InvalidInput, Permission
from zero_hub.api.agents import LONGEST_WAIT_SECONDS, PROPOSE_PLAN, WAITS_FOR_ZERO, Json, Launch
from zero_opencode import profile_rules, shell_redirects, trust

SERVE = ("serve", "--hostname", "127.0.0.1")
_PLUGIN = Path(__file__).with_name("zero.js")
MCP_TOOLS = "*_*"
_GATED = ("bash", "edit", "webfetch", "websearch", MCP_TOOLS)
# With any plugin, OpenCode waits for an npm install. Offline, npm's retries take minutes.
_NPM_FAIL_FAST = {"npm_config_fetch_retries": "0", "npm_config_fetch_timeout": "20000"}


def is_gated(permission: Permission) -> bool:
    """Whether commands and edits come to us. From `auto` up, the person's own settings decide."""
    return Permission.AUTO.exceeds(permission)


def config(launch: Launch) -> Json:
    """OpenCode merges this over the person's settings."""
    given = _own_config(launch)
    added: Json = {
        "instructions": [
            *given.get("instructions", ()),
            *trust.instructions(launch),
            str(launch.instructions),
        ],
        "plugin": [*given.get("plugin", ()), _PLUGIN.as_uri()],
    }
    if launch.mcp:
        timeout = LONGEST_WAIT_SECONDS * 1000
        server = {"type": "local", "command": launch.mcp, "enabled": True, "timeout": timeout}
        added["mcp"] = {**given.get("mcp", {}), "zero": server}
    return given | added


def environment(launch: Launch) -> dict[str, str]:
    npm_env = {k: v for k, v in _NPM_FAIL_FAST.items() if k not in launch.program.env}
    for_plugin = {
        "gated": _GATED if is_gated(launch.permission) else (),
        "guardsCommands": launch.permission is Permission.AUTO,
        "waits": WAITS_FOR_ZERO.pattern,
        "waitMs": LONGEST_WAIT_SECONDS * 1000,
        "redirects": {"mark": shell_redirects.MARK, "noFile": shell_redirects.NO_FILE.pattern},
        "folderDenials": trust.denials(launch),
        "lent": list(npm_env),
        "profile": profile_rules.for_plugin(launch),
    }
    return {
        **npm_env,
        **trust.environment(launch),
        "OPENCODE_CONFIG_CONTENT": json.dumps(config(launch)),
        "ZERO_OPENCODE": json.dumps(for_plugin),
    }


def prompt(launch: Launch) -> Json:
    """The options to send with each prompt. OpenCode remembers none of them but the model."""
    chosen: Json = {"variant": launch.effort} if launch.effort else {}
    if launch.model:
        provider, slash, model = launch.model.partition("/")
        if not slash:
            raise InvalidInput(
                f"OpenCode names a model as PROVIDER/MODEL, and not as {launch.model!r}.",
                "`zero models opencode` lists them.",
            )
        chosen["model"] = {"providerID": provider, "modelID": model}
    if launch.permission is Permission.PLAN:
        chosen |= {"agent": "plan", "system": PROPOSE_PLAN}
    return chosen


def _own_config(launch: Launch) -> Json:
    try:
        return dict(json.loads(launch.program.env.get("OPENCODE_CONFIG_CONTENT") or "{}"))
    except (ValueError, TypeError):
        raise InvalidInput(
            "OPENCODE_CONFIG_CONTENT is not a plain JSON object, so Zero cannot add to it.",
            "Take out its comments, or move it to a file and name that in OPENCODE_CONFIG.",
        ) from None
