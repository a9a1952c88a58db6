"""The settings in force, kept in step with the file."""

import asyncio
import difflib
import functools
import io
import os
import re
import time
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from zero_hub import limits
from zero_hub.api import InvalidInput, Settings, ZeroError
from zero_hub.config import key_bindings
from zero_hub.config.documents import YamlDocument, yaml
from zero_hub.config.schema import CoreSettings
from zero_hub.files import replace_file

if TYPE_CHECKING:
    from ruamel.yaml import YAML

_SAVE_SECONDS = 1


class Config:
    """While the file is broken the last good settings stay in force, and `problem` says why.

    `sections` gives the type of each plugin's section. `tolerated` names the sections of plugins
    that are broken or gone, which must not stop the hub. `page_keys` has the names that plugins'
    pages add to `window.keys`, or is None if a missing plugin may have had more.
    """

    def __init__(
        self,
        path: Path,
        sections: Mapping[str, type[Settings]],
        tolerated: Collection[str] = (),
        page_keys: Collection[str] | None = (),
    ) -> None:
        self.path = path
        self.problem: ZeroError | None = None
        self.document = YamlDocument(str(path), b"")
        """What the settings in force were read from."""
        self.core = CoreSettings()
        self.sections = {name: kind() for name, kind in sections.items()}
        self._parsed = b"", self.document
        self._kinds = sections
        self._tolerated = tolerated
        self._page_keys = page_keys
        self.stamp: tuple[int, int, int] | None = None
        self._load()

    async def refresh(self) -> bool:
        """Read the file again if it has changed, and say whether it had.

        In the middle of a save a file is empty, gone or half written, and its times may not show
        that. Taken at its word, it would lift the caps, for good if what follows has a typo. So a
        file that has lost a section is given a moment to fill.
        """
        deadline = time.monotonic() + _SAVE_SECONDS
        while self._stamp_now() != self.stamp:
            if self._load(may_shrink=time.monotonic() > deadline):
                return True
            await asyncio.sleep(0.01)
        return False

    def warnings(self) -> list[str]:
        problem = "no installed plugin has this section, so it is ignored"
        document = self.document
        return [document.error([key], problem).message for key in self._unclaimed(document)]

    def everything(self) -> dict[str, Any]:
        """Every setting in force, defaults included."""
        core: dict[str, Any] = msgspec.to_builtins(self.core)
        return core | {name: msgspec.to_builtins(each) for name, each in self.sections.items()}

    @functools.cached_property
    def descriptions(self) -> dict[str, str]:
        """What plugins say of their settings, by each one's whole name."""
        return {
            f"{section}.{field.encode_name}": meta.description
            for section, kind in self._kinds.items()
            for field in msgspec.structs.fields(kind)
            for meta in getattr(field.type, "__metadata__", ())
            if isinstance(meta, msgspec.Meta) and meta.description
        }

    def change(self, path: list[str], value: object) -> None:
        """Set one key, or remove it with None. Comments stay, and a wrong value changes nothing."""
        document = self._read()
        source, unclaimed = self._parsed[0], self._unclaimed(document)
        try:
            changed = _edited(document, source, path, value, _indenting_like(source))
            # Before a block of text that starts with a space, ruamel says 2 whatever it indents by.
            if re.search(rb"[|>]2", changed):
                changed = _edited(YamlDocument(document.name, source), source, path, value, yaml())
            self._write(changed, unclaimed)
        except BaseException:
            document.root = YamlDocument(document.name, source).root
            raise
        self._load()

    def _stamp_now(self) -> tuple[int, int, int] | None:
        try:
            status = os.stat(self.path)
        except OSError:
            return None
        return status.st_mtime_ns, status.st_size, status.st_ino

    def _load(self, *, may_shrink: bool = True) -> bool:
        stamp = self._stamp_now()
        try:
            document = self._read()
            if not may_shrink and set(self.document.root) - set(document.root):
                return False
            if document is not self.document:
                self.core, self.sections = self._interpret(document)
            self.document, self.problem = document, None
        except ZeroError as problem:
            self.problem = problem
        self.stamp = stamp
        return True

    def _write(self, changed: bytes, unclaimed_before: list[str]) -> None:
        if len(changed) > limits.CONFIG_BYTES:
            raise InvalidInput(f"Not changed: {self.path} would be larger than 1 MiB.")
        checked = YamlDocument(f"Not changed: {self.path}", changed)
        for name in set(self._unclaimed(checked)) - set(unclaimed_before):
            raise checked.unknown([name], self._known())
        settings = self._interpret(checked)
        replace_file(self.path, changed)
        checked.name = str(self.path)
        self._parsed, self.document = (changed, checked), checked
        self.core, self.sections = settings

    def _read(self) -> YamlDocument:
        """Parsing is most of a change's time, so the same text is never parsed twice."""
        source = self._source()
        if source != self._parsed[0]:
            self._parsed = source, YamlDocument(str(self.path), source)
        return self._parsed[1]

    def _source(self) -> bytes:
        try:
            with self.path.open("rb") as file:
                source = file.read(limits.CONFIG_BYTES + 1)
        except FileNotFoundError:
            return b""
        except OSError as error:
            raise InvalidInput(f"Cannot read {self.path}: {error.strerror}.") from None
        if len(source) > limits.CONFIG_BYTES:
            raise InvalidInput(f"{self.path} is larger than 1 MiB.", "Shorten it.")
        return source

    def _known(self) -> list[str]:
        return [*CoreSettings.__struct_fields__, *self._kinds, *self._tolerated]

    def _unclaimed(self, document: YamlDocument) -> list[str]:
        known = self._known()
        return [str(key) for key in document.root if key not in known]

    def _may_be_a_plugins(self, name: str, section: object) -> bool:
        """A section whose name is nearly a known one is a typo, which must not pass unseen."""
        close = difflib.get_close_matches(name, self._known(), 1, 0.75)
        return isinstance(section, dict | None) and not close

    def _interpret(self, document: YamlDocument) -> tuple[CoreSettings, dict[str, Settings]]:
        own = CoreSettings.__struct_fields__
        unclaimed = self._unclaimed(document)
        for key in unclaimed:
            if not self._may_be_a_plugins(key, document.root.get(key, "")):
                raise document.unknown([key], self._known())
        core = document.convert([key for key in own if key in document.root], CoreSettings)
        for action in core.window.keys.keys() - key_bindings.DEFAULTS.keys():
            if self._page_keys is not None and not unclaimed and action not in self._page_keys:
                problem = f"`keys` has no action `{action}`; the window's help lists them"
                raise document.error(["window"], problem)
        return core, {name: document.convert((), kind, name) for name, kind in self._kinds.items()}


