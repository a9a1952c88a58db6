"""Adding a rule."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from zero_hub import limits
from zero_hub.agents.environments import local_shell
from zero_hub.api import Argument, Event, InvalidInput, Option, Result, command, counted, one_line
from zero_hub.budgets.amounts import parse_budget
from zero_hub.cli.caller import BaseCaller
from zero_hub.cli.parameter_markers import OptionGroup
from zero_hub.commands.options.agent import AgentOptions
from zero_hub.commands.options.content import ContentOptions
from zero_hub.commands.options.permissions import PermissionOptions
from zero_hub.commands.options.placement import PlaceOptions, check_roots
from zero_hub.commands.options.start import StartOptions
from zero_hub.follows.filters import matcher, parse_phrases
from zero_hub.follows.rule_definition import RuleDefinition
from zero_hub.follows.rule_records import item_key
from zero_hub.host.secrets import Secrets
from zero_hub.rules.registry import RuleRegistry, RuleTarget
from zero_hub.rules.runner import RuleRunner
from zero_hub.rules.starter import RuleStarter
from zero_hub.store.database import Store

RuleName = Annotated[str, Argument(metavar="NAME", help="The rule's name.")]
Backlog = Annotated[bool, Option("--backlog", help="Also start on what matches already.")]
_LISTED = 10
_WORKTREES: dict[str, Literal["fresh", "main"]] = {"fresh": "fresh", "main": "main"}


@dataclass(frozen=True)
class RuleOptions(OptionGroup):
    on: Annotated[str, Option(metavar="TARGET", help="Anything that `zero follow` takes.")] = ""
    cron: Annotated[str, Option(metavar="FIELDS", help='Times, like "0 3 * * 1".')] = ""
    about: Annotated[
        list[str] | None, Option(metavar="WORDS", help='Only what has these: "word,other words".')
    ] = None
    max: Annotated[int, Option(min=1, max=limits.TASKS_IN_USE, help="Tasks at work at once.")] = 2
    per_day: Annotated[int, Option(min=1, max=1_000_000, help="Tasks started in 24 hours.")] = 10
    pool: Annotated[
        str, Option(metavar="NAME", help="Share items with this pool's hubs that have the rule.")
    ] = ""


@command("rule add")
async def add(
    caller: BaseCaller,
    store: Store,
    secrets: Secrets,
    registry: RuleRegistry,
    starter: RuleStarter,
    runner: RuleRunner,
    given: RuleOptions,
    agent: AgentOptions,
    permission_options: PermissionOptions,
    place: PlaceOptions,
    contents: ContentOptions,
    start: StartOptions,
    name: RuleName,
    text: Annotated[str, Argument(help="What each task is to do.")] = "",
    backlog: Backlog = False,
) -> Result:
    """Start a task for each new item or event of a target, or at set times.

    Its tasks have this folder's repository and this shell's environment. The rule is kept as a
    file in the home's `rules` folder, which you may edit. The options of `zero spawn` hold for each
    task, but for --pr, --beside and quotes such as --linear. --branch begins each branch's name.
    """
    registry.check_free(name)
    _refuse_unfitting(place, contents)
    text = await contents.words(caller, text, await start.brief_text(caller)) or ""
    workspace = registry.workspaces.named(place.workspace, caller) if place.workspace else None
    usual = Path(workspace.path) if workspace else None
    folder = caller.path(place.cwd) if place.cwd else usual or caller.folder
    spot = await starter.placer.choose(folder, workspace)
    check_roots(caller, starter.placer, spot.folder)
    workspace = registry.workspaces.get(spot.workspace or "")
    rule = RuleDefinition(
        on=given.on.strip(),
        cron=given.cron.strip(),
        timezone=caller.env.get("TZ", "") if given.cron else "",
        about=list(parse_phrases(given.about)),
        prompt=secrets.redact(text.strip()),
        loop=start.loop or "",
        max=given.max,
        per_day=given.per_day,
        workspace=workspace.name if workspace else "",
        folder="" if workspace and spot.folder == Path(workspace.path) else str(spot.folder),
        worktree=_WORKTREES.get(place.worktree or ""),
        base=place.base or "",
        branch=place.branch or "",
        profile=agent.profile,
        provider=agent.provider,
        model=agent.model,
        effort=agent.effort,
        permissions=permission_options.level(),
        budget=None if agent.budget is None else parse_budget(agent.budget),
        label=agent.label or "",
        ticket=start.ticket,
        terminal=start.terminal,
        follow=start.follow or [],
        file=contents.file or [],
        attach=[str(caller.path(each)) for each in contents.attach or ()],
        transcript=[registry.tasks.find(each).id for each in contents.transcript or ()],
        through_message=contents.through_message,
        plan=[registry.tasks.find(each).id for each in contents.plan or ()],
        pool=given.pool,
    )
    rule.check()
    env = await registry.environments.choose(local_shell(caller))
    warnings = await starter.check(name, rule, env)
    target = await registry.open(rule, caller.in_folder(spot.folder))
    topic = target.opened.topic
    matching, listed = describe_matching(caller, runner, name, rule, target, backlog=backlog)
    with store.transaction():
        registry.add(name, rule, target, env)
        if backlog:
            registry.give_backlog(name, target)
        store.after_commit(runner.refresh)
        warnings += registry.follow_manager.advice(caller, [target.opened])
        path = registry.files.path(name)
        data = {"name": name, "topic": topic.id, "file": str(path), "matching": matching}
        state = topic.state if rule.cron else ""
        said = [f"Added the rule {name}, on {topic.id}, as {path}.", state, listed]
        return caller.keep(Result(data, "\n".join(filter(None, said)), warnings=warnings))


def _refuse_unfitting(place: PlaceOptions, contents: ContentOptions) -> None:
    if place.pr:
        raise InvalidInput(
            "With --pr, all of the rule's tasks would take over one pull request.",
            "Give --on a search with `is:pr`, and each starts on its own.",
        )
    if place.beside or (place.worktree and place.worktree not in _WORKTREES):
        raise InvalidInput(
            "A rule outlasts a task's folder, so it takes no --beside and no worktree's id.",
            "Give --worktree fresh or main, or a lasting folder with --cwd.",
        )
    if contents.quotes:
        raise InvalidInput(
            f"A rule cannot quote one {contents.quotes[0].noun}, whose text would go out of date.",
            "Have its tasks follow that, with --follow.",
        )


def describe_matching(
    caller: BaseCaller,
    runner: RuleRunner,
    name: str,
    rule: RuleDefinition,
    target: RuleTarget,
    *,
    backlog: bool,
) -> tuple[list[dict[str, str]], str]:
    """What matches already and has had no task, as data and in words."""
    wanted, source = matcher(rule.filters.about), target.opened.topic.source
    events = [
        event
        for event in target.matching
        if (not rule.about or wanted(event))
        and not (event.item and runner.records.started.one(name, item_key(source, event.item)))
    ]
    rows = [{"title": title_of(e, caller), "url": (e.item or e).url} for e in events]
    if not rows:
        return [], ""
    lines = [f"  {row['title']}  {row['url']}".rstrip() for row in rows[:_LISTED]]
    if len(rows) > _LISTED:
        lines.append(f"  and {len(rows) - _LISTED:,} more")
    then = (
        f"They start in order, {rule.max} at once and {rule.per_day:,} in a day."
        if backlog
        else f"These start nothing. `zero rule resume {name} --backlog` starts them."
    )
    return rows, "\n".join([f"Matching already: {counted(len(rows), 'item')}.", *lines, then])


def title_of(event: Event, caller: BaseCaller) -> str:
    """An agent is not shown a stranger's words."""
    item = event.item
    if caller.name and not (event.trusted and (item is None or item.trusted)):
        return "A stranger's text"
    return one_line((item.title or item.id) if item else event.text, 80)
