"""How one forge's CLI, API and MCP tools look in a tool call."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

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
    """A part of a call that resolves the thread whose id it holds. If it has a group, that is
    the start of the thread's id, or the id of its first comment."""
    moves: Mapping[str, tuple[str, str]]
    """For ready, draft, close and reopen: the verb, and what it prints if it made the change.
    There `{}` stands for `owner/repo#12`, and `{link}` for the end of its link."""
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
    not_merged: str = "already merged"
    """What `merge` prints if it did not."""
    options: Mapping[str, str] = field(default_factory=dict)
    """The name that `gh` has for each option of `edit_verb`, where they differ."""
    merge_request_link: str = ""
    """As `item_link`, for `group/repo!12`."""
    pull_link: str = ""
    """A whole link to a pull request, with no anchor after it."""
    opens: str = ""
    """A part of the name and input of a call that opens a pull request."""

    def requests(self, call: ToolCall) -> list[str]:
        """Each to the end of the simple command, or to a quoted line break inside it."""
        start = rf"(?<![\w.-])(?:{self.program}|curl|wget)\s"
        return re.findall(start + r"(?:\\\n|[^\n;|&])*", call.input)

    def links_to(self, item: str, text: str) -> bool:
        """Whether the text has the link of `owner/repo#12`."""
        return re.search(self.link_of(item), text, re.IGNORECASE) is not None

    def link_of(self, item: str) -> str:
        """The expression for the end of its link."""
        repo, sign, number = split_name(item)
        link = self.merge_request_link if sign == "!" else self.item_link
        return link.format(repo=re.escape(repo), number=number)


def split_name(item: str) -> tuple[str, str, str]:
    """The three parts of `owner/repo#12` or `group/repo!12`."""
    return item.partition("!" if "!" in item else "#")
