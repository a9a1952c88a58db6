"""Reads YAML into typed values, and names the line of whatever is wrong."""

import difflib
import functools
import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec

from zero_hub.api import InvalidInput, one_line

if TYPE_CHECKING:
    from ruamel.yaml import YAML

T = TypeVar("T")
_MOST_VALUES = 100_000


class YamlDocument:
    """A YAML mapping. `root` keeps its comments and lines; `name` is for error messages."""

    def __init__(self, name: str, source: bytes) -> None:
        self.name = name
        self.root: Any = {}
        if source.strip():
            self.root = self._parse(source)
        if not isinstance(self.root, dict):
            raise self.error((), "expected `name: value` lines")

    def convert(self, keys: Iterable[str], kind: type[T], under: str | None = None) -> T:
        """Read the given top-level keys, or the section `under`, as a type."""
        if under:
            return self.convert_at([under], kind)
        return self._convert({key: self.root[key] for key in keys}, kind, [])

    def convert_at(self, path: Sequence[str], kind: type[T]) -> T:
        """Read the mapping that a path of keys leads to as a type."""
        node = self.root
        for key in path:
            node = node.get(key)
        return self._convert(node, kind, list(path))

    def _convert(self, chosen: object, kind: type[T], prefix: list[str]) -> T:
        try:
            value = self._plain(chosen, iter(range(_MOST_VALUES)))
            return msgspec.convert({} if value is None else value, kind, strict=False)
        except RecursionError:
            raise self.error(prefix, "it is nested too deeply") from None
        except msgspec.ValidationError as error:
            from zero_hub.config.type_errors import names_at, reword_error

            problem, _, where = str(error).partition(" - at ")
            path = self._locate(value, kind, re.findall(r"\w+|\[\.\.\.\]", where))
            if unknown := re.search(r"unknown field `(.*)`", problem):
                raise self.unknown([*prefix, *path, unknown[1]], names_at(kind, path)) from None
            raise self.error([*prefix, *path], reword_error(problem, kind, path)) from None

    def unknown(self, path: Sequence[str], known: Iterable[str]) -> InvalidInput:
        close = difflib.get_close_matches(path[-1], list(known), 1)
        hint = f" (did you mean `{close[0]}`?)" if close else ""
        return self.error(path, f"there is no such setting{hint}")

    def error(self, path: Sequence[str], problem: str, line: int | None = None) -> InvalidInput:
        node = self.root
        for key in path:
            if not isinstance(node, dict) or key not in node:
                break
            lines = getattr(getattr(node, "lc", None), "data", None) or {}
            line = lines[key][0] + 1 if key in lines else line
            node = node[key]
        place = f"{self.name}, line {line}" if line else self.name
        setting = f"`{'.'.join(map(str, path))}`: " if path else ""
        return InvalidInput(
            f"{place}: {setting}{one_line(problem)}.",
            "Correct it and try again.",
            code="invalid_config",
        )

    def _parse(self, source: bytes) -> Any:
        from ruamel.yaml.error import MarkedYAMLError, YAMLError

        try:
            root = yaml().load(source)
        except MarkedYAMLError as error:
            mark = error.problem_mark or error.context_mark
            problem = str(error.problem).partition(" with value ")[0]  # the value may be a key
            raise self.error((), f"not valid YAML: {problem}", mark.line + 1) from None
        except (YAMLError, ValueError, RecursionError) as error:
            raise self.error((), f"not valid YAML in UTF-8: {error}") from None
        except Exception:  # ruamel fails in many ways on `!!bool x`, or on a mapping as a key
            raise self.error((), "not valid YAML: a tag or a key does not fit its value") from None
        return {} if root is None else root

    def _plain(self, node: object, budget: Any) -> Any:
        """Convert to built-in types, dropping empty keys. The budget stops an alias bomb."""
        if next(budget, None) is None:
            raise self.error((), f"it holds more than {_MOST_VALUES:,} values")
        if isinstance(node, dict):
            return {str(k): self._plain(v, budget) for k, v in node.items() if v is not None}
        if isinstance(node, list):
            return [self._plain(item, budget) for item in node]
        if isinstance(node, str):  # JSON writes an emoji as two escapes, which YAML leaves apart
            return node.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        if type(node).__name__ == "TaggedScalar":
            raise self.error((), "text that starts with `!`, or is `<<` or `=`, needs quotes")
        if type(node).__name__ == "ScalarBoolean":
            return bool(node)
        return next((base(node) for base in (bool, int, float) if isinstance(node, base)), node)

    @staticmethod
    def _locate(value: Any, kind: type[Any], steps: list[str]) -> list[str]:
        """Name the mapping keys that msgspec writes as `[...]`, by trying each alone."""
        path, node = [], value
        for step in steps:
            if not isinstance(node, dict):
                break
            if step == "[...]":
                entries = dict(node)
                for step, entry in entries.items():
                    node.clear()
                    node[step] = entry
                    try:
                        msgspec.convert(value, kind, strict=False)
                    except msgspec.ValidationError:
                        break
            path.append(step)
            node = node.get(step)
        return path


def read_json(name: str, text: str, kind: type[T], example: str) -> T:
    """`name` is what errors call it, and `example` shows the form."""
    source = text.encode()
    try:
        return msgspec.json.decode(source, type=kind)
    except (msgspec.DecodeError, RecursionError) as error:
        problem, _, offset = str(error).partition(" (byte ")
        place, shape = name, "list" if example.startswith("[") else "object"
        if not isinstance(error, msgspec.ValidationError):
            line = (source[: int(offset[:-1])] if offset else source.rstrip()).count(b"\n") + 1
            place += f", line {line}"
        raise InvalidInput(
            f"{place}: not a JSON {shape} of the right form: {one_line(problem)}.",
            f"Give one like {example}.",
        ) from None


@functools.cache
def _yaml_class() -> type["YAML"]:
    from ruamel.yaml import YAML

    class WithoutPlugins(YAML):
        def official_plug_ins(self) -> list[str]:
            """Each instance would search the disk for them, for a fifth of `config set`'s work."""
            return []

    return WithoutPlugins


def yaml() -> "YAML":
    reader = _yaml_class()()
    reader.preserve_quotes = True
    reader.width = 4096
    reader.max_depth = 50
    return reader
