"""A shell's variables. It imports little, since the hub reads it before it starts."""

import sys
from collections.abc import Mapping
from typing import NamedTuple

from zero_hub.git_variables import GIT_LOCATION_VARIABLES

PANE_VARIABLES = ("TMUX", "STY", "ZELLIJ")
"""Each marks a process in a pane: of tmux, GNU Screen or Zellij."""
# What marks a running task, agent, terminal pane or git hook. API keys and settings stay.
_MARKS = GIT_LOCATION_VARIABLES.union(
    PANE_VARIABLES,
    """
    ZERO_TASK ZERO_AGENT ZERO_RUN ZERO_INSTRUCTIONS ZERO_DELIVERY ZERO_WS_URL ZERO_SESSION AGENT
    ZERO_MCP ZERO_COMPUTER ZERO_READING_PROFILE
    AI_AGENT CLAUDECODE CLAUDE_PID CLAUDE_EFFORT CLAUDE_ENV_FILE CLAUDE_PROJECT_DIR
    CLAUDE_PLUGIN_ROOT CLAUDE_CODE_CHILD_SESSION CLAUDE_CODE_ENTRYPOINT CLAUDE_CODE_EXECPATH
    CLAUDE_CODE_SESSION_ID CLAUDE_CODE_SSE_PORT CODEX_CI CODEX_THREAD_ID CODEX_SANDBOX
    CODEX_SANDBOX_NETWORK_DISABLED OPENCODE OPENCODE_PID OPENCODE_SERVER_PASSWORD TMUX_PANE
    PWD OLDPWD SHLVL _
    """.split(),
)
_LOGIN = ("HOME", "USER", "LOGNAME", "SHELL", "LANG", "TMPDIR", "SSH_AUTH_SOCK", "XDG_RUNTIME_DIR")
_LOGIN_SECONDS = 10
_FENCE = "--zero-environment--"
_REMEDY = (
    "If its profile ends in `exec tmux` or the like, or is slow, skip that part when "
    "ZERO_READING_PROFILE is set."
)


class LoginShell(NamedTuple):
    env: dict[str, str] | None
    problem: str = ""
    """Why it gave no variables, or only some."""


def without_marks(env: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in env.items() if name not in _MARKS}


def read_login_shell(given: Mapping[str, str]) -> LoginShell:
    """The variables that a new terminal would have. `given` only says whose, and which shell."""
    shell = given.get("SHELL") or "/bin/sh"
    start = {name: given[name] for name in _LOGIN if name in given}
    start |= {"PATH": "/usr/local/bin:/usr/bin:/bin", "SHELL": shell, "ZERO_READING_PROFILE": "1"}
    # Most profiles that start a multiplexer do not do so inside one. tmux replaces whatever is at
    # the path in TMUX with a socket, so this one is below a file, where nothing can be.
    start |= dict.fromkeys(PANE_VARIABLES, f"{__file__}/none,0,0")
    if env := _variables([shell, "-l", "-i"], start):
        return LoginShell(env)
    if env := _variables([shell, "-l"], start):
        return LoginShell(
            env,
            f"{shell} ran no command as an interactive shell, so what only those set is missing "
            f"from tasks that no local shell starts, and from a hub that is a service. {_REMEDY}",
        )
    return LoginShell(
        None,
        f"{shell} ran no command as a login shell, so tasks that no local shell starts have the "
        f"hub's variables, and a hub that is a service has a bare PATH. {_REMEDY}",
    )


def _variables(shell: list[str], start: Mapping[str, str]) -> dict[str, str] | None:
    import json
    import shlex
    import subprocess
    import tempfile

    dump = f'import json, os; print("{_FENCE}" + json.dumps(dict(os.environ)) + "{_FENCE}")'
    try:
        # A pipe would stay open for as long as anything that the profile left running.
        with tempfile.TemporaryFile() as shown:
            subprocess.run(
                [*shell, "-c", shlex.join([sys.executable, "-Ic", dump])],
                env=start,
                stdin=subprocess.DEVNULL,
                stdout=shown,
                stderr=subprocess.DEVNULL,
                timeout=_LOGIN_SECONDS,
                start_new_session=True,
                check=False,
            )
            shown.seek(0)
            return without_marks(json.loads(shown.read().split(_FENCE.encode())[1]))
    except (OSError, subprocess.TimeoutExpired, IndexError, ValueError):
        return None
