"""What a rule says: what it follows, and how it starts a task."""

import contextlib
import io
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from zero_hub.api import InvalidInput, Item, NotFound, Permission
from zero_hub.budgets.amounts import parse_budget
from zero_hub.config.documents import yaml
from zero_hub.follows.filters import parse_phrases
from zero_hub.follows.model import Filters
from zero_hub.tasks.model import Budget
from zero_hub.workspaces.git import in_repository
from zero_hub.workspaces.named_folders import Workspaces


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
    branch: str = ""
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
    attach: list[str] = []
    transcript: list[str] = []
    through_message: str | None = None
    plan: list[str] = []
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

    def start_folder(self, workspaces: Workspaces) -> Path:
        if self.folder:
            return Path(self.folder).expanduser()
        return Path(workspaces.find(self.workspace).path)

    def makes_worktrees(self, workspaces: Workspaces) -> bool:
        """By default it does so wherever it can: in a git repository."""
        if self.worktree or self.base or self.branch:
            return self.worktree != "main"
        with contextlib.suppress(NotFound):  # a missing workspace is reported when a task starts
            return in_repository(self.start_folder(workspaces))
        return True

    def can_restrict(self, item: Item | None, workspaces: Workspaces) -> bool:
        """Only a worktree of its own holds an item's task to reading."""
        return bool(item and item.is_pull) or self.makes_worktrees(workspaces)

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
        if (self.base or self.branch) and self.worktree == "main":
            key = "base" if self.base else "branch"
            raise InvalidInput(f"`{key}` makes a new worktree, and `main` does not.", "Give one.")
        if self.cron and self.about:
            raise InvalidInput("`about` chooses among events, and `cron` has none.", "Give one.")
        _ = self.filters, self.cap


class LoadedRule(RuleDefinition, frozen=True):
    """With the other files that its tasks start from, since a change to one changes the rule."""

    uses: dict[str, str] = {}
    """What its loop, its profile's files and its pictures hold, by path."""
    loop_file: str = ""

    @property
    def words(self) -> str:
        return "\n\n".join(filter(None, [self.uses.get(self.loop_file), self.prompt.strip()]))

    def lines(self) -> list[str]:
        """All of it, for the person to read."""
        own = msgspec.structs.replace(self, uses={}, loop_file="").as_yaml().splitlines()
        used = self.uses.items()
        return [*own, *(f"{path}: {line}" for path, text in used for line in text.splitlines())]
