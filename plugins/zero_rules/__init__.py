"""The window's Rules page. It shows what `zero rule list` and `zero rule show` give."""

from zero_hub.api import Caller, Context, PageAction, PageDetail, PageRow, WindowPage, hookimpl

_ICONS = {
    "ok": ("●", "green"),
    "waiting": ("◐", "yellow"),
    "paused": ("‖", ""),
    "failing": ("✗", "red"),
}


async def _rows(caller: Caller, ctx: Context) -> list[PageRow]:
    return [
        PageRow(
            rule["name"],
            f"{rule['name']}: {rule['working']} at work, {rule['queued']:,} queued, "
            f"${rule['cost']:,.2f}",
            "",
            *_ICONS[rule["health"]],
        )
        for rule in (await ctx.call("rule", "list"))["rules"]
    ]


async def _detail(caller: Caller, ctx: Context, name: str) -> PageDetail:
    """Titles go in the facts, which unlike the text are not read as Markdown."""
    shown = await ctx.call("rule", "show", name)
    rule = shown["rule"]
    facts = [
        ("On", rule["target"]),
        ("Health", f"{rule['health']}. {rule['reason']}".strip()),
        ("Tasks", f"{rule['tasks']:,}, and {rule['startedToday']:,} in the last 24 hours"),
        ("Cost", f"${rule['cost']:,.2f}"),
        ("File", rule["file"]),
        *((task["id"], f"{task['group']}: {task['label']}") for task in shown["tasks"]),
        *(("Queued", f"{item['event']} {item['title']}") for item in shown["queue"]),
    ]
    return PageDetail(facts, (shown["definition"] or {}).get("prompt", ""))


async def _pause(caller: Caller, ctx: Context, name: str) -> str:
    await ctx.call("rule", "pause", name)
    return "Paused."


async def _resume(caller: Caller, ctx: Context, name: str) -> str:
    await ctx.call("rule", "resume", name)
    return "It goes on."


async def _remove(caller: Caller, ctx: Context, name: str) -> str:
    await ctx.call("rule", "remove", name)
    return "Removed."


@hookimpl
def zero_pages() -> list[WindowPage]:
    page = WindowPage(
        "rules",
        _rows,
        _detail,
        actions=[
            PageAction("pause_rule", _pause, "pause", "p", "Have the rule start no tasks"),
            PageAction("resume_rule", _resume, "resume", "u", "Let the rule go on"),
            PageAction("remove", _remove, "remove", confirm="Remove the rule and its queue?"),
        ],
        empty=("There are no rules.", "A rule starts a task when something happens."),
        examples=[
            (
                "zero rule add fix \"Fix this\" --on 'acme/app label:agent'",
                "Work on labelled issues",
            )
        ],
    )
    return [page]
