"""Converts arguments of the plainest types, for which Typer would load pydantic: 7 MiB for good.

Typer still converts every other type, and words every refusal.
"""

import contextlib
from collections.abc import Callable
from enum import StrEnum
from typing import Any, Literal, get_args, get_origin

from typer.core import TyperArgument, TyperOption

_CHECKS = ("parser", "gt", "lt", "min_length", "max_length", "pattern")
"""What a declaration may ask for that only Typer does."""


class PlainValues:
    """Stands in for the converter of one of Typer's parameters."""

    def __init__(self, typers: Callable[[], Any]) -> None:
        self._typers = typers

    def coerce(self, value: Any, param: TyperArgument | TyperOption, ctx: object) -> object:
        kind: Any = param.type_descriptor.validation_annotation
        with contextlib.suppress(ValueError, KeyError):
            if value is None:
                return None
            if get_origin(kind) is list and isinstance(value, list | tuple):
                return [_convert(item, get_args(kind)[0], param) for item in value]
            return _convert(value, kind, param)
        return self._typers().coerce(value, param=param, ctx=ctx)


def convert_plain_values(param: TyperArgument | TyperOption) -> None:
    declared = param.type_descriptor.parameter_info
    if all(getattr(declared, check) is None for check in _CHECKS) and declared.case_sensitive:
        plain: Any = PlainValues(param.get_runtime_param)
        param.get_runtime_param = lambda: plain  # type: ignore[method-assign]


def _convert(value: Any, kind: Any, param: TyperArgument | TyperOption) -> object:
    """Raise `ValueError` or `KeyError` for whatever is not plainly right."""
    if kind is str and type(value) is str:
        return value
    if isinstance(kind, type) and issubclass(kind, StrEnum):
        return kind(value)
    if get_origin(kind) is Literal:
        return {str(choice): choice for choice in reversed(get_args(kind))}[value]
    if kind in (int, float) and str(value).isascii() and str(value).replace(".", "").isdigit():
        number = kind(str(value))
        if (param.min is None or number >= param.min) and (
            param.max is None or number <= param.max
        ):
            return number
    raise ValueError(value)
