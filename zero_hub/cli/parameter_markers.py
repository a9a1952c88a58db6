"""Markers that the parser reads on the parameters of the hub's own commands."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class OptionAlias:
    """In an argument's `Annotated`: an option that can supply it, if no other has that name."""

    option: str


class OptionGroup:
    """The base of a dataclass of options that several commands share.

    A parameter of such a type stands for all of its fields.
    """
