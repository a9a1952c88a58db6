"""Whose environment the hub keeps."""

import sys
from collections.abc import Mapping

from zero_hub.git_variables import GIT_LOCATION_VARIABLES

# What marks a running task, agent, terminal pane or git hook. API keys and settings stay.
_MARKS = GIT_LOCATION_VARIABLES.union(
    """
    ZERO_TASK ZERO_AGENT ZERO_RUN ZERO_INSTRUCTIONS ZERO_DELIVERY ZERO_WS_URL ZERO_SESSION AGENT
    ZERO_MCP ZERO_COMPUTER
    AI_AGENT CLAUDECODE CLAUDE_PID CLAUDE_EFFORT CLAUDE_ENV_FILE CLAUDE_PROJECT_DIR
    CLAUDE_PLUGIN_ROOT CLAUDE_CODE_CHILD_SESSION CLAUDE_CODE_ENTRYPOINT CLAUDE_CODE_EXECPATH
    CLAUDE_CODE_SESSION_ID CLAUDE_CODE_SSE_PORT CODEX_CI CODEX_THREAD_ID CODEX_SANDBOX
    CODEX_SANDBOX_NETWORK_DISABLED OPENCODE OPENCODE_PID OPENCODE_SERVER_PASSWORD TMUX TMUX_PANE
    PWD OLDPWD SHLVL _
    """.split()
)
_LOGIN = ("HOME", "USER", "LOGNAME", "SHELL", "LANG", "TMPDIR", "SSH_AUTH_SOCK", "XDG_RUNTIME_DIR")
_LOGIN_SECONDS = 10
_FENCE = "--zero-environment--"


def hub_environment(given: Mapping[str, str], *, service: bool = False) -> dict[str, str]:
    """That of the shell that started the hub; from a service or a task, the login shell's."""
    # Codex gives its MCP servers next to no variables.
    borrowed = service or given.get("ZERO_TASK") or given.get("ZERO_MCP")
    env = (_login_shell(given) if borrowed else None) or given
    home = {"ZERO_HOME": given["ZERO_HOME"]} if "ZERO_HOME" in given else {}
    return {name: value for name, value in env.items() if name not in _MARKS} | home


def _login_shell(given: Mapping[str, str]) -> dict[str, str] | None:
    import json
    import shlex
    import subprocess

    dump = f'import json, os; print("{_FENCE}" + json.dumps(dict(os.environ)) + "{_FENCE}")'
    start = {name: given[name] for name in _LOGIN if name in given}
    shell, script = given.get("SHELL") or "/bin/sh", shlex.join([sys.executable, "-Ic", dump])
    try:
        shown = subprocess.run(
            [shell, "-l", "-i", "-c", script],
            env=start | {"PATH": "/usr/local/bin:/usr/bin:/bin"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_LOGIN_SECONDS,
            start_new_session=True,
            check=False,
        )
        env: dict[str, str] = json.loads(shown.stdout.split(_FENCE.encode())[1])
    except (OSError, subprocess.TimeoutExpired, IndexError, ValueError):
        return None
    return env