def _edited(
    document: YamlDocument, source: bytes, path: list[str], value: object, writer: "YAML"
) -> bytes:
    """Change the document in place, and give its new text."""
    node = document.root
    # The parser drops a `---` with the comments above it, and all comments if there is no setting.
    start = re.match(rb"(?:[ \t]*(?:#.*|\r)?\n)*+---\r?\n", source)
    heading = start[0] if start else b""
    if not node:
        heading = b"".join(re.findall(rb"#.*\n", source + b"\n"))
        node = document.root = {}
    for key in path[:-1]:
        if not isinstance(node.get(key), dict):
            node[key] = {}
        node = node[key]
    if value is None:
        node.pop(path[-1], None)
    else:
        node[path[-1]] = value
    text = io.BytesIO()
    writer.dump(document.root, text)
    return heading + text.getvalue()


def _indenting_like(source: bytes) -> "YAML":
    """A writer that indents as the file's first section and its first list do."""
    section = re.search(rb"(?m)^( {2,8})[^\s#-]", source)
    items = re.search(rb"(?m)^( *+)[^\s#-].*:\r?\n\1( {0,6})- ", source)
    dash, writer = len(items[2]) if items else 0, yaml()
    writer.indent(mapping=len(section[1]) if section else 2, sequence=dash + 2, offset=dash)
    return writer
