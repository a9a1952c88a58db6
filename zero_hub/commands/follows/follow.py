"""Following things."""

from typing import Annotated

import msgspec

from zero_hub.api import (
    Argument,
    Caller,
    Effect,
    InvalidInput,
    NotFound,
    Option,
    Result,
    SessionOption,
    command,
    counted,
    format_duration,
    one_line,
)
from zero_hub.board.pull_view import PullView
from zero_hub.cli.caller import BaseCaller
from zero_hub.clock import Clock
from zero_hub.commands.follows.print_digests import DigestPrinter, present
from zero_hub.commands.options.task_names import OutsideAgent, outside_agent
from zero_hub.follows.filters import parse_phrases
from zero_hub.follows.manager import FollowManager
from zero_hub.follows.model import Filters, Follow, Follows
from zero_hub.follows.ownership import Ownerships
from zero_hub.follows.poller import Poller
from zero_hub.follows.print_follows import PrintFollows
from zero_hub.mailbox.ask_answers import outside_mailbox
from zero_hub.mailbox.loop_breaker import LoopBreaker
from zero_hub.mailbox.mailbox import Mailbox
from zero_hub.operations.board import pull_view
from zero_hub.store.database import Store
from zero_hub.turns.auto_follow import OwnTopicFinder
from zero_hub.turns.own_events import OwnEventFilter
from zero_hub.turns.prompt_builder import PromptBuilder


@command("follow", Effect.WRITE, tool=True, tool_omits=["--print", "--once", "--agent"])
async def follow(
    caller: BaseCaller,
    store: Store,
    mailbox: Mailbox,
    follow_manager: FollowManager,
    print_follows: PrintFollows,
    prompts: PromptBuilder,
    own_events: OwnEventFilter,
    targets: Annotated[
        list[str] | None,
        Argument(metavar="URL", help="A link or a topic. Default: this branch's pull request."),
    ] = None,
    mine: Annotated[
        bool, Option("--mine", help="Only what names something else that the task follows.")
    ] = False,
    about: Annotated[
        list[str] | None, Option(metavar="WORDS", help='Only what has these: "word,other words".')
    ] = None,
    here: Annotated[bool, Option("--print", help="Print the changes here, with no task.")] = False,
    once: Annotated[
        bool, Option("--once", help="With --print, exit after the first digest.")
    ] = False,
    agent: OutsideAgent = "",
    session: SessionOption = None,
) -> Result:
    """Wake the task when a pull request, issue or thread changes, and print its state now.

    Under an agent's name, --print keeps what comes between two runs, and a run with no URL goes on
    with what that name follows.
    """
    if ((once or agent) and not here) or (here and session):
        raise InvalidInput("--once and --agent need --print, and --print takes no --session.")
    phrases = parse_phrases(about)
    if not (here or session or caller.inside):
        raise InvalidInput(
            "This is not inside a task.",
            "Name one with --session, start one with `zero spawn --follow`, or add --print.",
            code="no_task",
        )
    task = None if here else await caller.task(session)
    name = outside_agent(caller, agent) if here else ""
    goes_on = name and print_follows.has_more(outside_mailbox(name))
    openings = await follow_manager.open_all(targets or ([] if goes_on else [""]), caller)
    filters = Filters(mine, phrases)
    if task is None:
        printer = DigestPrinter(caller, print_follows, prompts, own_events, once)
        if name:
            return await printer.for_agent(name, openings, filters)
        return await printer.for_this_call(openings, filters)
    said = present(openings)
    queued = mailbox.queued(task.id)
    with store.transaction():
        for opening in openings:
            follow_manager.add(task.id, opening, filters)
    if (still_open := mailbox.queued(task.id) - queued) > 0:
        said += f"\n\nStill open, for the task's next turn: {counted(still_open, 'event')}."
    topics = [{"topic": o.topic.id, "state": o.topic.state, "over": o.over} for o in openings]
    return Result(
        {"task": task.id, "topics": topics},
        said,
        warnings=follow_manager.advice(caller, openings),
    )


