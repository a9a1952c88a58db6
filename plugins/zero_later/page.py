"""The window's Later page."""

from typing import TYPE_CHECKING

from zero_hub.api import Caller, Context, PageAction, PageDetail, PageRow, WindowPage

if TYPE_CHECKING:
    from zero_later.handlers import LaterHandlers

_SECTIONS = [("Suggested by agents", "◇", "yellow"), ("Saved", "○", ""), ("Done", "✓", "green")]


def load_handlers(caller: Caller, ctx: Context) -> "LaterHandlers":
    from zero_later.handlers import LaterHandlers

    return LaterHandlers(caller, ctx)


def _rows(caller: Caller, ctx: Context) -> list[PageRow]:
    sections: list[list[PageRow]] = [[], [], []]
    for item in load_handlers(caller, ctx).items.newest(include_done=True):
        place = 2 if item.state == "done" else 0 if item.suggested else 1
        expires = item.expires_at if item.state == "open" else None
        row = PageRow(item.id, item.note, *_SECTIONS[place], item.created_at, expires, item.task)
        sections[place].append(row)
    return [row for rows in sections for row in rows]


def _detail(caller: Caller, ctx: Context, key: str) -> PageDetail:
    items = load_handlers(caller, ctx).items
    item = items.find(key)
    content = items.version(item, item.versions).content
    links = [("Link", link) for link in content.links]
    files = [("File", str(items.folder / each.path)) for each in content.attachments]
    return PageDetail([("From", item.by or "you"), ("Id", item.id), *links, *files], content.text)


def _keep(caller: Caller, ctx: Context, key: str) -> str:
    load_handlers(caller, ctx).keep(key)
    return "Kept."


def _toggle(caller: Caller, ctx: Context, key: str) -> str:
    later = load_handlers(caller, ctx)
    later.mark(key, done=(done := later.items.find(key).state != "done"))
    return "Marked done." if done else "Marked open."


async def _delete(caller: Caller, ctx: Context, key: str) -> str:
    await load_handlers(caller, ctx).delete(key)
    return "Deleted."


PAGE = WindowPage(
    "later",
    _rows,
    _detail,
    keys="f4",
    actions=[
        PageAction("keep", _keep, "keep", "y", "Keep a suggestion"),
        PageAction("mark_done", _toggle, "done", "x", "Mark done, or open again"),
        PageAction("remove", _delete, "delete", confirm="Delete for good?"),
    ],
    empty=(
        "Nothing is saved for later.",
        "Ask an agent to save something, or let it suggest what it noticed on the way.",
    ),
    examples=[('zero later save "note" --asked', "Save something yourself")],
)
