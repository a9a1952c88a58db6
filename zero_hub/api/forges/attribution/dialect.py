"""How one forge's CLI, API and MCP tools look in a tool call."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from zero_hub.api.tool_calls import ToolCall


@dataclass(frozen=True, kw_only=True)
class ForgeDialect:
    """Each text is a regular expression. A request is one command of the CLI, curl or wget."""

    program: str
    """The CLI's name."""
    item_command: str
    """All of a command about a pull request or an issue before its verb, such as `gh pr `."""
    item_link: str
    """The end of such an item's link, with `{repo}` and `{number}` to fill in."""
    anchor: str
    """The end of a comment's link. Its one group is the comment's `EventRef.id`."""
    posts: str
    """The start of a request of the CLI that may post a comment or a review."""
    edits: str
    """A part of a call that edits a comment."""
    posting_tool: str
    """A part of the name of an MCP tool that posts, in lower case."""
    resolves: str
    """A part of a call that resolves the thread whose id it holds."""
    moves: Mapping[str, tuple[str, str]]
    """For ready, draft, close and reopen: the verb, and what it prints if it made the change.
    There `{}` stands for `owner/repo#12`."""
    edit_verb: str
    """The verb that changes labels, assignees or the base, and prints only the item's link."""
    merge_tool: str
    """The name and input of an MCP call that merges. Its one group is the number."""
    merge_request: str
    """A request to the API that merges. Its one group is the number."""
    merge_values: str
    """The options of the CLI's `merge` that take a value."""
    merge_later: str
    """Those with which it may not merge at once."""

    def requests(self, call: ToolCall) -> list[str]:
        """Each to the end of the simple command, or to a quoted line break inside it."""
        start = rf"(?<![\w.-])(?:{self.program}|curl|wget)\s"
        return re.findall(start + r"(?:\\\n|[^\n;|&])*", call.input)

    def links_to(self, item: str, text: str) -> bool:
        """Whether the text has the link of `owner/repo#12`."""
        repo, _, number = item.partition("#")
        link = self.item_link.format(repo=re.escape(repo), number=number)
        return re.search(link, text, re.IGNORECASE) is not None
