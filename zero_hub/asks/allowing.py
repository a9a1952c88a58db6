"""Which commands a `zero run --allow` prefix covers."""

from collections.abc import Sequence
from pathlib import PurePath

from zero_hub.api import simple_words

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
_SUBCOMMAND_FIRST = frozenset(
    """
    brew bundle cargo conda docker gh git go helm kubectl npm pip pnpm podman poetry uv yarn
    """.split()
)
_READING = frozenset(
    """
    blame checks describe diff get images info inspect list log logs ls ls-files outdated ps
    rev-parse show status top version view
    """.split()
)


def covers(prefix: Sequence[str], command: str) -> bool:
    words = simple_words(command)
    return bool(prefix) and words is not None and words[: len(prefix)] == list(prefix)


def can_run_anything(prefix: Sequence[str]) -> bool:
    if "=" in prefix[0] or any(letter in word for word in prefix for letter in "*?["):
        return True
    program = PurePath(prefix[0]).name.casefold().rstrip("0123456789.") or "."
    if program in _SUBCOMMAND_FIRST:
        subcommands = prefix[1 : 3 if program == "gh" else 2]
        return not _READING.intersection(subcommands[-1:])
    return program in _RUN_ANYTHING
