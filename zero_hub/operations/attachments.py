"""The options that give a message its words and its context, wherever one is written."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from zero_hub import limits
from zero_hub.agents.launches import LaunchBuilder
from zero_hub.api import Caller, InvalidInput, Option, one_line, shorten
from zero_hub.asks.inbox import Inbox
from zero_hub.cli.parameter_markers import OptionGroup
from zero_hub.cli.quote_options import QuoteRequest, QuoteRequests
from zero_hub.mailbox.messages import Attachments, Quote
from zero_hub.tasks.model import Task
from zero_hub.tasks.repository import Tasks
from zero_hub.transcripts.transcript import Transcript
from zero_hub.workspaces.named_folders import Workspaces
from zero_hub.workspaces.worktrees import Worktrees

Many = list[str] | None
SELDOM_NEEDED = ("--prompt-file", "--through-message", "--permission", "--runtime")
"""Left out of MCP tools, since every task pays for their descriptions."""


@dataclass(frozen=True)
class ContentOptions(OptionGroup):
    prompt_file: Annotated[
        str | None, Option(metavar="FILE", help="Add this file's text; - for standard input.")
    ] = None
    attach: Annotated[Many, Option(metavar="IMAGE", help="Send this picture along.")] = None
    file: Annotated[
        Many, Option(metavar="PATH", help="Point to this file or folder of the workspace.")
    ] = None
    quotes: QuoteRequests = ()
    transcript: Annotated[
        Many, Option(metavar="TASK", help="Hand over this task's transcript.")
    ] = None
    through_message: Annotated[
        str | None, Option(metavar="ID", help="End that transcript at this message.")
    ] = None
    plan: Annotated[Many, Option(metavar="TASK", help="Hand over this task's plan.")] = None

    def __post_init__(self) -> None:
        if self.through_message and not self.transcript:
            raise InvalidInput("--through-message needs --transcript.")
        if self.count > limits.ENCLOSURES:
            raise InvalidInput(f"A message takes {limits.ENCLOSURES} attachments at most.")

    @property
    def count(self) -> int:
        lists = (self.attach, self.file, self.quotes, self.transcript, self.plan)
        return sum(len(each or ()) for each in lists)

    async def words(self, caller: Caller, *typed: str | None) -> str | None:
        """What was typed and then the file's text, or None if neither was given."""
        parts = [part for part in typed if part is not None]
        if self.prompt_file is not None:
            parts.append(await caller.read_text(self.prompt_file, 4 * limits.MESSAGE_CHARACTERS))
        if len(parts) == 1 and self.prompt_file is None:
            return parts[0]
        return "\n\n".join(part.strip() for part in parts if part.strip()) if parts else None


@dataclass
class AttachmentBuilder:
    tasks: Tasks
    workspaces: Workspaces
    worktrees: Worktrees
    inbox: Inbox
    transcript: Transcript
    launches: LaunchBuilder
    evaluate: Callable[[list[str], Caller], Awaitable[Any]]

    async def prepare(
        self, caller: Caller, task: Task, given: ContentOptions
    ) -> tuple[Attachments | None, list[str]]:
        """What goes with a message to `task`, and warnings. Files are written last."""
        if not given.count:
            return None, []
        from zero_hub.transcripts import images, markdown_export, plans
        from zero_hub.workspaces import context_files

        folder, warnings = Path(task.folder), list[str]()
        root = self._root(task)
        files = [context_files.inside(root, each, [root, folder]) for each in given.file or ()]
        told = list(map(self.tasks.find, given.transcript or ()))
        ends = self._ends(told, given.through_message)
        planned = [
            plans.latest_plan(self.tasks.find(each), self.inbox, self.transcript)
            for each in given.plan or ()
        ]
        quotes = [await self._quote(caller, each, warnings) for each in given.quotes]
        shelf = self.launches.scratch(task.id) / "attachments"
        pictures = [await images.keep_image(caller, each, shelf) for each in given.attach or ()]
        for source, end in zip(told, ends, strict=True):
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
        return Attachments(
            _unique(pictures), _unique(files), tuple(dict.fromkeys(quotes))
        ), warnings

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

    async def _quote(self, caller: Caller, request: QuoteRequest, warnings: list[str]) -> Quote:
        found = await self.evaluate(request.argv, caller)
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
