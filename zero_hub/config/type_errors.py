"""Rewords msgspec's type errors for someone who writes YAML."""

import re
from collections.abc import Sequence

from msgspec import inspect

_TYPE_NAMES = {
    "str": "text",
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
    "array": "a list",
    "object": "`name: value` lines",
}


def names_at(kind: type, path: Sequence[str]) -> list[str]:
    """The keys that the mapping at a path may have."""
    structs = [each for each in _types_at(kind, path) if isinstance(each, inspect.StructType)]
    return [field.encode_name for each in structs for field in each.fields]


def reword_error(problem: str, kind: type, path: Sequence[str]) -> str:
    """Reword msgspec's error about the value at a path."""
    wanted = [word for each in _types_at(kind, path) for word in _allowed(each)]
    if wanted and problem.startswith("Invalid enum value"):
        return f"expected {' or '.join(wanted)}"
    if problem.startswith("Expected"):
        problem = re.sub("`(.*?)`", lambda found: _either(found[1].split(" | ")), problem)
    return problem[0].lower() + problem[1:]


def _either(names: list[str]) -> str:
    return " or ".join(_TYPE_NAMES.get(name, name) for name in names if name != "null") or "nothing"


def _allowed(kind: inspect.Type) -> list[str]:
    if isinstance(kind, inspect.LiteralType):
        return [f"`{value}`" for value in kind.values]
    if isinstance(kind, inspect.EnumType):
        return [f"`{member.value}`" for member in kind.cls]
    return ["a number"] if isinstance(kind, inspect.FloatType | inspect.IntType) else []


def _types_at(kind: type, path: Sequence[str]) -> list[inspect.Type]:
    found = _alternatives(inspect.type_info(kind))
    for key in path:
        found = [inner for each in found for inner in _under(each, key)]
    return found


def _under(kind: inspect.Type, key: str) -> list[inspect.Type]:
    if isinstance(kind, inspect.StructType):
        return [t for f in kind.fields if f.encode_name == key for t in _alternatives(f.type)]
    return _alternatives(kind.value_type) if isinstance(kind, inspect.DictType) else []


def _alternatives(kind: inspect.Type) -> list[inspect.Type]:
    return list(kind.types) if isinstance(kind, inspect.UnionType) else [kind]
