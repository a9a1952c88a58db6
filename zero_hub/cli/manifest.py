"""Describes commands as data, for `zero commands`, the help and the reference."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin

from typer.core import TyperArgument, TyperOption

from zero_hub.cli.catalog import CatalogEntry
from zero_hub.cli.parser import CommandParser

_TYPES = {bool: "boolean", int: "integer", float: "number"}


@dataclass(frozen=True)
class Parameter:
    name: str
    """As typed: `--label`, or `text` for an argument."""
    type: str
    help: str
    required: bool = False
    repeated: bool = False
    default: object = None
    choices: Sequence[str] = ()
    metavar: str = ""


@dataclass(frozen=True)
class CommandDescription:
    name: str
    summary: str
    help: str
    effect: str
    plugin: str | None
    arguments: list[Parameter]
    options: list[Parameter]


COMMON_OPTIONS = [
    Parameter("--json", "boolean", "Print one JSON object.", default=False),
    Parameter(
        "--input-json",
        "string",
        "Arguments and options as a JSON object, or @FILE, or @- for standard input.",
        metavar="JSON",
    ),
    Parameter(
        "--idempotency-key",
        "string",
        "A call that changes things does so once for this key; a retry gets the first result.",
        metavar="KEY",
    ),
    Parameter(
        "--computer",
        "string",
        "Use a paired computer's hub; or give --ws-url and --token.",
        metavar="NAME",
    ),
]


def describe(entry: CatalogEntry) -> CommandDescription:
    parser = entry.parser
    return CommandDescription(
        entry.command.name,
        entry.summary,
        entry.help,
        entry.command.effect,
        entry.plugin.name if entry.plugin else None,
        [_argument(p, parser) for p in parser.arguments],
        [
            _parameter(p, p.opts[0], parser.hints.get(p.name or ""))
            for p in parser.options
            if not p.hidden
        ],
    )


def _argument(declared: TyperArgument, parser: CommandParser) -> Parameter:
    name = declared.name or ""
    found = _parameter(declared, name, parser.hints.get(name))
    also = f" Or give it with {parser.aliases[name]}." if name in parser.aliases else ""
    return replace(found, help=(found.help + also).strip())


def _parameter(declared: TyperArgument | TyperOption, name: str, hint: Any) -> Parameter:
    while get_origin(hint) in (list, Union, UnionType):
        hint = next(part for part in get_args(hint) if part is not type(None))
    choices = [str(choice) for choice in get_args(hint)] if get_origin(hint) is Literal else []
    if isinstance(hint, type) and issubclass(hint, Enum):
        choices = [str(member.value) for member in hint]
    kind = _TYPES.get(hint, "string")
    word = (
        name.upper() if isinstance(declared, TyperArgument) else "TEXT" if kind == "string" else "N"
    )
    return Parameter(
        name,
        kind,
        declared.help or "",
        declared.required,
        declared.multiple or declared.nargs == -1,
        declared.default,
        choices,
        "" if kind == "boolean" else declared.metavar or "|".join(choices) or word,
    )
