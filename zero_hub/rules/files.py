"""Rules as the person wrote them: one YAML file for each, in the home's `rules` folder."""

import re
from collections.abc import Iterable
from pathlib import Path

from zero_hub import limits
from zero_hub.api import InvalidInput, ZeroError, one_line
from zero_hub.config.documents import YamlDocument
from zero_hub.files import replace_file
from zero_hub.follows.rule_definition import RuleDefinition
from zero_hub.relay.home import Home

_SUFFIXES = (".yaml", ".yml")


def check_name(name: str) -> None:
    """Lower case, since the file systems of macOS do not tell `Fix` from `fix`."""
    if not re.fullmatch("[a-z0-9][a-z0-9_-]{0,39}", name):
        raise InvalidInput(
            f"{one_line(name, 60)!r} cannot be a rule's name.",
            "Use up to 40 lower-case letters, digits and dashes.",
        )


class RuleFiles:
    def __init__(self, home: Home) -> None:
        self.folder = Path(home.root, "rules")
        self._parsed: dict[Path, tuple[bytes, RuleDefinition | ZeroError]] = {}

    def paths(self, name: str) -> list[Path]:
        return [path for end in _SUFFIXES if (path := self.folder / f"{name}{end}").exists()]

    def path(self, name: str) -> Path:
        return next(iter(self.paths(name)), self.folder / f"{name}{_SUFFIXES[0]}")

    def read_all(self) -> dict[str, RuleDefinition | ZeroError]:
        """Each rule by name, or what is wrong with its file."""
        found: dict[str, RuleDefinition | ZeroError] = {}
        for path in sorted(self.folder.glob("[!.]*")):
            if path.suffix in _SUFFIXES and path.stem in found:
                found[path.stem] = InvalidInput(f"{path} has a twin in .yaml.", "Keep one.")
            elif path.suffix in _SUFFIXES:
                found[path.stem] = self._read(path)
        return found

    def changed_at(self, name: str, used: Iterable[str]) -> float:
        """When it or a file that it uses last changed. A copy does not carry this time over."""
        paths = [self.path(name), *map(Path, used)]
        try:
            return max(each.st_ctime for path in paths for each in (path.stat(), path.lstat()))
        except OSError:
            return 0

    def write(self, name: str, rule: RuleDefinition) -> RuleDefinition:
        """Gives the rule as the file will be read."""
        source = rule.as_yaml().encode()
        _check_size("The rule", source)
        written = _parse(self.path(name), source)
        try:
            self.folder.mkdir(exist_ok=True)
            replace_file(self.path(name), source)
        except OSError as error:
            raise ZeroError(f"Cannot write {self.path(name)}: {error.strerror}.") from None
        self._parsed[self.path(name)] = source, written
        return written

    def remove(self, name: str) -> None:
        for path in self.paths(name):
            try:
                path.unlink()
            except OSError as error:
                raise ZeroError(f"Cannot delete {path}: {error.strerror}.") from None

    def _read(self, path: Path) -> RuleDefinition | ZeroError:
        try:
            with path.open("rb") as file:
                source = file.read(limits.CONFIG_BYTES + 1)
        except OSError as error:
            return InvalidInput(f"Cannot read {path}: {error.strerror}.")
        if path not in self._parsed or self._parsed[path][0] != source:
            try:
                self._parsed[path] = source, _parse(path, source)
            except ZeroError as error:
                self._parsed[path] = source, error
        return self._parsed[path][1]


def _parse(path: Path, source: bytes) -> RuleDefinition:
    _check_size(str(path), source)
    document = YamlDocument(str(path), source)
    rule = document.convert(document.root, RuleDefinition)
    try:
        check_name(path.stem)
        rule.check()
    except InvalidInput as error:
        raise InvalidInput(f"{path}: {error.message}", error.remedy) from None
    return rule


def _check_size(what: str, source: bytes) -> None:
    if len(source) > limits.CONFIG_BYTES:
        raise InvalidInput(f"{what} has more than {limits.CONFIG_BYTES:,} bytes.", "Shorten it.")
