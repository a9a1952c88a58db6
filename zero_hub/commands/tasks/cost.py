"""What the tasks have cost."""

from collections.abc import Mapping
from typing import Annotated

from msgspec.structs import asdict

from zero_hub.api import Effect, Option, Result, columns, command, one_line, parse_duration
from zero_hub.budgets.amounts import exact_dollars
from zero_hub.budgets.caps import Budgets, Cap
from zero_hub.budgets.ledger import Ledger, Total
from zero_hub.clock import Clock
from zero_hub.tasks.repository import Tasks

_BAR_CELLS = 16
_EIGHTHS = " ▏▎▍▌▋▊▉"
_TASKS_SHOWN = 15


@command("cost", Effect.READ)
def cost(
    clock: Clock,
    tasks: Tasks,
    ledger: Ledger,
    budgets: Budgets,
    since: Annotated[str, Option(metavar="TIME", help="How far back, such as 8h or 30d.")] = "7d",
) -> Result:
    """Show what was spent, by day, task and provider."""
    start = clock.now() - parse_duration(since)
    by_task, providers = ledger.by_task_and_provider(start)
    total, days = sum(providers.values(), Total()), ledger.by_day(start)
    labels = {key: tasks[key].label for key in by_task if key in tasks}
    caps = {key: budgets.own_cap(tasks[key]) for key in labels}
    day_cap = budgets.day_cap()
    data = {
        "since": start,
        "total": asdict(total),
        "dayBudget": _cap_data(day_cap),
        "days": [{"day": str(day), **asdict(each)} for day, each in days.items()],
        "tasks": [
            {
                "id": key,
                "label": labels.get(key),
                **asdict(each),
                "budget": _cap_data(caps.get(key)),
            }
            for key, each in by_task.items()
        ],
        "providers": [{"name": name, **asdict(each)} for name, each in providers.items()],
    }

    def text() -> str:
        if not by_task:
            return f"Nothing was spent in the last {since}."
        shown = list(by_task)[:_TASKS_SHOWN]
        names = {key: f"{key} {one_line(labels.get(key, '(deleted)'), 24)}" for key in shown}
        notes = {names[key]: _cap_note(caps.get(key)) for key in shown}
        more = len(by_task) - len(shown)
        lines = [
            f"{_amount(total)} in the last {since}, for {total.tokens:,} tokens.",
            *([f"Today's budget: {_cap_note(day_cap)}."] if day_cap else []),
            "",
            _chart("DAY", {f"{day:%a %d %b}": each for day, each in days.items()}, {}),
            "",
            _chart("TASK", {names[key]: by_task[key] for key in shown}, notes),
            *([f"And {more:,} more. `--json` has them all."] if more else []),
            "",
            _chart("PROVIDER", providers, {}),
            *(["", "~ is an estimate, from tokens at list prices."] if total.estimated else []),
        ]
        return "\n".join(lines)

    return Result(data, text)


def _chart(heading: str, totals: Mapping[str, Total], notes: Mapping[str, str]) -> str:
    most = max(total.cost for total in totals.values())
    width = max(len(_amount(total)) for total in totals.values())
    rows = [
        (name, _amount(total).rjust(width), _bar(total.cost, most), notes.get(name, ""))
        for name, total in totals.items()
    ]
    head = (heading, "COST".rjust(width), "", "BUDGET" if any(notes.values()) else "")
    return columns([head, *rows])


def _bar(amount: float, most: float) -> str:
    if not amount:
        return ""
    whole, part = divmod(max(round(amount / most * _BAR_CELLS * 8), 1), 8)
    return ("█" * whole + _EIGHTHS[part]).rstrip()


def _amount(total: Total) -> str:
    return f"~{exact_dollars(total.cost)}" if total.estimated else exact_dollars(total.cost)


def _cap_note(cap: Cap | None) -> str:
    return f"{exact_dollars(cap.spent)} of {exact_dollars(cap.limit)}" if cap else ""


def _cap_data(cap: Cap | None) -> dict[str, float] | None:
    return {"limit": cap.limit, "spent": cap.spent} if cap else None
