"""How the hub's Python is started, and whose environment it keeps."""

from collections.abc import Mapping

from zero_hub.host.shell_environment import read_login_shell, without_marks

HUB_ARGUMENTS = ("-P", "-X", "no_debug_ranges", "-m", "zero_hub.daemon", "--settled")
"""For Python. The option saves the memory of each instruction's columns; tracebacks keep lines."""


def hub_environment(given: Mapping[str, str], *, service: bool = False) -> dict[str, str]:
    """That of the shell that started the hub; from a service or a task, the login shell's."""
    # Codex gives its MCP servers next to no variables.
    borrowed = service or given.get("ZERO_TASK") or given.get("ZERO_MCP")
    env = (read_login_shell(given).env if borrowed else None) or given
    home = {"ZERO_HOME": given["ZERO_HOME"]} if "ZERO_HOME" in given else {}
    return without_marks(env) | home
