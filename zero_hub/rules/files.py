"""Rules as the person wrote them: one YAML file for each, in the home's `rules` folder."""

import io
import re
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from zero_hub import limits
from zero_hub.api import InvalidInput, Permission, ZeroError, one_line
from zero_hub.budgets.amounts import parse_budget
from zero_hub.config.documents import YamlDocument, yaml
from zero_hub.files import replace_file
from zero_hub.follows.filters import parse_phrases
from zero_hub.follows.model import Filters
from zero_hub.relay.home import Home
from zero_hub.tasks.model import Budget

_SUFFIXES = (".yaml", ".yml")


class RuleDefinition(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """The fields are named after the options of `zero rule add`."""

    on: str = ""
    cron: str = ""
    timezone: str = ""
    about: str | list[str] = []
    prompt: str = ""
    loop: str = ""
    max: Annotated[int, Meta(ge=1)] = 2
    per_day: Annotated[int, Meta(ge=1)] = 10
    workspace: str = ""
    folder: str = ""
    worktree: Literal["fresh", "main"] | None = None
    base: str = ""
    profile: str | None = None
    provider: str | None = None
    model: str | None = None
    effort: str | None = None
    permissions: Permission | None = None
    budget: float | str | None = None
    label: str = ""
    ticket: str = ""
    terminal: bool = False
    follow: list[str] = []
    file: list[str] = []
    pool: str = ""

    @property
    def target(self) -> str:
        """Whichever source claims `cron:` keeps the time."""
        zone = f"TZ={self.timezone} " if self.timezone else ""
        return f"cron:{zone}{self.cron}" if self.cron else self.on

    @property
    def filters(self) -> Filters:
        typed = [self.about] if isinstance(self.about, str) else self.about
        return Filters(about=parse_phrases(typed))

    @property
    def cap(self) -> Budget | None:
        return None if self.budget is None else parse_budget(str(self.budget))

    def as_yaml(self) -> str:
        from ruamel.yaml.scalarstring import LiteralScalarString

        fields, text = msgspec.to_builtins(self), io.BytesIO()
        if "\n" in self.prompt and self.prompt.replace("\n", "").isprintable():
            fields["prompt"] = LiteralScalarString(self.prompt)
        yaml().dump(fields, text)
        return text.getvalue().decode()

    def check(self) -> None:
        """Refuse what no field shows to be wrong by itself."""
        if bool(self.on.strip()) == bool(self.cron.strip()):
            raise InvalidInput("A rule needs one of `on` and `cron`.", "Give exactly one.")
        if not (self.prompt.strip() or self.loop):
            raise InvalidInput("The rule has no prompt.", "Say what to do, or name a loop.")
        if not (self.workspace or self.folder):
            raise InvalidInput("The rule has no place to work.", "Give a `workspace` or `folder`.")
        if self.folder and not self.folder.startswith(("/", "~/")):
            raise InvalidInput(f"The folder {self.folder} is relative.", "Give its whole path.")
        if self.base and self.worktree == "main":
            raise InvalidInput("`base` makes a new worktree, and `main` does not.", "Give one.")
        if self.cron and self.about:
            raise InvalidInput("`about` chooses among events, and `cron` has none.", "Give one.")
        _ = self.filters, self.cap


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

    def changed_at(self, name: str) -> float:
        """Unlike the time of modification, this is not carried over by a copy."""
        try:
            return max(self.path(name).stat().st_ctime, self.path(name).lstat().st_ctime)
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
