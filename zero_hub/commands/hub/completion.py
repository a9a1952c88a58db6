"""Shell completion."""

from typing import Annotated, Literal

from zero_hub.api import Argument, Effect, Result, command
from zero_hub.asks.inbox import Inbox
from zero_hub.cli.catalog import Catalog
from zero_hub.cli.manifest import COMMON_OPTIONS, Parameter, describe
from zero_hub.host.registry import Plugins
from zero_hub.tasks.repository import Tasks

_SCRIPTS = {
    "bash": """_zero() {
  local IFS=$'\\n'
  COMPREPLY=($(zero complete -- "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null))
}
complete -o default -F _zero zero""",
    "zsh": """_zero() {
  local -a found
  found=(${(f)"$(zero complete -- "${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#found )); then compadd -a found; else _files; fi
}
(( $+functions[compdef] )) || { autoload -Uz compinit && compinit -i; }
compdef _zero zero""",
    "fish": """function __zero_complete
  set -l word (commandline -ct)
  set -l found (zero complete -- (commandline -opc)[2..] "$word" 2>/dev/null | string match -v '')
  if set -q found[1]; printf '%s\\n' $found; else; __fish_complete_path "$word"; end
end
complete -c zero -f -a '(__zero_complete)'\
""",
}


@command("completion", Effect.READ)
def completion(shell: Annotated[Literal["bash", "zsh", "fish"], Argument()]) -> Result:
    """Print a shell's completion script.

    Add `eval "$(zero completion bash)"` to your shell's start-up file; in fish,
    `zero completion fish | source`.
    """
    return Result({"script": _SCRIPTS[shell]}, _SCRIPTS[shell])


@command("complete", Effect.READ, hidden=True)
def complete(
    catalog: Catalog,
    tasks: Tasks,
    inbox: Inbox,
    plugins: Plugins,
    words: Annotated[list[str], Argument()],
) -> Result:
    """The ways to finish the last word."""
    *before, last = words
    entry, rest = catalog.find(before)
    visible = [each.command.name.split() for each in catalog.entries() if not each.command.hidden]
    found = [name[len(before)] for name in visible if name[: len(before)] == before != name]
    wanted: Parameter | None = None
    if entry:
        about = describe(entry)
        valued = {option.name: option for option in about.options if option.metavar}
        if last.startswith("-"):
            found = [option.name for option in [*about.options, *COMMON_OPTIONS]]
        elif rest and rest[-1] in valued:
            wanted = valued[rest[-1]]
        else:
            left = about.arguments[len(entry.parser.split(rest).positionals) :]
            wanted = next(iter(left or [each for each in about.arguments if each.repeated]), None)
    if wanted:
        found += wanted.choices
        if wanted.name in ("--session", "ids") or wanted.metavar in ("TASK", "WORKER"):
            found += [task.id for task in tasks.unarchived()]
        if wanted.name in ("ask_id", "ids"):
            found += [ask.id for ask in inbox.open_asks()]
        if wanted.metavar == "PLUGIN":
            found += [plugin.name for plugin in plugins.all if not plugin.built_in]
    matches = [word for word in dict.fromkeys(found) if word.startswith(last)]
    return Result({"words": matches}, "\n".join(matches))
