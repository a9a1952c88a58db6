"""Gathers what goes with a message: pictures, files, quotes, transcripts and plans."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from zero_hub import limits
from zero_hub.agents.launches import LaunchBuilder
from zero_hub.api import one_line, shorten
from zero_hub.asks.inbox import Inbox
from zero_hub.cli.caller import BaseCaller
from zero_hub.cli.quote_options import QuoteRequest
from zero_hub.mailbox.messages import Attachments, Quote
from zero_hub.tasks.model import Task
from zero_hub.tasks.repository import Tasks
from zero_hub.transcripts import markdown_export
from zero_hub.transcripts.transcript import Transcript
from zero_hub.turns.missing_folders import MissingFolders
from zero_hub.workspaces import context_files
from zero_hub.workspaces.named_folders import Workspaces
from zero_hub.workspaces.worktrees import Worktrees


@dataclass(frozen=True)
class AttachmentRequest:
    """What is to go with a message, as the caller named it."""

    images: Sequence[str]
    files: Sequence[str]
    quotes: Sequence[QuoteRequest]
    transcripts: Sequence[str]
    plans: Sequence[str]
    through_message: str | None


@dataclass
class AttachmentBuilder:
    tasks: Tasks
    workspaces: Workspaces
    worktrees: Worktrees
    inbox: Inbox
    transcript: Transcript
    launches: LaunchBuilder
    missing_folders: MissingFolders

    async def prepare(
        self, caller: BaseCaller, given: AttachmentRequest | None, task: Task
    ) -> tuple[Attachments | None, list[str]]:
        """What goes with a message to `task`, and warnings. Files are written last."""
        if given is None:
            return None, []
        from zero_hub.transcripts import images, plans

        if task.id in self.tasks:
            task = await self.missing_folders.restore(task)
        folder, warnings = Path(task.folder), list[str]()
        root = self._root(task)
        files = [context_files.inside(root, each, [root, folder]) for each in given.files]
        sources = list(map(self.tasks.find, given.transcripts))
        ends = self._ends(sources, given.through_message)
        planned = [
            plans.latest_plan(self.tasks.find(each), self.inbox, self.transcript)
            for each in given.plans
        ]
        quotes = [await self._quote(caller, each, warnings) for each in given.quotes]
        images_dir = self.launches.scratch(task.id) / "attachments"
        pictures = [await images.keep_image(caller, each, images_dir) for each in given.images]
        for source, end in zip(sources, ends, strict=True):
            if not end:
                warnings.append(f"The transcript of {source.id} is empty.")
            pieces = markdown_export.markdown(self.transcript, source, end)
            files.append(
                await context_files.hand_over(folder, f"transcript-{source.id}-{end}.md", pieces)
            )
        for plan in planned:
            version = plan.ask or self.transcript.end(plan.task)
            name = f"plan-{plan.task}-{version}.md"
            files.append(await context_files.hand_over(folder, name, [plan.text, "\n"]))
        enclosed = Attachments(_unique(pictures), _unique(files), tuple(dict.fromkeys(quotes)))
        return enclosed, warnings

    def _root(self, task: Task) -> Path:
        """Its workspace's folder, or in a worktree what stands for that. With none, its own."""
        folder, place = Path(task.folder), self.workspaces.get(task.workspace or "")
        if place is None:
            return folder
        root = Path(place.path)
        if made := self.worktrees.containing(folder):
            inner = root.is_relative_to(made.repository)
            root = Path(made.path, root.relative_to(made.repository) if inner else "")
        return root if folder.is_relative_to(root) else folder

    def _ends(self, sources: list[Task], through: str | None) -> list[int]:
        """Where each transcript stops. A message's id belongs to one of them."""
        owner, end = self.transcript.find([s.id for s in sources], through) if through else ("", 0)
        return [end if each.id == owner else self.transcript.end(each.id) for each in sources]

    async def _quote(self, caller: BaseCaller, request: QuoteRequest, warnings: list[str]) -> Quote:
        found = await caller.evaluate(request.argv)
        warnings += found.get("omissions", ())
        name, text = one_line(found["id"], 60), self.transcript.clean(found["text"])
        if len(text) > limits.DIGEST_CHARACTERS:
            warnings.append(f"{name} was cut to {limits.DIGEST_CHARACTERS:,} characters.")
            text = shorten(text, limits.DIGEST_CHARACTERS)
            text += f"\n(`zero {request.command} {name}` has all.)"
        head = "\n".join(found[key] for key in ("title", "url") if found[key] not in text)
        return Quote(f"The {request.noun} {name}", f"{head}\n\n{text}".strip())


def _unique(paths: Sequence[Path]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(str, paths)))
