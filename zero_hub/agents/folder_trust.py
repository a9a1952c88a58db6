"""Decides whether a folder's own hooks, servers, plugins and allow-rules may load."""

import shlex
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import msgspec

from zero_hub.agents.providers import ResolvedProvider
from zero_hub.api import InvalidInput
from zero_hub.api.agents import AskKind, AskState, FolderPrograms, Launch, Project, permission_card
from zero_hub.asks.inbox import Inbox
from zero_hub.asks.model import Ask
from zero_hub.clock import Changes, Clock
from zero_hub.store.database import Store
from zero_hub.store.records import Records
from zero_hub.tasks.activity import Activity
from zero_hub.workspaces.named_folders import Workspaces
from zero_hub.workspaces.worktrees import Worktrees

_LOOK_SECONDS = 30
_LOOK_AGAIN_SECONDS = 10
_FILES_SHOWN = 12


class FolderAnswer(msgspec.Struct, frozen=True):
    """What the person said on a folder's card."""

    folder: str
    trusted: bool
    since: float


class FolderAnswers(Records[FolderAnswer]):
    def __init__(self, store: Store) -> None:
        super().__init__(store, "folder_answers", FolderAnswer)

    def settle(self, ask: Ask) -> None:
        (folder,) = ask.about
        self.put(folder, FolderAnswer(folder, ask.state is AskState.ANSWERED, ask.closed or 0))


@dataclass
class FolderTrust:
    clock: Clock
    changes: Changes
    inbox: Inbox
    activity: Activity
    workspaces: Workspaces
    worktrees: Worktrees
    answers: FolderAnswers

    async def decide(self, launch: Launch, chosen: ResolvedProvider) -> bool | None:
        """The value for `Launch.trusted`. It waits for trust where the CLI cannot do without."""
        trusted, why = await self._look(launch, chosen)
        if not why:
            return trusted
        try:
            with self.activity.parked(launch.task):
                while why:
                    self.activity.stall(launch.task, why, needs_person=True)
                    # A new workspace, or a file that has gone, is no change that the hub hears of.
                    await self.changes.wait(self.clock.now() + _LOOK_AGAIN_SECONDS)
                    trusted, why = await self._look(launch, chosen)
        finally:
            self.activity.stall(launch.task, "")
        return trusted

    async def _look(self, launch: Launch, chosen: ResolvedProvider) -> tuple[bool | None, str]:
        """Whether the folder is trusted, and why the task must wait, if it must."""
        project = Project.around(launch.folder)
        found = await chosen.plugin.run(
            lambda: chosen.provider.folder_programs(project, launch.program), _LOOK_SECONDS
        )
        found = chosen.plugin.checked(found, FolderPrograms, "a FolderPrograms")
        if self._has_strangers_commits(project):
            why = f"{chosen.name} would run a stranger's plugins, so it waits until you agree."
            return False, why if found.unavoidable else ""
        if not found.files:
            return None, ""
        if self._is_trusted(project):
            self.inbox.withdraw_where(partial(_is_card_of, project), "It is now a workspace.")
            return True, ""
        if found.trusted:
            return True, ""
        ask = self._card(project, found, chosen.name)
        if not found.unavoidable:
            return False, ""
        if ask is None:
            raise InvalidInput(
                f"{chosen.name} cannot start without running the plugins in {project.top}, "
                "which you chose not to trust.",
                "Use another provider, or be asked again after "
                f"`zero trusted remove {shlex.quote(str(project.main))}`.",
                code="untrusted_folder",
            )
        return False, f"{ask.id}: It waits until you trust {project.main}."

    def _has_strangers_commits(self, project: Project) -> bool:
        worktree = self.worktrees.containing(project.folder)
        return worktree is not None and worktree.untrusted

    def _is_trusted(self, project: Project) -> bool:
        """As with the CLIs' own records, a workspace does not cover a repository inside it."""
        if (answer := self.answers.get(str(project.main))) and answer.trusted:
            return True
        in_main = project.main / project.folder.relative_to(project.top)
        roots = {project.top, project.main}
        return any(
            (project.folder.is_relative_to(each.path) or in_main.is_relative_to(each.path))
            and (not project.is_repository or any(map(Path(each.path).is_relative_to, roots)))
            for each in self.workspaces.all()
        )

    def _card(self, project: Project, found: FolderPrograms, provider: str) -> Ask | None:
        """The folder's one card, opened if need be. None once the person has said no."""
        if str(project.main) in self.answers:
            return None
        for ask in filter(partial(_is_card_of, project), self.inbox.open_asks()):
            return ask
        top, more = project.top, len(found.files) - _FILES_SHOWN
        names = [path.removeprefix(f"{top}/") for path in found.files]
        listed = [
            f"In {top}:",
            *names[:_FILES_SHOWN],
            *([f"and {more:,} more"] if more > 0 else []),
        ]
        meanwhile = "cannot start" if found.unavoidable else "works without them"
        shown = permission_card(f"Trust {project.main}?", "\n".join(listed))
        card = replace(
            shown,
            kind=AskKind.TRUST,
            title="A folder has programs of its own",
            body="These files can run programs as you, or allow commands unasked. A yes lets "
            "every agent load the folder's files, now and as they change, in its worktrees too. "
            f"Until then {provider} {meanwhile}.",
        )
        return self.inbox.open(card, lasting=True, agent="zero", about=(str(project.main),))


def _is_card_of(project: Project, ask: Ask) -> bool:
    return (ask.card.kind, ask.about) == (AskKind.TRUST, (str(project.main),))
