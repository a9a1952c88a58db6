"""How rules stand."""

from typing import Literal

import msgspec

from zero_hub.api import Effect, Result, columns, command, format_duration, one_line
from zero_hub.board.row_text import Group
from zero_hub.budgets.amounts import exact_dollars
from zero_hub.cli.caller import BaseCaller
from zero_hub.commands.rules.add import RuleName, title_of
from zero_hub.follows.rule_records import mailbox_of
from zero_hub.mailbox.messages import Fate
from zero_hub.rules.runner import RuleRunner

_SHOWN = 20


class RuleRow(msgspec.Struct, frozen=True, rename="camel"):
    name: str
    target: str
    health: Literal["ok", "waiting", "paused", "failing"]
    reason: str
    last_read: float | None
    working: int
    tasks: int
    started_today: int
    """In the last 24 hours."""
    queued: int
    held: int
    cost: float
    """What its tasks and their workers have spent, deleted tasks too."""
    file: str


class RuleTask(msgspec.Struct, frozen=True):
    id: str
    label: str
    group: Group
    reason: str


class WaitingItem(msgspec.Struct, frozen=True):
    event: str
    title: str
    url: str
    failure: str


class ItemElsewhere(msgspec.Struct, frozen=True):
    event: str
    title: str
    url: str
    computer: str
    silent: bool


@command("rule list", Effect.READ)
def list_(runner: RuleRunner) -> Result:
    """List the rules, with each one's health, tasks, queue and cost."""
    runner.refresh()
    rows = [_row(runner, name) for name in sorted(runner.records.states)]
    head = ("RULE", "HEALTH", "AT WORK", "TASKS", "QUEUE", "COST", "ON")
    table = [
        (
            r.name,
            r.health,
            *map(str, (r.working, r.tasks, r.queued)),
            exact_dollars(r.cost),
            r.target,
        )
        for r in rows
    ]
    reasons = [f"{row.name}: {row.reason}" for row in rows if row.reason]
    text = "\n".join([columns([head, *table]), *reasons])
    return Result({"rules": rows}, text if rows else "There are no rules. See `zero rule add -h`.")


@command("rule show", Effect.READ)
def show(caller: BaseCaller, runner: RuleRunner, name: RuleName) -> Result:
    """Print a rule, its latest tasks, and what waits in its queue."""
    runner.refresh()
    runner.registry.find(name)
    row, rule = _row(runner, name), runner.registry.rule(name)
    latest = runner.capacity.board.rows(runner.capacity.tasks_of(name)[::-1][:_SHOWN])
    tasks = [RuleTask(each.id, each.label, each.group, each.reason) for each in latest]
    queue = []
    for item in runner.records.queue.of_rule(name)[:_SHOWN]:
        if (message := runner.mailbox.get(item.messages[-1])) and message.event:
            event = runner.intake.events.get([message.event])[message.event].event
            url = (event.item or event).url
            queue.append(WaitingItem(message.name, title_of(event, caller), url, item.failure))
    elsewhere = [
        ItemElsewhere(
            stored.name,
            title_of(stored.event, caller),
            each.url,
            each.elsewhere,
            each.progress == "silent",
        )
        for each in runner.starter.pools.left_to_others(name)[::-1][:_SHOWN]
        for stored in runner.starter.events_of(each.messages[-1:])
    ]
    read = row.last_read and f"{format_duration(runner.clock.now() - row.last_read)} ago"
    facts = [
        ("On", row.target),
        ("Health", f"{row.health}. {row.reason}" if row.reason else row.health),
        ("Last read", read or "not yet"),
        ("Prompt", one_line(rule.prompt) if rule else ""),
        ("Loop", rule.loop if rule else ""),
        ("At work", f"{row.working} of {rule.max}" if rule else ""),
        ("In 24 hours", f"{row.started_today:,} of {rule.per_day:,}" if rule else ""),
        ("Held", f"{row.held:,}, which `zero list` shows" if row.held else ""),
        ("Cost", exact_dollars(row.cost)),
        ("File", row.file),
    ]
    parts = [columns([fact for fact in facts if fact[1]])]
    if tasks:
        lines = columns([(t.id, t.group, t.label, one_line(t.reason, 60)) for t in tasks])
        parts.append(f"Tasks ({row.tasks:,}), newest first:\n{lines}")
    if queue:
        lines = columns([(each.event, each.title, each.url) for each in queue])
        parts.append(f"Queue ({row.queued:,}):\n{lines}")
    if elsewhere:
        lines = columns(
            [
                (e.event, f"{e.computer} (silent)" if e.silent else e.computer, e.title, e.url)
                for e in elsewhere
            ]
        )
        take = f"If one is gone for good: `zero rule resume {name} --take EVENT`."
        parts.append(f"With other computers, newest first:\n{lines}\n{take}")
    parts.append(f"`zero why {mailbox_of(name)}` shows what became of each event.")
    data = {"rule": row, "definition": rule, "tasks": tasks, "queue": queue, "elsewhere": elsewhere}
    return Result(data, "\n\n".join(parts))


def _row(runner: RuleRunner, name: str) -> RuleRow:
    state, rule, capacity = runner.records.states[name], runner.registry.rule(name), runner.capacity
    queued, follow = len(runner.records.queue.of_rule(name)), runner.registry.follow(name)
    read = runner.poller.health(follow.topic) if follow else None
    problem = runner.problem(name) or (read.trouble if read else "")
    waits = capacity.wait_reason(name, rule) if rule and (queued or state.paused) else ""
    if rule and state.target != rule.target:
        waits = waits or "Its target is being opened."
    if rule and rule.cron and not waits and (unfinished := capacity.unfinished(name)):
        waits = f"It skips its times while {unfinished}."
    started = [each.task for each in runner.records.started.of_rule(name) if each.task]
    tasks = capacity.tasks_of(name)
    cost = sum((task.cost or 0) + task.workers_cost for task in tasks)
    if len(tasks) < len(started):
        spent = capacity.budgets.ledger.by_task()
        cost += sum(spent[t].cost for t in started if t in spent and t not in capacity.tasks)
    return RuleRow(
        name,
        rule.target if rule else state.target,
        "failing" if problem else "paused" if state.paused else "waiting" if waits else "ok",
        problem or waits,
        read.last_read if read else None,
        len(capacity.working(name)),
        len(started),
        len(capacity.recent_starts(name)),
        queued,
        len(runner.mailbox.with_fate(mailbox_of(name), Fate.HELD)),
        round(cost, 9),
        str(runner.registry.files.path(name)),
    )
