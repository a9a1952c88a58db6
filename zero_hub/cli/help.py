"""Help as text."""

import textwrap
from collections.abc import Iterable, Sequence

from zero_hub.cli.catalog import Catalog, CatalogEntry
from zero_hub.cli.manifest import COMMON_OPTIONS, CommandDescription, Parameter, describe

_WIDTH = 100
_LONGEST_TERM = 28
_EVERYDAY = {
    "spawn": "Start a task, or with --pr take over a pull request",
    "rule add": "Start a task for each new issue, mention or other event, or at set times",
    "follow": "Wake a task when a pull request, issue or thread changes",
    "summary": "Say what needs you, what merged, and what it cost",
    "tasks": "Show the tasks, the most pressing first",
    "list": "List the questions that wait for you",
    "answer": "Answer one of them",
    "send": "Send a task a message",
    "read": "Print the end of a task's conversation",
    "diff": "Show what a task has changed",
    "merge": "Merge a task's pull request if it is ready",
    "doctor": "Check the set-up, and say how to fix what is wrong",
}


def overview(catalog: Catalog, *, in_full: bool = False) -> str:
    """The everyday commands, then all of them: by name, or in full with what each does."""
    sections: dict[str, list[CatalogEntry]] = {}
    for entry in catalog.entries():
        if not entry.command.hidden:
            sections.setdefault(entry.section, []).append(entry)
    if in_full:
        listed = [f"{title}\n{_listing(entries)}" for title, entries in sections.items()]
    else:
        rows = [(title, _first_words(entries)) for title, entries in sections.items()]
        listed = ["All commands\n" + _terms(rows)]
    return "\n\n".join(
        [
            "Zero Hub runs coding agents as tasks, and wakes them when what they follow changes.",
            "Usage: zero COMMAND [ARGUMENTS] [--json]. With no command, it opens the window.",
            "Everyday commands\n" + _terms(list(_EVERYDAY.items())),
            *listed,
            "`zero help COMMAND` explains one. `zero help --all` says what every command does.",
        ]
    )


def page(catalog: Catalog, words: list[str]) -> str:
    """The help for a command, a group of commands, or all of them."""
    if not words:
        return overview(catalog)
    entry, rest = catalog.find(words)
    others = catalog.under(" ".join(words))
    parts = []
    if entry and not rest:
        about = describe(entry)
        parts += [f"Usage: {usage(about)}", about.help]
        if any(argument.help for argument in about.arguments):
            parts.append("Arguments\n" + _terms([(a.metavar, a.help) for a in about.arguments]))
        options = [*about.options, *COMMON_OPTIONS]
        rows = [(term(o), explain(o)) for o in options]
        for option, other in catalog.stand_ins(entry).items():
            rows.append((option, f"Run `zero {other.command.name}` instead. {other.summary}"))
        parts.append("Options\n" + _terms(rows))
    if others:
        parts.append("Commands\n" + _listing(others))
    if not parts:
        raise catalog.unknown(words)
    return "\n\n".join(filter(None, parts))


def usage(about: CommandDescription, *, in_full: bool = False) -> str:
    words = ["zero", about.name]
    for argument in about.arguments:
        word = argument.metavar + ("..." if argument.repeated else "")
        words.append(word if argument.required else f"[{word}]")
    words += [term(option) for option in about.options if option.required]
    optional = [f"[{term(option)}]" for option in about.options if not option.required]
    return " ".join(words + (optional if in_full else (["[OPTIONS]"] if optional else [])))


def term(option: Parameter) -> str:
    return f"{option.name} {option.metavar}".strip()


def explain(option: Parameter) -> str:
    default = f" Default: {option.default}." if option.default and option.metavar else ""
    return option.help + (" May be repeated." if option.repeated else "") + default


def _first_words(entries: Iterable[CatalogEntry]) -> str:
    return ", ".join(dict.fromkeys(entry.command.name.split()[0] for entry in entries))


def _listing(entries: Iterable[CatalogEntry]) -> str:
    """Each command with the first sentence of its help."""
    rows = [(e.command.name, e.summary.partition(". ")[0].rstrip(".")) for e in entries]
    return _terms([(name.ljust(17), text) for name, text in rows])


def _terms(rows: Sequence[tuple[str, str]]) -> str:
    indent = " " * (max((len(t) for t, _ in rows if len(t) <= _LONGEST_TERM), default=0) + 4)
    lines = []
    for name, text in rows:
        first = f"  {name}".ljust(len(indent))
        if len(name) > _LONGEST_TERM or not text:
            lines.append(first.rstrip())
            first = indent
        lines += textwrap.wrap(text, _WIDTH, initial_indent=first, subsequent_indent=indent)
    return "\n".join(lines)
