"""Deals with worktrees that are not where the store says, after a home was moved or restored."""

import logging
import os
from dataclasses import dataclass
from pathlib import Path

from zero_hub.api import ZeroError
from zero_hub.clock import Clock
from zero_hub.relay.home import Home
from zero_hub.store.database import Store
from zero_hub.store.ownership import is_another_home
from zero_hub.tasks.repository import Tasks
from zero_hub.workspaces.worktrees import Worktree, Worktrees

log = logging.getLogger(__name__)


@dataclass
class Relocation:
    home: Home
    store: Store
    clock: Clock
    tasks: Tasks
    worktrees: Worktrees

    async def run(self) -> None:
        for worktree in self.worktrees.all():
            was = Path(worktree.path)
            here = Path(os.path.realpath(Path(self.home.root, "worktrees", was.name)))
            if was == here:
                continue
            if here.is_dir() and not was.exists():
                await self._follow(worktree, here)
            elif is_another_home(self.home, was.parent.parent):
                self._disown(worktree)

    async def _follow(self, worktree: Worktree, here: Path) -> None:
        git = self.worktrees.git
        try:
            checkouts = await git.checkouts(Path(worktree.repository))
            if not {Path(worktree.path), here} & {each.path for each in checkouts}:
                return self._disown(worktree)  # another copy of the home has taken it over
            await git(worktree.repository, "worktree", "repair", str(here))
        except ZeroError as error:
            log.warning("cannot tell git that %s has moved: %s", here, error)
        with self.store.transaction():
            self.worktrees.update(worktree.id, path=str(here))
            for task in self.tasks.all():
                if Path(task.folder).is_relative_to(worktree.path):
                    folder = here / Path(task.folder).relative_to(worktree.path)
                    self.tasks.update(task.id, folder=str(folder))
        return None

    def _disown(self, worktree: Worktree) -> None:
        """Never remove another home's worktree, nor work in it until the person says so."""
        log.warning("%s is another home's, so the tasks that work in it are paused", worktree.path)
        with self.store.transaction():
            for task in self.worktrees.tasks_in(worktree):
                self.tasks.update(task.id, worktree=None, paused_at=self.clock.now())
            self.worktrees.remove(worktree.id)
