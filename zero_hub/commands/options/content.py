"""The options that give a message its words and its context, wherever one is written."""

from dataclasses import dataclass
from typing import Annotated

from zero_hub import limits
from zero_hub.api import Caller, InvalidInput, Option
from zero_hub.cli.parameter_markers import OptionGroup
from zero_hub.cli.quote_options import QuoteRequests
from zero_hub.operations.attachments import AttachmentRequest

Many = list[str] | None
TextFile = Annotated[
    str | None, Option(metavar="FILE", help="Add this file's text; - for standard input.")
]
SELDOM_NEEDED = ("--prompt-file", "--through-message", "--permission", "--runtime")
"""Left out of MCP tools, since every task pays for their descriptions."""


@dataclass(frozen=True)
class ContentOptions(OptionGroup):
    prompt_file: TextFile = None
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
        lists = (self.attach, self.file, self.quotes, self.transcript, self.plan)
        if sum(len(each or ()) for each in lists) > limits.ENCLOSURES:
            raise InvalidInput(f"A message takes {limits.ENCLOSURES} attachments at most.")

    @property
    def attachments(self) -> AttachmentRequest | None:
        images, files = self.attach or (), self.file or ()
        lists = (images, files, self.quotes, self.transcript or (), self.plan or ())
        return AttachmentRequest(*lists, self.through_message) if any(lists) else None

    async def words(self, caller: Caller, *typed: str | None) -> str | None:
        """What was typed and then the file's text, or None if neither was given."""
        parts = [part for part in typed if part is not None]
        if self.prompt_file is not None:
            parts.append(await caller.read_text(self.prompt_file, 4 * limits.MESSAGE_CHARACTERS))
        if len(parts) == 1 and self.prompt_file is None:
            return parts[0]
        return "\n\n".join(part.strip() for part in parts if part.strip()) if parts else None