@command("unfollow", Effect.WRITE, tool=True, tool_omits=["--agent"])
async def unfollow(
    caller: Caller,
    follows: Follows,
    ownerships: Ownerships,
    follow_manager: FollowManager,
    targets: Annotated[list[str] | None, Argument(metavar="TOPIC")] = None,
    everything: Annotated[bool, Option("--all", help="End all of the task's follows.")] = False,
    agent: OutsideAgent = "",
    session: SessionOption = None,
) -> Result:
    """Stop following. What has already arrived is still delivered."""
    name = outside_agent(caller, agent, session)
    owner = outside_mailbox(name) if name else (await caller.task(session)).id
    if everything == bool(targets):
        raise InvalidInput("Name what to unfollow, or give --all.", "`zero following` lists it.")
    followed = {each.topic: each for each in follows.of_task(owner)}
    lingering = {each.topic: each for each in ownerships.of_task(owner) if each.lingers_until}
    known = [*followed, *lingering]
    topics = known if everything else []
    for target in targets or ():
        topic = target if target in known else (await follow_manager.resolve(target, caller))[1]
        if topic not in known:
            who = name or f"Task {owner}"
            raise NotFound(f"{who} does not follow {topic}.", "See `zero following`.")
        topics.append(topic)
    follow_manager.end([followed[topic] for topic in topics if topic in followed])
    follow_manager.stop_lingering([lingering[topic] for topic in topics if topic in lingering])
    return Result(
        {"task": owner, "topics": topics}, f"Unfollowed {', '.join(topics) or 'nothing'}."
    )


@command("following", Effect.READ, tool=True)
async def list_(
    caller: Caller,
    clock: Clock,
    follows: Follows,
    poller: Poller,
    breaker: LoopBreaker,
    own_topics: OwnTopicFinder,
    session: SessionOption = None,
) -> Result:
    """List what the task follows, and any trouble reading it. Outside a task: every follow."""
    task = await caller.task(session) if session or caller.inside else None
    found = follows.of_task(task.id) if task else follows.all()
    rows = [follow_row(each, poller, breaker) for each in found]

    def text() -> str:
        return "\n".join(_lines(row, clock.now(), named=not task) for row in rows)

    return Result(
        {"follows": rows},
        lambda: text() or "Nothing is followed.",
        warnings=own_topics.troubles(task.id if task else None),
    )


class FollowRow(msgspec.Struct, frozen=True, rename="camel"):
    task: str
    topic: str
    source: str
    mine: bool
    about: tuple[str, ...]
    last_read: float | None
    next_read: float
    detail: str
    trouble: str
    stopped: bool
    own: bool
    pull: PullView | None


def follow_row(follow: Follow, poller: Poller, breaker: LoopBreaker) -> FollowRow:
    health, topic = poller.health(follow.topic), poller.topics[follow.topic]
    return FollowRow(
        follow.task,
        follow.topic,
        topic.source,
        follow.filters.mine,
        follow.filters.about,
        health.last_read,
        health.next_read,
        health.detail,
        health.trouble,
        breaker.tripped(follow.task, follow.topic),
        follow.own,
        pull_view(topic.pull) if topic.pull else None,
    )


def _lines(row: FollowRow, now: float, *, named: bool) -> str:
    facts = [
        row.own and "its own",
        row.mine and "only mine",
        row.about and f"only about {', '.join(row.about)}",
        f"read {format_duration(now - row.last_read)} ago" if row.last_read else "not read yet",
        f"next in {format_duration(min(row.next_read - now, 1e9))}",
        row.detail,
    ]
    head = f"{one_line(row.topic, 300)}  ({'; '.join(str(fact) for fact in facts if fact)})"
    lines = [f"{row.task}  {head}" if named else head]
    if row.trouble:
        lines.append(f"Trouble: {row.trouble}")
    if row.stopped:
        lines.append("Stopped by the breaker. `zero why` lists what is kept, for `zero release`.")
    return "\n  ".join(lines)
