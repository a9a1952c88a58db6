"""Pausing, resuming and removing a rule."""

from typing import Annotated

from zero_hub.agents.environments import local_shell
from zero_hub.api import InvalidInput, Option, Result, command, counted
from zero_hub.cli.caller import BaseCaller
from zero_hub.commands.rules.add import Backlog, RuleName, describe_matching
from zero_hub.follows.rule_records import mailbox_of
from zero_hub.rules.registry import RuleRegistry
from zero_hub.rules.runner import RuleRunner


@command("rule pause")
def pause(registry: RuleRegistry, name: RuleName) -> Result:
    """Pause a rule. It starts no tasks and its events queue up, but its tasks go on."""
    registry.records.states.update(registry.find(name).name, paused="rule")
    return Result({"name": name, "paused": True}, f"Paused the rule {name}.")


@command("rule resume")
async def resume(
    caller: BaseCaller,
    registry: RuleRegistry,
    runner: RuleRunner,
    name: RuleName,
    backlog: Backlog = False,
    take: Annotated[
        list[str] | None,
        Option(metavar="EVENT|LINK", help="Start this here, though another computer has it."),
    ] = None,
) -> Result:
    """Resume a rule, with this shell's environment, and retry whatever has failed."""
    runner.refresh()
    registry.find(name)
    if (rule := registry.rule(name)) is None:
        if registry.proposal(name):
            registry.records.states.update(name, problem="")  # so that its card comes again
        raise InvalidInput(registry.problem(name))
    await registry.connect(name, rule)
    for item in take or ():
        await runner.starter.take_over(name, rule, item)
    target = await registry.open(rule, caller.in_folder(registry.folder(rule))) if backlog else None
    if shell := local_shell(caller):
        registry.environments.save(mailbox_of(name), await registry.environments.choose(shell))
    matching, listed = list[dict[str, str]](), ""
    with registry.store.transaction():
        registry.records.states.update(registry.find(name).name, paused="")
        registry.retry(name)
        if target:
            matching, listed = describe_matching(caller, runner, name, rule, target, backlog=True)
            registry.give_backlog(name, target)
    data = {"name": name, "paused": False, "matching": matching}
    return Result(data, f"The rule {name} goes on.\n{listed}".strip())


@command("rule remove")
def remove(registry: RuleRegistry, runner: RuleRunner, name: RuleName) -> Result:
    """Delete a rule, with its file and its queue. Its tasks stay."""
    registry.find(name)
    dropped = len(registry.records.queue.of_rule(name))
    runner.remove(name)
    queue = f", and {counted(dropped, 'item')} that waited" if dropped else ""
    return Result({"name": name, "dropped": dropped}, f"Removed the rule {name}{queue}.")
