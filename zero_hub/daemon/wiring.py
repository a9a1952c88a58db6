"""Builds the services, each after those that it needs, and connects their listeners."""

import asyncio
from collections.abc import Mapping, Sequence
from pathlib import Path

from zero_hub.agents.launches import LaunchBuilder
from zero_hub.agents.one_shot import OneShotRunner
from zero_hub.agents.processes import ProcessGroups
from zero_hub.agents.profile_selection import ProfileSelector
from zero_hub.agents.providers import Providers
from zero_hub.agents.supervisor import AgentSupervisor
from zero_hub.agents.turn_outcomes import OutcomeRecorder
from zero_hub.asks.inbox import Inbox
from zero_hub.background import BackgroundJobs
from zero_hub.clock import Changes, Clock
from zero_hub.commands.inbox.ask import AskOpener
from zero_hub.commands.sections import build_catalog
from zero_hub.config.file import Config
from zero_hub.daemon.dispatch import Dispatcher
from zero_hub.daemon.hints import Hints
from zero_hub.daemon.notifications import Notices
from zero_hub.daemon.plugin_services import PluginServices
from zero_hub.daemon.services import Services
from zero_hub.daemon.socket_server import SocketServer
from zero_hub.daemon.tool_call_guard import ToolCallGuard
from zero_hub.follows.events import Events
from zero_hub.follows.held_text import HeldText
from zero_hub.follows.manager import FollowManager
from zero_hub.follows.model import Follows, Topics
from zero_hub.follows.poller import Poller
from zero_hub.follows.print_follows import PrintFollows
from zero_hub.follows.router import EventRouter
from zero_hub.host.plugin import Plugin
from zero_hub.host.plugin_loop import PluginLoop
from zero_hub.host.registry import Plugins
from zero_hub.host.secrets import Secrets
from zero_hub.lifecycle import Lifecycle
from zero_hub.mailbox.ask_answers import AskAnswers
from zero_hub.mailbox.loop_breaker import LoopBreaker
from zero_hub.mailbox.mailbox import Mailbox
from zero_hub.mailbox.queue_editor import QueueEditor
from zero_hub.mailbox.rights import Rights
from zero_hub.mailbox.sender import MessageSender
from zero_hub.operations.approved_commands import ApprovedCommands
from zero_hub.operations.attachments import AttachmentBuilder
from zero_hub.operations.board import Board
from zero_hub.operations.delete import TaskDeleter
from zero_hub.operations.migrate import SessionMigrator
from zero_hub.operations.pause import Pauser
from zero_hub.operations.placement import Placer
from zero_hub.operations.spawn import Spawner
from zero_hub.operations.task_factory import TaskFactory
from zero_hub.operations.workers import Workers
from zero_hub.relay.home import Home
from zero_hub.remote.clients import Clients
from zero_hub.remote.port import RemotePort
from zero_hub.remote.roots import Roots
from zero_hub.store.database import Store
from zero_hub.tasks.activity import Activity
from zero_hub.tasks.repository import Tasks
from zero_hub.tasks.status import StatusUpdates
from zero_hub.transcripts.transcript import Transcript
from zero_hub.turns.fork_history import ForkHistory
from zero_hub.turns.prompt_builder import PromptBuilder
from zero_hub.turns.scheduler import TurnScheduler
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
    declared = {name: given.value for name, given in plugins.secrets.items()}
    s.add(Secrets(Path(home.data, "tokens.json"), declared, env))
    s.add(build_catalog(loaded))
    s.add(Store(Path(home.store)))
    s.add(BackgroundJobs())
    s.add(PluginLoop("hub", asyncio.get_running_loop()))
    s.make(Changes)
    s.make(Lifecycle, started=s[Clock].now())


def _mail(s: Services) -> None:
    s.make_all(Inbox, Tasks, Workspaces, Mailbox, Activity, LoopBreaker, AskAnswers, Rights)
    s.make(Board, awaiting=s.make(Follows).work)
    s.make(Transcript, redact=s[Secrets].redact)
    s.make_all(StatusUpdates, MessageSender, QueueEditor)
    s[Inbox].on_change.append(s[MessageSender].on_ask)


def _follows(s: Services) -> None:
    s.make_all(Topics, Events, HeldText, EventRouter, Poller, FollowManager, PrintFollows)


def _agents(s: Services) -> None:
    s.make_all(
        Providers,
        LaunchBuilder,
        ProcessGroups,
        ApprovedCommands,
        ProfileSelector,
        Worktrees,
        TaskFactory,
        OutcomeRecorder,
    )
    s.make(
        AgentSupervisor,
        on_own_turn=s[OutcomeRecorder].record,
        on_typed=s[MessageSender].typed_directly,
    )
    s.make_all(Workers, SessionMigrator, OneShotRunner, ForkHistory, PromptBuilder)
    s[OutcomeRecorder].on_end += [s[ForkHistory].on_end, s[OneShotRunner].on_end]
    s.make(TurnScheduler, courier=s[PromptBuilder], preface=s[ForkHistory].preface)
    s.make(
        Pauser,
        is_following=lambda task: bool(s[Follows].of_task(task)),
        end_follows=lambda task: s[FollowManager].end(s[Follows].of_task(task)),
    )
    s.make(TaskDeleter)


def _calls(s: Services) -> None:
    s.make(AttachmentBuilder, evaluate=s.add(Dispatcher(s)).evaluate)
    s.make_all(AskOpener, Placer, Spawner, ToolCallGuard, Clients, Roots, RemotePort, SocketServer)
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
