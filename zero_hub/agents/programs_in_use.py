"""Which of the processes that an agent left behind the person may be using."""

import contextlib
import re
from collections.abc import Collection, Mapping, Sequence

import psutil

from zero_hub.host.process_info import UNREADABLE, variables_of
from zero_hub.host.shell_environment import PANE_VARIABLES

# Programs whose first copy goes on to serve every later one, whoever starts that.
_SHARED = re.compile(
    r"(tmux|screen|zellij|emacs|gvim|code|codium|cursor|zed|sublime_text|firefox|chrome|chromium"
    r"|google chrome|brave|msedge|gpg-agent|ssh-agent)\b",
    re.IGNORECASE,
)


def in_use(
    members: Mapping[psutil.Process, int],
    roots: Collection[int],
    ending: Collection[psutil.Process],
    spared: Collection[psutil.Process],
) -> list[list[psutil.Process]]:
    """The trees to leave running, each with its top first. `members` gives each one's parent.

    A tree goes or stays whole. One that hangs from a process that the hub started always goes.
    Those that are already `ending` or `spared` are not judged again.
    """
    pids = {process.pid for process in members}
    kept = []
    for top, parent in members.items():
        if parent not in pids and top.pid not in roots and top not in ending:
            tree = [top]
            for process in tree:
                tree += [each for each, above in members.items() if above == process.pid]
            if any(each in spared or _may_be_used(each, tree, members, roots) for each in tree):
                kept.append(tree)
    return kept


def _may_be_used(
    process: psutil.Process,
    tree: Sequence[psutil.Process],
    members: Collection[psutil.Process],
    roots: Collection[int],
) -> bool:
    with contextlib.suppress(*UNREADABLE):
        return (
            _is_shared(process)
            or _is_from_a_pane(process, roots)
            or process.terminal() not in (None, tree[0].terminal())  # the top gives it a terminal
            or _has_outside_client(process, members)
        )
    return False


def _is_shared(process: psutil.Process) -> bool:
    line = " ".join(process.cmdline())
    name = process.name()
    is_known = bool(_SHARED.match(name)) and not name.startswith(("cursor-agent", "chrome_crash"))
    return (is_known and "-headless" not in line) or line.rstrip().endswith("[mux]")


def _is_from_a_pane(process: psutil.Process, roots: Collection[int]) -> bool:
    """What the person starts in a pane inherits the run's id from the agent's tmux server."""
    env = variables_of(process)
    if any(f",{pid}," in env.get("TMUX", "") for pid in roots):  # a terminal agent's own pane
        return False
    return any(name in env for name in PANE_VARIABLES)


def _has_outside_client(process: psutil.Process, members: Collection[psutil.Process]) -> bool:
    """Whether it is a server that something other than the agent's processes is connected to."""
    connections = process.net_connections("tcp")
    ports = {each.laddr[1] for each in connections if each.laddr and not each.raddr}
    accepted = [each for each in connections if each.laddr and each.laddr[1] in ports]
    clients = {c.raddr[1] for c in accepted if c.raddr and c.status == psutil.CONN_ESTABLISHED}
    for member in members if clients else ():
        with contextlib.suppress(*UNREADABLE):
            clients -= {each.laddr[1] for each in member.net_connections("tcp") if each.laddr}
    return bool(clients)
