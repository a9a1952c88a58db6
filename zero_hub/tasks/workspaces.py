"""Named project folders."""

import os

import msgspec

from zero_hub.api import InvalidInput, NotFound, one_line
from zero_hub.store.database import Store
from zero_hub.store.records import Records, new_id


class Workspace(msgspec.Struct, frozen=True):
    id: str
    name: str
    path: str


class Workspaces(Records[Workspace]):
    def __init__(self, store: Store) -> None:
        super().__init__(store, "workspaces", Workspace)

    def add(self, name: str, path: str) -> Workspace:
        for other in self.all():
            if (other.name, other.path) == (name, path):
                return other
            if other.name == name or other.path == path:
                raise InvalidInput(
                    f"The workspace {other.id} is already {other.name!r}, at {other.path}.",
                    "Choose another name or folder, or remove that one.",
                )
        workspace = Workspace(new_id("w_", self), name, path)
        return self.put(workspace.id, workspace)

    def find(self, typed: str, path: str = "") -> Workspace:
        """By id, exact name, or `path`, which is `typed` made absolute."""
        real = path and os.path.realpath(path)
        found = [w for w in self.all() if typed in (w.id, w.name)]
        for workspace in found or [w for w in self.all() if w.path == real]:
            return workspace
        raise NotFound(
            f"There is no workspace {one_line(typed, 60)!r}.",
            "`zero workspaces` lists them, and `zero workspaces add` makes one.",
            details={"candidates": self.all()},
        )
