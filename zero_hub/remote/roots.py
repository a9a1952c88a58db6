"""The folders that a caller on another computer may name."""

import os
from dataclasses import dataclass
from pathlib import Path

import msgspec

from zero_hub.api import InvalidInput, NotAllowed, one_line
from zero_hub.config.file import Config
from zero_hub.host.secrets import Secrets
from zero_hub.relay.folder_listing import list_folder
from zero_hub.workspaces.named_folders import Workspaces


@dataclass(frozen=True)
class Listing:
    """With no `path`, the folders are the roots, as whole paths."""

    path: str
    folders: list[str]


@dataclass
class Roots:
    config: Config
    secrets: Secrets
    workspaces: Workspaces

    def all(self) -> list[Path]:
        """The workspaces, and those in the settings."""
        named = [*(each.path for each in self.workspaces.all()), *self.config.core.remote.roots]
        return list(dict.fromkeys(map(self._real, named)))

    def path(self, typed: str) -> Path:
        """A path on this computer, with links followed, which must be inside a root.

        A relative one starts with a workspace's name or id.
        """
        whole = typed
        if not f"{typed}/".startswith(("/", "~/")) or not typed:
            first, _, rest = typed.partition("/")
            found = [w for w in self.workspaces.all() if {typed, first} & {w.id, w.name}]
            if not found:
                raise self.no_folder()
            whole = found[0].path if typed == found[0].name else f"{found[0].path}/{rest}"
        path, roots = self._real(whole), self.all()
        if not any(path.is_relative_to(root) for root in roots):
            raise NotAllowed(
                f"{one_line(typed)} is outside the folders that this hub opens to other computers.",
                "`zero folders` lists them; `remote.roots` in its settings adds more.",
                details={"roots": roots},
            )
        return path

    def above(self, typed: str) -> bool:
        """Whether a picker that goes there has stepped up out of the roots, or not yet in."""
        path, roots = self._real(typed or "/"), self.all()
        on_the_way = typed in ("", "~") or any(root.is_relative_to(path) for root in roots)
        return on_the_way and not any(path.is_relative_to(root) for root in roots)

    def listing(self, typed: str) -> Listing:
        if not typed:
            return Listing("", [str(root) for root in self.all() if root.is_dir()])
        path = self.path(typed)
        try:
            found = list_folder(str(path), files=False)
        except OSError as error:
            raise InvalidInput(f"Cannot open {path}: {error.strerror}.", "Pick another.") from None
        return msgspec.convert(found, Listing)

    def no_folder(self) -> InvalidInput:
        names = ", ".join(each.name for each in self.workspaces.all())
        return InvalidInput(
            "This needs a workspace or a folder on the hub's computer; yours is not sent there.",
            f"Give --workspace ({names or 'it has none yet'}), or a whole path, "
            "as with --cwd. `zero folders` lists those that you may use.",
            code="workspace_required",
            details={"candidates": self.workspaces.all()},
        )

    def _real(self, path: str) -> Path:
        if "\0" in path:
            raise InvalidInput("A path cannot hold a NUL character.", "Remove it.")
        if path.startswith("~"):
            path = self.secrets.open_env.get("HOME", "/") + path[1:]
        return Path(os.path.realpath(path))
