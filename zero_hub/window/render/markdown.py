"""An agent's Markdown. This module is slow to import, so the first paint does without it."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.token import Token
from rich import markdown
from rich.console import Console, ConsoleOptions, RenderResult
from rich.segment import Segment
from rich.syntax import Syntax

from zero_hub.window.render.primitives import barred, link
from zero_hub.window.sanitize import sanitize


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return url.startswith(("http://", "https://"))


# With HTML on, `List<T>` would vanish; and an image would hide its address.
_PARSER = _Parser("commonmark", {"html": False}).enable(["strikethrough", "table"]).disable("image")


class _Heading(markdown.Heading):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        self.text.justify = "left"
        yield self.text


class _Code(markdown.CodeBlock):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        code = self.text.plain.removesuffix("\n")
        yield barred(Syntax(code, self.lexer_name, theme="ansi_dark", word_wrap=True))


class Markdown(markdown.Markdown):
    elements = markdown.Markdown.elements | {
        "heading_open": _Heading,
        "fence": _Code,
        "code_block": _Code,
    }

    def __init__(self, text: str) -> None:
        super().__init__("")
        self.parsed = _PARSER.parse(text)
        for token in self.parsed:
            token.children = token.children and list(_honest(token.children))

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for part in super().__rich_console__(console, options):
            for segment in [part] if isinstance(part, Segment) else console.render(part, options):
                style = segment.style
                yield (
                    Segment(segment.text, style + link(style.link))
                    if style and style.link
                    else segment
                )


def _honest(tokens: list[Token]) -> Iterator[Token]:
    """Show each link's host, keep line breaks, and sanitize what HTML entities decode to."""
    host = words = ""
    for token in tokens:
        token.content = sanitize(token.content)
        words += token.content
        if token.type == "softbreak":
            token.type = "hardbreak"
        elif token.type == "link_open":
            host, words = re.split("[/?#]", str(token.attrs["href"]))[2].rpartition("@")[2], ""
        yield token
        if token.type == "link_close" and f"//{host}/" not in f"//{words}/":
            yield Token("text", "", 0, content=f" ({host})")
