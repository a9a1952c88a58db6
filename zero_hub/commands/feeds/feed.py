"""What the window reads. The streams beside this file are imported on first use."""

import asyncio
import contextlib
import os
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from zero_hub.agents.profile_selection import ProfileSelector
from zero_hub.agents.providers import Providers
from zero_hub.agents.worker_reports import WorkerReports
from zero_hub.api import (
    Argument,
    Caller,
    InvalidInput,
    NotAllowed,
    Option,
    Permission,
    Result,
    ZeroError,
    command,
)
from zero_hub.budgets.ledger import Ledger
from zero_hub.clock import Changes
from zero_hub.commands.feeds.overview import integration, recent_events
from zero_hub.commands.feeds.pages import describe
from zero_hub.commands.options.placement import check_roots
from zero_hub.commands.options.task_names import TaskName
from zero_hub.config.file import Config
from zero_hub.follows.events import Events
from zero_hub.follows.model import Follows
from zero_hub.follows.poller import Poller
from zero_hub.host.registry import Plugins
from zero_hub.host.secrets import Secrets
from zero_hub.mailbox.loop_breaker import LoopBreaker
from zero_hub.mailbox.mailbox import Mailbox
from zero_hub.operations.board import Board
from zero_hub.operations.placement import Placer
from zero_hub.operations.task_factory import check_folder
from zero_hub.relay.folder_listing import list_folder
from zero_hub.remote.roots import Roots
from zero_hub.tasks.repository import Tasks
from zero_hub.transcripts.transcript import Transcript
from zero_hub.workspaces.named_folders import TaskDefaults


@command("feed board", hidden=True)
async def board(
    caller: Caller,
    board: Board,
    follows: Follows,
    poller: Poller,
    breaker: LoopBreaker,
    changes: Changes,
    ledger: Ledger,
    plugins: Plugins,
) -> Result:
    """Print the tasks, asks, follows and window settings, then what changes in them."""
    from zero_hub.commands.feeds.board import BoardFeed

    pages = [describe(each.value) for each in plugins.pages.values()]
    return await BoardFeed(board, follows, poller, breaker, changes, ledger, pages).run(caller)


@command("feed conversation", hidden=True)
async def conversation(
    caller: Caller,
    changes: Changes,
    tasks: Tasks,
    transcript: Transcript,
    mailbox: Mailbox,
    events: Events,
    reports: WorkerReports,
    board: Board,
    task: TaskName,
    before: Annotated[
        int | None, Option(min=0, max=1 << 62, help="Print the page before this entry, and end.")
    ] = None,
) -> Result:
    """Print the end of a task's conversation and its queue, then what changes in them."""
    from zero_hub.commands.feeds.conversation import ConversationFeed

    feed = ConversationFeed(tasks.find(task).id, changes, transcript, mailbox, events)
    if before is not None:
        return Result(feed.page(0, before))
    board.activity.watched[feed.task] += 1
    try:
        return await feed.run(caller)
    finally:  # only now, so that a window left open overnight has not archived its task
        board.activity.watched -= Counter([feed.task])
        if feed.task in tasks:
            with contextlib.suppress(ZeroError):
                reports.report_seen(None, tasks[feed.task])
                board.mark_seen(tasks[feed.task])


@command("feed branch", hidden=True)
async def branch(tasks: Tasks, placer: Placer, task: TaskName) -> Result:
    """Print the branch that a task's folder is on, if it is on one."""
    folder = tasks.find(task).folder
    try:
        return Result({"branch": await placer.worktrees.git(folder, "branch", "--show-current")})
    except ZeroError:
        return Result({"branch": ""})


@command("feed folder", hidden=True)
async def folder(
    caller: Caller,
    roots: Roots,
    path: Annotated[str, Argument(help="Default: the home folder.")] = "~",
) -> Result:
    """List the folders in a folder of the hub's machine. Another computer sees only the roots."""
    if caller.remote:
        listing = roots.listing("" if roots.above(path) else path)
        if not (listing.path or listing.folders):
            raise InvalidInput(
                "That computer opens no folder to others.",
                "There, run `zero workspaces add FOLDER` or `zero hub listen --root FOLDER`.",
            )
        return Result({**asdict(listing), "files": []})
    try:
        return Result(await asyncio.to_thread(list_folder, path, files=False))
    except OSError as error:
        raise InvalidInput(f"Cannot open {path}: {error.strerror}.", "Pick another.") from None


@command("feed agents", hidden=True)
async def agents(
    caller: Caller,
    config: Config,
    providers: Providers,
    selector: ProfileSelector,
    placer: Placer,
    path: Annotated[str, Argument()],
) -> Result:
    """List what a new task in a folder can be given, the defaults first."""
    from zero_hub.commands.profiles.views import listing

    place = Path(os.path.realpath(os.path.expanduser(path)))
    try:
        check_roots(caller, placer, place)
    except NotAllowed:
        place = Path("/")  # only the profiles that apply everywhere
    finder = selector.finder(Path(check_folder(place)))
    rows = sorted(listing(finder, everything=False)[0], key=lambda row: not row.default)
    workspace = None
    with contextlib.suppress(InvalidInput):  # in several workspaces, which `spawn` will say
        workspace = placer.workspaces.get((await placer.choose(place)).workspace or "")
    defaults = workspace.defaults if workspace else TaskDefaults()
    names = list(
        dict.fromkeys([defaults.provider or config.core.default_provider, *providers.names()])
    )
    profiles = [{"name": row.id, "description": row.description} for row in rows]
    checkout = ""
    with contextlib.suppress(ZeroError):
        found = await placer.worktrees.git(place, "rev-parse", "--show-toplevel", "HEAD^{commit}")
        checkout = found.rpartition("\n")[0]
    offered = {"providers": names, "profiles": profiles, "permissions": list(Permission)}
    return Result(offered | {"checkout": checkout, "defaults": defaults})


@command("feed events", hidden=True)
def recent(mailbox: Mailbox, events: Events) -> Result:
    """List the newest events, and what became of each."""
    return Result({"events": recent_events(mailbox, events)})


@command("feed integrations", hidden=True)
def integrations(plugins: Plugins, secrets: Secrets, providers: Providers) -> Result:
    """List the plugins, with their health, tokens and usage limits."""
    rows = []
    for plugin in plugins.all:
        tokens = [name for name, given in plugins.secrets.items() if given.plugin is plugin]
        rows.append(integration(plugin, tokens, secrets, providers))
    return Result({"integrations": rows})
