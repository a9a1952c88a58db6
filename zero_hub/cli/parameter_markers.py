"""Marks on the parameters of the hub's own commands, which the parser reads."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class OptionAlias:
    """In an argument's `Annotated`: an option that may give it, unless the command has that."""

    option: str


class OptionGroup:
    """The base of a dataclass of options that several commands share.

    A parameter of such a type stands for all of its fields.
    """
