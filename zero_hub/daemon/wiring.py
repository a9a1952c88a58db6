"""Builds the services, each after those that it needs, and connects their listeners."""

import asyncio
from collections.abc import Mapping, Sequence
from pathlib import Path

from zero_hub.agents.launches import Launches
from zero_hub.agents.one_shot import Errands
from zero_hub.agents.processes import Runs
from zero_hub.agents.profile_selection import Casting
from zero_hub.agents.providers import Providers
from zero_hub.agents.supervisor import Agents
from zero_hub.agents.turn_outcomes import Outcomes
from zero_hub.asks.inbox import Inbox
from zero_hub.background import Jobs
from zero_hub.client.home import Home
from zero_hub.clock import Changes, Clock
from zero_hub.commands.inbox.ask import Asking
from zero_hub.commands.sections import build_catalog
from zero_hub.config.file import Config
from zero_hub.daemon.confinement import Confinement
from zero_hub.daemon.dispatch import Dispatcher
from zero_hub.daemon.hints import Hints
from zero_hub.daemon.listener import Listener
from zero_hub.daemon.notices import Notices
from zero_hub.daemon.plugin_services import PluginServices
from zero_hub.daemon.services import Services
from zero_hub.follows.events import Events
from zero_hub.follows.held_text import Held
from zero_hub.follows.manager import Following
from zero_hub.follows.model import Follows, Topics
from zero_hub.follows.poller import Poller
from zero_hub.follows.print_follows import Printing
from zero_hub.follows.router import Routing
from zero_hub.host.lanes import Lane
from zero_hub.host.plugin import Plugin
from zero_hub.host.registry import Plugins
from zero_hub.host.secrets import Secrets
from zero_hub.lifecycle import Lifecycle
from zero_hub.mailbox.ask_answers import Answers
from zero_hub.mailbox.loop_breaker import Breaker
from zero_hub.mailbox.mailbox import Mailbox
from zero_hub.mailbox.queue_editor import Queue
from zero_hub.mailbox.rights import Rights
from zero_hub.mailbox.sender import Sending
from zero_hub.operations.approved_commands import Running
from zero_hub.operations.attachments import Enclosing
from zero_hub.operations.board import Board
from zero_hub.operations.delete import Removal
from zero_hub.operations.migrate import Migrating
from zero_hub.operations.pause import Holding
from zero_hub.operations.placement import Placing
from zero_hub.operations.spawn import Starting
from zero_hub.operations.task_factory import Spawning
from zero_hub.operations.workers import Leading
from zero_hub.remote.clients import Clients
from zero_hub.remote.listening import Listening
from zero_hub.remote.roots import Roots
from zero_hub.store.database import Store
from zero_hub.tasks.activity import Activity
from zero_hub.tasks.repository import Tasks
from zero_hub.tasks.status import Standing
from zero_hub.transcripts.transcript import Transcript
from zero_hub.turns.fork_history import Forking
from zero_hub.turns.prompt_builder import Deliveries
from zero_hub.turns.scheduler import Turns
from zero_hub.workspaces.named_folders import Workspaces
from zero_hub.workspaces.worktrees import Worktrees


def build(home: Home, env: Mapping[str, str], clock: Clock, loaded: Sequence[Plugin]) -> Services:
    s = Services()
    s.add(home)
    s.add(clock)
    _ground(s, env, loaded)
    _mail(s)
    _follows(s)
    _agents(s)
    _calls(s)
    return s


def _ground(s: Services, env: Mapping[str, str], loaded: Sequence[Plugin]) -> None:
    home, plugins = s[Home], s.add(Plugins(loaded))
    s.add(_config(home, loaded))
    declared = {name: given.it for name, given in plugins.secrets.items()}
    s.add(Secrets(Path(home.data, "tokens.json"), declared, env))
    s.add(build_catalog(loaded))
    s.add(Store(Path(home.store)))
    s.add(Jobs())
    s.add(Lane("hub", asyncio.get_running_loop()))
    s.make(Changes)
    s.make(Lifecycle, started=s[Clock].now())


def _mail(s: Services) -> None:
    s.make_all(Inbox, Tasks, Workspaces, Mailbox, Activity, Breaker, Answers, Rights)
    s.make(Board, awaiting=s.make(Follows).work)
    s.make(Transcript, redact=s[Secrets].redact)
    s.make_all(Standing, Sending, Queue)
    s[Inbox].on_change.append(s[Sending].on_ask)


def _follows(s: Services) -> None:
    s.make_all(Topics, Events, Held, Routing, Poller, Following, Printing)


def _agents(s: Services) -> None:
    s.make_all(Providers, Launches, Runs, Running, Casting, Worktrees, Spawning, Outcomes)
    s.make(Agents, on_own_turn=s[Outcomes].record, on_typed=s[Sending].typed_directly)
    s.make_all(Leading, Migrating, Errands, Forking, Deliveries)
    s[Outcomes].on_end += [s[Forking].on_end, s[Errands].on_end]
    s.make(Turns, courier=s[Deliveries], preface=s[Forking].preface)
    s.make(
        Holding,
        is_following=lambda task: bool(s[Follows].of_task(task)),
        end_follows=lambda task: s[Following].end(s[Follows].of_task(task)),
    )
    s.make(Removal)


def _calls(s: Services) -> None:
    s.make(Enclosing, evaluate=s.add(Dispatcher(s)).evaluate)
    s.make_all(Asking, Placing, Starting, Confinement, Clients, Roots, Listening, Listener)
    s.make_all(Hints, PluginServices, Notices)


def _config(home: Home, loaded: Sequence[Plugin]) -> Config:
    """A plugin's folder stays when it has gone, and keeps its settings from being an error."""
    folders = Path(home.data, "plugins")
    sections = {plugin.name: plugin.settings for plugin in loaded if plugin.settings}
    for name in sections:
        (folders / name).mkdir(parents=True, exist_ok=True)
    broken = [plugin.name for plugin in loaded if plugin.broken]
    config = Config(Path(home.config), sections, [*broken, *(f.name for f in folders.glob("*"))])
    if config.problem:
        raise config.problem
    return config
