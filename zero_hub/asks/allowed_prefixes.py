"""Which commands a `zero run --allow` prefix covers."""

import os
from collections.abc import Sequence
from pathlib import PurePath

from zero_hub.api.agents.shell import simple_words

# Each of these runs other programs, by design or through an option that may follow any prefix.
_RUN_ANYTHING = frozenset(
    """
    . ash awk bash builtin bun bunx busybox caffeinate chroot chrt cmake command coproc csh dash
    deno doas ed emacs env eval ex exec expect fd find fish flock gawk gdb gradle groovy ionice
    irb java jshell julia just ksh less lua luajit make man mawk more mvn mysql nano nawk nice
    ninja node nodejs nohup nox npx nsenter nu nvim open osascript parallel perl php pipx
    powershell psql pwsh pypy pytest python r rake rg rscript rsync ruby runuser scp screen script
    sed setsid sh sort source sqlite ssh stdbuf strace su sudo swift systemd-run tar taskset tclsh
    tcsh time timeout tmux tox trap ts-node tsx unshare uvx vi vim watch xargs xdg-open zero zip
    zsh
    """.split()
)
# These do too, unless the prefix goes as far as one of the subcommands that only read.
# Each has its own list, since `yarn status` runs a script of the project's.
_READING = {
    **dict.fromkeys(["bundle", "cargo", "go", "uv", "yarn"], ""),
    **dict.fromkeys(["brew", "npm", "pnpm"], "info list ls outdated"),
    **dict.fromkeys(["conda", "pip", "poetry"], "list show"),
    **dict.fromkeys(["docker", "podman"], "diff images info inspect logs ps top version"),
    "gh": "checks diff list status view",
    "glab": "diff list status view",
    "tea": "list ls",
    "git": "blame describe diff log ls-files rev-parse show status version",
    "helm": "get list ls show status version",
    "kubectl": "describe get logs top version",
}
_SYSTEM_FOLDERS = ("/bin", "/sbin", "/usr", "/opt")


def covers(prefix: Sequence[str], command: str) -> bool:
    words = simple_words(command)
    return bool(prefix) and words is not None and words[: len(prefix)] == list(prefix)


def can_run_anything(prefix: Sequence[str]) -> bool:
    if "=" in prefix[0] or any(letter in word for word in prefix for letter in "*?["):
        return True
    path = PurePath(os.path.normpath(prefix[0]))
    if "/" in prefix[0] and not any(map(path.is_relative_to, _SYSTEM_FOLDERS)):
        return True  # the task may be able to rewrite it
    program = PurePath(prefix[0]).name.casefold().rstrip("0123456789.") or "."
    if program in _READING:
        subcommands = prefix[1 : 3 if program in ("gh", "glab", "tea") else 2]
        return set(_READING[program].split()).isdisjoint(subcommands[-1:])
    return program in _RUN_ANYTHING
