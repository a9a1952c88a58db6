"""Takes the settings that may hold keys out of `config.yaml` for a backup, and puts them back."""

import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from zero_hub.config.documents import YamlDocument, yaml

_SECRET_KEYS = ("env", "headers")
_NAMED_BY_THE_PERSON = (("providers",), ("agent",))  # a provider may be called `env`


def without_secrets(path: Path) -> tuple[bytes, list[str]]:
    """The file's text without them, and their names."""
    source = path.read_bytes()
    root, names = YamlDocument(str(path), source).root, []
    for keys, section in list(_secret_sections(root)):
        names += [".".join(map(str, (*keys, name))) for name in section]
        _at(root, keys[:-1]).pop(keys[-1], None)
        _at(root, keys[:-1]).ca.items.pop(keys[-1], None)  # an old key may be in a comment
    return _text(root) if names else source, names


def with_secrets(path: Path, present: Path) -> tuple[bytes, list[str]]:
    """The file's text with those that it lacks and `present` has, and the names of these."""
    source = path.read_bytes()
    root, names = YamlDocument(str(path), source).root, []
    for keys, section in _secret_sections(YamlDocument(str(present), present.read_bytes()).root):
        parent = _at(root, keys[:-1])
        if isinstance(parent, dict) and not parent.get(keys[-1]):
            parent[keys[-1]] = section
            names += [".".join(map(str, (*keys, name))) for name in section]
    return _text(root) if names else source, names


def _secret_sections(
    node: Any, keys: tuple[Any, ...] = ()
) -> Iterator[tuple[tuple[Any, ...], Any]]:
    for key, value in node.items():
        if isinstance(value, dict):
            if key in _SECRET_KEYS and keys not in _NAMED_BY_THE_PERSON:
                yield (*keys, key), value
            else:
                yield from _secret_sections(value, (*keys, key))


def _at(node: Any, keys: tuple[Any, ...]) -> Any:
    for key in keys:
        node = node.get(key) if isinstance(node, dict) else None
    return node


def _text(root: Any) -> bytes:
    text = io.BytesIO()
    yaml().dump(root, text)
    return text.getvalue()
