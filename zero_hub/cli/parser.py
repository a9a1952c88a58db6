"""Turns a command's declaration into a parser. Typer parses; it never runs or prints."""

import difflib
import inspect
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from enum import Enum
from typing import Any, get_type_hints

import typer
from typer.core import TyperArgument, TyperOption
from typer.exceptions import TyperException

from zero_hub.api import Command, InvalidInput, one_line
from zero_hub.cli.parameter_markers import OptionAlias, OptionGroup
from zero_hub.cli.plain_values import convert_plain_values
from zero_hub.cli.quote_options import QuoteOptions, QuoteRequests

_OPTION = re.compile(r"(--[A-Za-z][\w-]*)(=.*)?", re.DOTALL)


@dataclass
class SplitArguments:
    """A command's arguments, split into options and text. An option and its value are one item."""

    options: list[str] = field(default_factory=list)
    positionals: list[str] = field(default_factory=list)
    json: bool = False
    help: bool = False
    input_json: str | None = None
    named: dict[str, list[str]] = field(default_factory=dict)
    """Arguments that were given by name."""
    key: str | None = None
    """The value of `--idempotency-key`."""


class CommandParser:
    options: list[TyperOption]

    def __init__(
        self, command: Command, quotable: Sequence[Command] = (), reserved: Iterable[str] = ()
    ) -> None:
        self._name = command.name
        hints = get_type_hints(command.handler, include_extras=True)
        self.services: dict[str, type] = {n: t for n, t in hints.items() if _is_service(n, t)}
        """The parameters that the hub passes in, with their types."""
        signature = inspect.signature(command.handler)
        self.hints = get_type_hints(command.handler)
        self._groups: dict[str, type] = {n: t for n, t in hints.items() if _is_group(t)}
        passed = {*self.services, *self._groups}
        typed = [p for p in signature.parameters.values() if p.name not in passed]
        self.quotes = QuoteOptions((), set())
        for group in self._groups.values():
            hints |= get_type_hints(group, include_extras=True)
            self.hints |= get_type_hints(group)
            for each in inspect.signature(group).parameters.values():
                if each.annotation != QuoteRequests:
                    typed.append(each)
                elif quotable:
                    own = {name for p in CommandParser(command).options for name in p.opts}
                    self.quotes = QuoteOptions(quotable, own.union(reserved))
                    typed += self.quotes.parameters
        hints |= {p.name: p.annotation for p in self.quotes.parameters}

        def declaration() -> None: ...

        declaration.__signature__ = inspect.Signature(typed)  # type: ignore[attr-defined]
        declaration.__annotations__ = {p.name: hints[p.name] for p in typed if p.name in hints}
        app = typer.Typer(add_completion=False, rich_markup_mode=None)
        app.command(command.name, add_help_option=False)(declaration)
        self._command = typer.main.get_command(app)
        self.arguments = [p for p in self._command.params if isinstance(p, TyperArgument)]
        self.options = [p for p in self._command.params if isinstance(p, TyperOption)]
        for param in self._command.params:
            if isinstance(param, TyperArgument | TyperOption):
                convert_plain_values(param)
        taken = {name for p in self.options for name in p.opts}
        self.aliases = {
            name: mark.option
            for name, hint in hints.items()
            for mark in getattr(hint, "__metadata__", ())
            if isinstance(mark, OptionAlias) and mark.option not in taken
        }
        """By argument name, the option that can supply it instead."""
        self._valued = {name for p in self.options if not p.is_flag for name in p.opts}
        self._valued.update(self.aliases.values())
        self._short = {name for p in self.options for name in p.opts if not name.startswith("--")}

    def split(self, argv: list[str]) -> SplitArguments:
        """Tell options from text. Whatever cannot be an option is text, dash or no dash."""
        words = SplitArguments()
        rest = iter(argv)
        for word in rest:
            if word == "--":
                words.positionals += rest
            elif word == "--json":
                words.json = True
            elif word in ("--help", "-h"):
                words.help = True
            elif word in self._valued or word in ("--input-json", "--idempotency-key"):
                value = next(rest, None)
                if value is None:
                    raise self._refuse(f"{word} needs a value.")
                words.options += [f"{word}={value}"]
            elif word in self._short or _OPTION.fullmatch(word):
                words.options.append(word)
            else:
                words.positionals.append(word)
            if words.options and words.options[-1].startswith("--input-json="):
                words.input_json = words.options.pop().partition("=")[2]
            elif words.options and words.options[-1].startswith("--idempotency-key="):
                words.key = words.options.pop().partition("=")[2]
        for name, option in self.aliases.items():
            if given := [word for word in words.options if word.startswith(f"{option}=")]:
                words.named[name] = [word.partition("=")[2] for word in given]
                words.options = [word for word in words.options if word not in given]
        return words

    def add(self, words: SplitArguments, values: Mapping[str, object]) -> None:
        """Add the values of a JSON object, named like the options in any usual spelling."""
        left = {_fold(name): (name, value) for name, value in values.items() if value is not None}
        if key := left.pop("idempotencykey", None):
            words.key = " ".join(self._texts(*key))
        for option in self.options:
            for spelling in {_fold(name) for name in [*option.opts, option.name or ""]}:
                name, value = left.pop(spelling, ("", []))
                if not option.is_flag:
                    words.options += [f"{option.opts[0]}={v}" for v in self._texts(name, value)]
                elif name and not isinstance(value, bool):
                    raise self._refuse(f"`{name}` takes true or false.")
                elif name:
                    words.options += (option.opts if value else option.secondary_opts)[:1]
        for argument in self.arguments:
            name = argument.name or ""
            for spelling in (name, self.aliases.get(name, name), argument.metavar or name):
                if found := left.pop(_fold(spelling), None):
                    words.named.setdefault(name, []).extend(self._texts(*found))
        for name, _ in left.values():
            raise self._refuse(f"There is no option `{one_line(name, 60)}`.")

    def place(self, words: SplitArguments) -> None:
        """Put the arguments that were given by name among the others."""
        for index, argument in enumerate(self.arguments):
            if given := words.named.pop(argument.name or "", None):
                if len(words.positionals) < index:
                    before = self.arguments[index - 1].name
                    raise self._refuse(f"`{argument.name}` needs `{before}` too.")
                if len(given) > 1 and argument.nargs == 1:
                    raise self._refuse(f"`{argument.name}` is given {len(given)} times.")
                words.positionals[index:index] = given

    def parse(self, words: SplitArguments) -> dict[str, Any]:
        self._check_shape(words)
        argv = [*words.options, "--", *words.positionals]
        try:
            values = dict(self._command.make_context(self._name, argv).params)
        except TyperException as error:
            said = one_line(getattr(error, "format_message", error.__str__)(), 400)
            said = said.replace("Value error, ", "")
            raise self._refuse(said if said.endswith((".", "?")) else f"{said}.") from None
        for name, group in self._groups.items():
            given = {
                f.name: self.quotes.take(values) if f.type == QuoteRequests else values.pop(f.name)
                for f in fields(group)
            }
            values[name] = group(**given)
        return values

    def _check_shape(self, words: SplitArguments) -> None:
        """Typer would refuse these too, in words that name no remedy."""
        known = {name: p.hidden for p in self.options for name in [*p.opts, *p.secondary_opts]}
        for name in (word.partition("=")[0] for word in words.options):
            if name not in known:
                offered = ["--json", *self.aliases.values(), *(n for n in known if not known[n])]
                close = difflib.get_close_matches(name[:40], offered, 1, 0.75)
                hint = f" Did you mean {close[0]}?" if close else ""
                raise self._refuse(f"There is no option {one_line(name, 60)}.{hint}")
        given = len(words.positionals)
        if lacking := [each for each in self.arguments[given:] if each.required]:
            raise self._refuse(f"{lacking[0].metavar or str(lacking[0].name).upper()} is missing.")
        if given > len(self.arguments) and all(each.nargs == 1 for each in self.arguments):
            extra = one_line(words.positionals[len(self.arguments)], 60)
            raise self._refuse(
                f"{extra!r} is one argument too many. Put quotes around text that has spaces."
            )

    def _texts(self, name: str, value: object) -> list[str]:
        items = value if isinstance(value, list) else [value]
        if not all(isinstance(item, str | int | float) for item in items):
            raise self._refuse(f"`{name}` takes text, a number or a list of them.")
        if any("\0" in str(item) for item in items):  # as no argument can have one
            raise self._refuse(f"`{name}` has a NUL character in it.")
        return [str(item) for item in items]

    def _refuse(self, why: str) -> InvalidInput:
        return InvalidInput(why, f"See `zero help {self._name}`.", code="usage")


def _is_group(hint: object) -> bool:
    return isinstance(hint, type) and issubclass(hint, OptionGroup)


def _is_service(name: str, hint: object) -> bool:
    ours = isinstance(hint, type) and hint.__module__.startswith("zero_hub.")
    return ours and name != "return" and not issubclass(hint, Enum | OptionGroup)  # type: ignore[arg-type]


def _fold(name: str) -> str:
    return name.replace("-", "").replace("_", "").lower()
