"""A message's text, blocks, attachments and files, as one text in Slack's markup.

Apps send these in endless shapes, so whatever is not understood is searched for its words.
"""

from collections.abc import Iterator
from html import escape
from typing import Any

_PREVIEW_MARKS = ("from_url", "original_url", "is_app_unfurl", "app_unfurl_url")
_PARTS = ("title", "text", "fields", "elements", "rows", "description", "accessory")
_MENTIONS = {
    "user": ("@", "user_id"),
    "channel": ("#", "channel_id"),
    "usergroup": ("!subteam^", "usergroup_id"),
    "broadcast": ("!", "range"),
}


def flatten(text: str | None, blocks: Any, attachments: Any, files: Any, *, previews: bool) -> str:
    # What a person types comes twice: as `text`, and as rich text.
    typed = all(block.get("type") == "rich_text" for block in _objects(blocks))
    drawn = "" if text and typed else _lines(blocks)
    parts = ["" if (text or "") in drawn else text or "", drawn]
    for attachment in _objects(attachments):
        if previews or not any(mark in attachment for mark in _PREVIEW_MARKS):
            parts.append(_attachment(attachment))
    for file in _objects(files):
        name = _literal(file.get("name") or file.get("title")) or "unavailable"
        parts.append(f"[file: {name}]")
    return "\n".join(dict.fromkeys(filter(None, (part.strip("\n") for part in parts)))).rstrip()


def file_links(files: Any) -> list[str]:
    """For each file, how an agent reads it and where a person sees it."""
    return [
        f"[read it with `zero slack file {file['id']}`] {_string(file.get('permalink'))}".rstrip()
        for file in _objects(files)
        if "id" in file
    ]


def _attachment(attachment: dict[str, Any]) -> str:
    get = attachment.get
    fields = (
        ": ".join(filter(None, [_string(each.get("title")), _string(each.get("value"))]))
        for each in _objects(get("fields"))
    )
    parts = [
        _string(get("pretext")),
        _string(get("author_name")),
        _link(get("title_link"), _string(get("title"))),
        _string(get("text")),
        *fields,
        _lines(get("blocks")),
        _lines(get("actions")),
        _string(get("footer")),
    ]
    shown, fallback = "\n".join(filter(None, parts)), _string(get("fallback"))
    # A fallback usually repeats the rest, but it may be the only place for a link or a word.
    news = any(word.strip("[]():.,") not in shown for word in fallback.split())
    return f"{shown}\n{fallback}" if news and fallback != "[no preview available]" else shown


def _lines(blocks: Any) -> str:
    return "\n".join(filter(None, map(_block, blocks if isinstance(blocks, list) else [blocks])))


def _block(block: Any) -> str:
    if isinstance(block, list):  # a table's row
        return " | ".join(map(_block, block))
    if not isinstance(block, dict):
        return _string(block)
    kind, get = _string(block.get("type")), block.get
    if kind in _MENTIONS:
        sign, field = _MENTIONS[kind]
        return f"<{sign}{_literal(get(field))}>"
    match kind:
        case "text" | "raw_text" | "markdown":
            return _literal(get("text"))
        case "link":
            return _link(get("url"), _literal(get("text")))
        case "emoji":
            return f":{_literal(get('name'))}:"
        case "date":
            return _literal(get("fallback"))
        case "image":
            return f"[image: {_literal(get('alt_text'))}]"
        case "rich_text_section":
            return _inline(block)
        case "rich_text_quote":
            return "&gt; " + _inline(block).replace("\n", "\n&gt; ")
        case "rich_text_preformatted":
            return f"```\n{_inline(block)}\n```"
        case "rich_text_list":
            return "\n".join(f"• {_block(item)}" for item in _objects(get("elements")))
        case "context":
            return _inline(block, " ")
    said = "\n".join(filter(None, (_lines(get(part)) for part in _PARTS if part in block)))
    return _link(get("url") or get("title_url"), said)


def _inline(block: dict[str, Any], between: str = "") -> str:
    return between.join(map(_block, _objects(block.get("elements"))))


def _link(url: Any, label: str) -> str:
    return f"{label} <{_literal(url)}>".strip() if _string(url) else label


def _objects(value: Any) -> Iterator[dict[str, Any]]:
    return (each for each in value if isinstance(each, dict)) if type(value) is list else iter(())


def _string(value: Any) -> str:
    return str(value) if isinstance(value, str | int | float) else ""


def _literal(value: Any) -> str:
    """Text that is not markup, made safe to put among markup."""
    return escape(_string(value), quote=False)
