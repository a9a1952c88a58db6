"""One call of a command, in a form that suits both the CLI and MCP."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Call:
    """`values` are by the names in `zero commands`."""

    values: Mapping[str, Any] = field(default_factory=dict)
    stdin: str = ""
    streams: bool = False
    """Whether it goes on until it is stopped, and so is timed to its first output."""
    undo: Callable[[], object] = lambda: None
    """Runs afterwards, untimed."""
    program: str = "pass"
    """What the baseline's Python runs."""
    direct: Callable[[], object] = lambda: None
    """The call's work outside the hub, done directly. Its time is part of the baseline."""

    def argv(self, described: Mapping[str, Any]) -> list[str]:
        """`described` is the command's entry in `zero commands`."""
        options, arguments = [], []
        positional = [argument["name"] for argument in described["arguments"]]
        for name, value in self.values.items():
            for each in value if isinstance(value, list) else [value]:
                if name in positional:
                    arguments.append(str(each))
                else:
                    options.append(f"--{name}" if each is True else f"--{name}={each}")
        return [*described["name"].split(), *options, *arguments]


def call(**values: Any) -> Call:
    return Call(values)


def command_of(case: str) -> str:
    """A case is named by its command, and any second one of a command adds words in brackets."""
    return case.partition(" (")[0]
