"""The options with which plugins quote something in a message. See `QuoteOption`."""

from collections.abc import Iterable
from dataclasses import dataclass
from inspect import Parameter
from typing import Annotated, Any

from zero_hub.api import Command, InvalidInput, Option, QuoteOption


@dataclass(frozen=True)
class QuoteRequest:
    command: str
    argv: list[str]
    noun: str


QuoteRequests = tuple[QuoteRequest, ...]
"""A field of this type in an `OptionGroup` stands for every plugin's quote options."""


class QuoteOptions:
    def __init__(self, commands: Iterable[Command], taken: set[str]) -> None:
        """A plugin's options are left out if one of their names is taken."""
        self.parameters: list[Parameter] = []
        self.tool_omits: list[str] = []
        self._quotes: dict[str, QuoteOption] = {}
        for command in commands:
            if quote := command.quote_option:
                extras = {f"--{quote.name}-{name}": about for name, about in quote.extras.items()}
                if taken.isdisjoint(names := {f"--{quote.name}", *extras}):
                    taken |= names
                    self._quotes[command.name] = quote
                    self._add(f"--{quote.name}", list[str] | None, quote.metavar, quote.help)
                    for name, about in extras.items():
                        self._add(name, str | None, *about)
                    self.tool_omits += extras

    def take(self, values: dict[str, Any]) -> QuoteRequests:
        """Remove these options from the parsed values, and give the commands to run for them."""
        requests = []
        for command, quote in self._quotes.items():
            targets, argv = values.pop(_key(f"--{quote.name}")) or (), command.split()
            for name in quote.extras:
                if value := values.pop(_key(f"--{quote.name}-{name}")):
                    if not targets:
                        raise InvalidInput(f"--{quote.name}-{name} needs --{quote.name}.")
                    argv.append(f"--{name}={value}")
            requests += [QuoteRequest(command, [*argv, "--", each], quote.noun) for each in targets]
        return tuple(requests)

    def _add(self, name: str, kind: Any, metavar: str, help: str) -> None:
        hint = Annotated[kind, Option(name, metavar=metavar, help=help)]
        by_name = Parameter.POSITIONAL_OR_KEYWORD
        self.parameters.append(Parameter(_key(name), by_name, default=None, annotation=hint))


def _key(option: str) -> str:
    """A parameter's name that is no keyword, and that none of the hub's own commands has."""
    return "quote" + option.replace("-", "_")
