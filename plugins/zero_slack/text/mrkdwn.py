"""An agent's Markdown as Slack's own markup, which it calls mrkdwn."""

import re
from collections.abc import Mapping
from html import escape

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

_MARKS = {"strong": "*", "em": "_", "s": "~"}


def to_mrkdwn(markdown: str, people: Mapping[str, str]) -> str:
    """`people` gives ids by lower-case name. Only a person can be notified, never a channel."""
    parser = MarkdownIt("commonmark", {"html": False}).enable("strikethrough")
    parser.disable(["reference", "entity"])  # these would drop or change what was typed
    return _Writer(people).blocks(SyntaxTreeNode(parser.parse(markdown)))


class _Writer:
    def __init__(self, people: Mapping[str, str]) -> None:
        self._people = {_literal(name): user for name, user in people.items()}
        names = "|".join(map(re.escape, sorted(self._people, key=len, reverse=True))) or "(?!)"
        self._mention = re.compile(
            rf"&lt;@([UW][A-Z0-9]+)&gt;|(?<![\w/])@((?i:{names}))(?![\w/-]|\.\w)"
        )

    def blocks(self, parent: SyntaxTreeNode, between: str = "\n\n") -> str:
        return between.join(map(self._node, parent.children))

    def _node(self, node: SyntaxTreeNode) -> str:
        match node.type:
            case "text":
                return self._mention.sub(self._person, _literal(node.content))
            case "softbreak" | "hardbreak":
                return "\n"
            case "code_inline":
                return f"`{_literal(node.content)}`"
            case "fence" | "code_block":
                return "```\n" + _literal(node.content).removesuffix("\n") + "\n```"
            case "hr":
                return "───"
            case "heading":
                return f"*{self.blocks(node).strip('*')}*"
            case "blockquote":
                return "&gt; " + self.blocks(node).replace("\n", "\n&gt; ")
            case "bullet_list" | "ordered_list":
                return "\n".join(map(self._item, node.children))
            case "link" | "image":
                url = _literal(str(node.attrs.get("href") or node.attrs.get("src") or ""))
                label = _literal("".join(each.content for each in node.walk() if _is_words(each)))
                # In Slack's brackets, a target like `!channel` or `@U1` would notify.
                if not re.match("https?://|mailto:", url):
                    return f"{label} ({url})"
                return f"<{url}>" if label in ("", url) else f"<{url}|{label}>"
        mark = node.markup if node.markup == "__" else _MARKS.get(node.type, "")  # as in __init__
        return f"{mark}{self.blocks(node, '')}{mark}"

    def _item(self, item: SyntaxTreeNode) -> str:
        bullet = f"{item.info}." if item.info else "•"
        return f"{bullet} " + self.blocks(item, "\n").replace("\n", "\n    ")

    def _person(self, found: re.Match[str]) -> str:
        user = found[1] or self._people.get(found[2].lower())
        return f"<@{user}>" if user else found[0]


def _is_words(node: SyntaxTreeNode) -> bool:
    return node.type in ("text", "code_inline")


def _literal(text: str) -> str:
    return escape(text, quote=False)
