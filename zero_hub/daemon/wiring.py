"""Builds the services layer by layer, lowest first, and connects their listeners.

A command may name any service that a layer keeps as an attribute. Long lists of arguments are
written as `*(a, b)`, which mypy checks as usual and the formatter leaves on one line.
"""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from zero_hub.agents.continuation import Continuation
from zero_hub.agents.environments import TaskEnvironments
from zero_hub.agents.failure_cards import FailureCards
from zero_hub.agents.folder_trust import FolderAnswers, FolderTrust
from zero_hub.agents.launches import LaunchBuilder
from zero_hub.agents.one_shot import OneShotRunner
from zero_hub.agents.processes import ProcessGroups
from zero_hub.agents.profile_selection import ProfileSelector
from zero_hub.agents.providers import Providers
from zero_hub.agents.silence import SilenceWatch
from zero_hub.agents.supervisor import AgentSupervisor
from zero_hub.agents.titles import TitleGenerator
from zero_hub.agents.turn_outcomes import OutcomeRecorder
from zero_hub.agents.worker_reports import WorkerReports
from zero_hub.agents.worktree_setup import WorktreeSetup
from zero_hub.agents.worktree_trust import WorktreeTrust
from zero_hub.asks.inbox import Inbox
from zero_hub.background import BackgroundJobs
from zero_hub.budgets.caps import Budgets
from zero_hub.budgets.cards import BudgetCards
from zero_hub.budgets.ledger import Ledger
from zero_hub.clock import Changes, Clock
from zero_hub.commands.sections import build_catalog
from zero_hub.config.file import Config
from zero_hub.config.schema import CoreSettings
from zero_hub.daemon.calls.caller import CallerServices
from zero_hub.daemon.calls.dispatch import Dispatcher
from zero_hub.daemon.calls.services import Services
from zero_hub.daemon.calls.socket_server import SocketServer
from zero_hub.daemon.calls.tool_call_guard import ToolCallGuard
from zero_hub.daemon.clock_steps import ClockSteps
from zero_hub.daemon.exit_policy import ExitPolicy
from zero_hub.daemon.home_watch import HomeWatch
from zero_hub.daemon.housekeeping import Housekeeping
from zero_hub.daemon.hub import RunningHub
from zero_hub.daemon.keep_awake import keep_awake
from zero_hub.daemon.plugin_context import ContextServices, PluginContext
from zero_hub.daemon.plugin_phone import PluginPhone
from zero_hub.daemon.plugin_services import PluginServices
from zero_hub.daemon.poll_hints import Hints
from zero_hub.daemon.recovery import Recovery
from zero_hub.daemon.relocation import Relocation
from zero_hub.daemon.restart import RestartPolicy
from zero_hub.follows.archived_follows import ArchivedFollows
from zero_hub.follows.events import Events
from zero_hub.follows.held_cards import HeldCards
from zero_hub.follows.held_release import HeldText
from zero_hub.follows.manager import FollowManager
from zero_hub.follows.model import Follows, Topics
from zero_hub.follows.ownership import Ownerships
from zero_hub.follows.poller import Poller
from zero_hub.follows.print_follows import PrintFollows
from zero_hub.follows.router import EventRouter
from zero_hub.follows.rule_records import RuleRecords
from zero_hub.follows.trusted_authors import TrustedAuthors
from zero_hub.follows.unarchive import Unarchiver
from zero_hub.host.loader import PluginCandidate, load_all
from zero_hub.host.plugin import Plugin
from zero_hub.host.plugin_loop import PluginLoop
from zero_hub.host.registry import Plugins
from zero_hub.host.secrets import Secrets
from zero_hub.lifecycle import Lifecycle
from zero_hub.mailbox.ask_answers import AskAnswers
from zero_hub.mailbox.loop_breaker import LoopBreaker
from zero_hub.mailbox.mailbox import Mailbox
from zero_hub.mailbox.rights import Rights
from zero_hub.mailbox.status_reset import StatusReset
from zero_hub.notifications.channels import Channels
from zero_hub.notifications.delivery import NoticeSender
from zero_hub.notifications.notices import NoticeBuilder
from zero_hub.notifications.outbox import Outbox
from zero_hub.notifications.pairings import Pairings
from zero_hub.notifications.replies import PhoneReplies
from zero_hub.notifications.reports import Reports
from zero_hub.notifications.routes import Routes
from zero_hub.notifications.task_news import TaskNews
from zero_hub.operations.approved_commands import ApprovedCommands
from zero_hub.operations.archive import Archiver
from zero_hub.operations.asks import AskOperations
from zero_hub.operations.attachments import AttachmentBuilder
from zero_hub.operations.board import Board
from zero_hub.operations.delete import TaskDeleter
from zero_hub.operations.merge import Merger, Merges
from zero_hub.operations.migrate import SessionMigrator
from zero_hub.operations.moved_projects import MovedProjects
from zero_hub.operations.pause import Pauser
from zero_hub.operations.placement import Placer
from zero_hub.operations.queue_editor import QueueEditor
from zero_hub.operations.reply import Replier
from zero_hub.operations.send import MessageSender
from zero_hub.operations.spawn import Spawner
from zero_hub.operations.task_factory import TaskFactory
from zero_hub.operations.workers import Workers
from zero_hub.relay.home import Home
from zero_hub.remote.clients import Clients
from zero_hub.remote.port import Port, RemotePort
from zero_hub.remote.roots import Roots
from zero_hub.rules.capacity import RuleCapacity
from zero_hub.rules.circles import CircleFinder
from zero_hub.rules.files import RuleFiles
from zero_hub.rules.intake import RuleIntake
from zero_hub.rules.loader import RuleLoader
from zero_hub.rules.pools import RulePools
from zero_hub.rules.registry import RuleRegistry
from zero_hub.rules.runner import RuleRunner
from zero_hub.rules.starter import RuleStarter
from zero_hub.store.backlog import WriteBacklog
from zero_hub.store.database import Store
from zero_hub.tasks.activity import Activity
from zero_hub.tasks.repository import Tasks
from zero_hub.tasks.status_updates import StatusUpdates
from zero_hub.transcripts.transcript import Transcript
from zero_hub.turns.auto_follow import OwnTopicFinder
from zero_hub.turns.budget_enforcer import BudgetEnforcer
from zero_hub.turns.fork_history import ForkHistory
from zero_hub.turns.later_pushes import LaterPushes
from zero_hub.turns.merged_branches import MergedBranches
from zero_hub.turns.missing_folders import MissingFolders
from zero_hub.turns.own_events import OwnEventFilter
from zero_hub.turns.prompt_builder import PromptBuilder
from zero_hub.turns.quiet_news import QuietNews
from zero_hub.turns.scheduler import TurnScheduler
from zero_hub.turns.task_changes import TaskChanges
from zero_hub.turns.task_doings import TaskDoings
from zero_hub.workspaces.named_folders import Workspaces
from zero_hub.workspaces.removal import WorktreeRemover
from zero_hub.workspaces.worktree_maker import WorktreeMaker
from zero_hub.workspaces.worktrees import Worktrees

if TYPE_CHECKING:
    from ssl import SSLContext


class CoreLayer:
    def __init__(
        self, home: Home, env: Mapping[str, str], clock: Clock, loaded: list[Plugin]
    ) -> None:
        self.home, self.clock = home, clock
        self.plugins = Plugins(loaded)
        self.config = load_config(home, loaded)
        declared = {name: secret.value for name, secret in self.plugins.secrets.items()}
        self.secrets = Secrets(Path(home.data, "tokens.json"), declared, env)
        self.catalog = build_catalog(loaded)
        self.store = Store(Path(home.store))
        self.jobs = BackgroundJobs()
        self.hub_loop = PluginLoop("hub", asyncio.get_running_loop())
        self.changes = Changes(clock)
        self.backlog = WriteBacklog(self.store, clock, self.changes)
        self.lifecycle = Lifecycle(self.changes, clock.now())


class TaskLayer:
    """Tasks, with their cards, folders, mailboxes and transcripts."""

    def __init__(self, core: CoreLayer) -> None:
        store, clock, changes, config = core.store, core.clock, core.changes, core.config
        self.inbox = Inbox(store, clock, changes, config)
        self.tasks = Tasks(store, changes)
        self.activity = Activity(changes)
        self.status = StatusUpdates(clock, self.tasks)
        self.workspaces = Workspaces(store)
        self.worktrees = Worktrees(store, core.home, core.secrets, self.tasks)
        self.maker = WorktreeMaker(self.worktrees, core.secrets)
        self.remover = WorktreeRemover(self.worktrees, core.secrets)
        self.mailbox = Mailbox(store, clock, changes)
        self.breaker = LoopBreaker(store, clock, config, self.tasks, self.mailbox, self.inbox)
        self.answers = AskAnswers(self.tasks, self.activity, self.mailbox, self.inbox)
        self.rights = Rights(self.answers, self.tasks)
        self.reset = StatusReset(clock, self.tasks, self.breaker)
        self.transcript = Transcript(store, clock, core.secrets)


class FollowLayer:
    def __init__(self, core: CoreLayer, task: TaskLayer) -> None:
        store, clock, changes, config = core.store, core.clock, core.changes, core.config
        tasks, mailbox, inbox = task.tasks, task.mailbox, task.inbox
        self.topics = topics = Topics(store, changes)
        self.follows = follows = Follows(store, changes)
        self.events = events = Events(store)
        self.ownerships = Ownerships(store, changes, topics)
        self.authors = TrustedAuthors(store)
        self.rules = RuleRecords(store, changes)
        self.cards = HeldCards(mailbox, inbox, events, tasks, topics, self.rules, task.workspaces)
        self.archived = ArchivedFollows(store, topics, follows, mailbox, self.cards, self.events)
        self.unarchiver = Unarchiver(store, clock, tasks, self.ownerships, self.archived)
        self.held = HeldText(
            *(store, config, mailbox, task.breaker, inbox, clock, topics, self.authors),
            *(self.cards, self.unarchiver),
        )
        router = EventRouter(
            *(store, clock, config, topics, follows, events, mailbox, task.breaker, self.cards),
            *(self.authors, self.ownerships, self.unarchiver),
        )
        self.poller = Poller(clock, core.jobs, core.plugins, core.secrets, topics, router)
        self.manager = FollowManager(
            *(core.home, store, clock, core.jobs, core.plugins, core.secrets, tasks, topics),
            *(follows, events, router, self.poller, changes, mailbox, self.cards, self.authors),
            self.ownerships,
        )
        self.print_follows = PrintFollows(
            store, clock, changes, mailbox, follows, self.manager, self.cards, task.breaker
        )
        self.archived.restored.add(self.poller.wake)


class AgentLayer:
    def __init__(self, core: CoreLayer, task: TaskLayer, follow: FollowLayer) -> None:
        store, clock, changes, config = core.store, core.clock, core.changes, core.config
        secrets, tasks, activity, mailbox = core.secrets, task.tasks, task.activity, task.mailbox
        inbox, worktrees, transcript = task.inbox, task.worktrees, task.transcript
        self.providers = Providers(store, clock, config, core.plugins, secrets)
        self.environments = TaskEnvironments(core.home, clock, secrets, tasks)
        self.ledger = Ledger(store, clock)
        self.budgets = Budgets(
            store, clock, changes, config, tasks, mailbox, self.ledger, self.providers.accounts
        )
        self.budget_cards = BudgetCards(tasks, inbox, self.budgets)
        self.launches = LaunchBuilder(
            core.home, core.catalog, core.plugins, self.environments, worktrees
        )
        self.runs = ProcessGroups(store, tasks, secrets)
        self.selector = ProfileSelector(config, secrets, self.providers)
        self.one_shot = OneShotRunner(
            *(core.hub_loop, transcript, self.launches, self.runs, self.selector),
            *(self.environments, self.budgets, core.backlog),
        )
        titles = TitleGenerator(config, core.jobs, tasks, transcript, self.one_shot)
        self.reports = WorkerReports(store, clock, config, tasks, mailbox, transcript)
        continuation = Continuation(config, tasks, activity, mailbox, follow.follows)
        self.failure_cards = FailureCards(tasks, mailbox, inbox)
        self.outcomes = OutcomeRecorder(
            *(store, clock, config, tasks, mailbox, transcript, self.reports, titles),
            *(self.budgets, continuation, self.failure_cards),
        )
        self.folder_answers = FolderAnswers(store)
        trust = FolderTrust(
            clock, changes, inbox, activity, task.workspaces, worktrees, self.folder_answers
        )
        self.worktree_trust = WorktreeTrust(store, tasks, worktrees, self.providers, inbox, mailbox)
        self.setup = WorktreeSetup(
            *(clock, secrets, tasks, activity, task.workspaces, worktrees, task.maker, mailbox),
            *(self.environments, self.launches, self.runs, self.worktree_trust),
        )
        self.supervisor = AgentSupervisor(
            *(clock, changes, config, core.hub_loop, core.jobs, tasks, activity, transcript),
            *(task.answers, self.providers, self.launches, trust, self.runs, self.outcomes),
            *(task.reset, task.breaker, store, core.backlog, self.budgets, self.setup),
        )


class TurnLayer:
    def __init__(
        self, core: CoreLayer, task: TaskLayer, follow: FollowLayer, agent: AgentLayer
    ) -> None:
        store, clock, changes, jobs = core.store, core.clock, core.changes, core.jobs
        tasks, activity, mailbox = task.tasks, task.activity, task.mailbox
        transcript, ownerships = task.transcript, follow.ownerships
        doings = TaskDoings(tasks, agent.providers, transcript)
        self.own_events = OwnEventFilter(
            store, core.plugins, mailbox, task.breaker, follow.events, doings
        )
        self.own_topics = OwnTopicFinder(
            clock, changes, jobs, core.plugins, tasks, doings, ownerships, follow.manager
        )
        self.prompts = PromptBuilder(mailbox, follow.events)
        self.forks = ForkHistory(tasks, activity, transcript, agent.providers, agent.one_shot)
        self.task_changes = TaskChanges(jobs, tasks, task.worktrees, agent.launches, ownerships)
        self.missing_folders = MissingFolders(
            *(tasks, task.workspaces, task.worktrees, task.maker, task.remover, ownerships),
            *(agent.environments, mailbox, agent.supervisor),
        )
        merged_branches = MergedBranches(
            task.worktrees, task.remover, ownerships, agent.environments, mailbox, activity
        )
        quiet_news = QuietNews(
            tasks, mailbox, follow.events, follow.follows, ownerships, follow.poller, follow.rules
        )
        pushes = LaterPushes(follow.topics, task.worktrees, agent.worktree_trust)
        self.scheduler = TurnScheduler(
            *(store, clock, changes, core.config, jobs, tasks, activity, mailbox, task.breaker),
            *(transcript, agent.providers, agent.supervisor, agent.outcomes, self.own_events),
            *(quiet_news, self.prompts, self.forks, self.task_changes, self.missing_folders),
            pushes,
            *(merged_branches, core.lifecycle, core.backlog, agent.budgets, follow.rules),
        )
        self.enforcer = BudgetEnforcer(
            *(changes, jobs, tasks, activity, mailbox, agent.budgets, agent.budget_cards),
            *(agent.supervisor, self.scheduler, core.backlog),
        )
        agent.outcomes.turn_ended.add(self.own_topics.turn_ended)
        agent.outcomes.turn_ended.add(self.task_changes.turn_ended)
        transcript.call_ended.add(self.own_topics.call_ended)


class OperationLayer:
    def __init__(
        self,
        core: CoreLayer,
        task: TaskLayer,
        follow: FollowLayer,
        agent: AgentLayer,
        turn: TurnLayer,
    ) -> None:
        store, clock, changes, config = core.store, core.clock, core.changes, core.config
        jobs, secrets, tasks, activity = core.jobs, core.secrets, task.tasks, task.activity
        mailbox, breaker, inbox, worktrees = task.mailbox, task.breaker, task.inbox, task.worktrees
        follows, ownerships, poller = follow.follows, follow.ownerships, follow.poller
        self.sender = MessageSender(
            store, config, secrets, tasks, mailbox, breaker, task.reset, follow.unarchiver
        )
        self.queue = QueueEditor(store, mailbox, task.reset, follow.unarchiver)
        self.board = Board(
            *(clock, config, tasks, activity, mailbox, inbox, follows, ownerships, poller),
            *(agent.budgets, breaker, follow.rules, turn.own_topics),
        )
        self.approved = ApprovedCommands(
            *(store, jobs, secrets, tasks, inbox, task.answers, agent.providers, agent.launches),
            *(agent.runs, agent.environments),
        )
        self.merger = Merger(
            *(store, clock, changes, jobs, secrets, tasks, inbox, mailbox, follow.topics),
            *(follows, ownerships, poller, Merges(store, changes)),
        )
        self.asks = AskOperations(
            *(store, clock, changes, tasks, inbox, task.answers, breaker, follow.unarchiver),
            *(task.status, follow.held, agent.folder_answers, self.approved, agent.budget_cards),
            *(agent.failure_cards, agent.worktree_trust, self.merger),
        )
        self.replier = Replier(
            *(store, clock, follow.events, mailbox, breaker, poller, turn.own_events, follows),
            ownerships,
        )
        self.factory = TaskFactory(
            *(clock, config, secrets, tasks, agent.providers, agent.selector, worktrees),
            *(agent.environments, agent.budgets, agent.worktree_trust),
        )
        self.placer = Placer(tasks, task.workspaces, worktrees, task.maker, turn.missing_folders)
        self.moved_projects = MovedProjects(store, tasks, task.workspaces, worktrees)
        self.attachments = AttachmentBuilder(
            *(tasks, task.workspaces, worktrees, inbox, task.transcript, agent.launches),
            turn.missing_folders,
        )
        self.spawner = Spawner(
            *(store, tasks, agent.launches, self.factory, self.sender, self.placer, task.rights),
            *(mailbox, follow.manager, agent.setup),
        )
        self.workers = Workers(store, tasks, mailbox, self.factory)
        self.migrator = SessionMigrator(
            store, tasks, agent.providers, self.factory, task.transcript
        )
        self.pauser = Pauser(
            *(core.home, store, clock, jobs, tasks, activity, mailbox, agent.supervisor),
            *(turn.scheduler, core.backlog),
        )
        self.archiver = Archiver(
            *(store, clock, config, jobs, tasks, activity, mailbox, inbox, agent.supervisor),
            *(agent.runs, follows, follow.manager, follow.archived, poller, self.pauser),
            *(ownerships, worktrees, task.remover, follow.rules),
        )
        self.deleter = TaskDeleter(
            *(store, tasks, activity, mailbox, inbox, breaker, agent.runs, turn.scheduler),
            *(task.transcript, follow.events, follow.manager, follow.archived, self.archiver),
            *(self.workers, agent.launches, agent.environments),
        )


class RuleLayer:
    def __init__(
        self,
        core: CoreLayer,
        task: TaskLayer,
        follow: FollowLayer,
        agent: AgentLayer,
        turn: TurnLayer,
        operation: OperationLayer,
    ) -> None:
        store, clock, changes, config = core.store, core.clock, core.changes, core.config
        tasks, activity, mailbox, records = task.tasks, task.activity, task.mailbox, follow.rules
        loader = RuleLoader(core.home, task.workspaces, agent.selector)
        self.registry = RuleRegistry(
            *(store, clock, changes, RuleFiles(core.home), loader, records, mailbox),
            *(follow.manager, agent.environments, task.workspaces, tasks, activity),
        )
        capacity = RuleCapacity(
            clock, config, records, tasks, activity, mailbox, agent.budgets, operation.board
        )
        circles = CircleFinder(records, tasks, activity, follow.ownerships, turn.own_events)
        intake = RuleIntake(
            *(store, clock, records, tasks, follow.topics, follow.events, mailbox, task.breaker),
            *(follow.unarchiver, follow.cards, follow.authors, circles, capacity, task.workspaces),
        )
        pools = RulePools(core.plugins, records, capacity)
        self.starter = RuleStarter(
            *(store, clock, pools, records, self.registry, intake, follow.events),
            *(mailbox, follow.manager, operation.placer, operation.spawner, operation.attachments),
        )
        self.runner = RuleRunner(
            *(store, clock, changes, config, core.jobs, core.secrets, task.inbox, mailbox),
            *(follow.poller, records, self.registry, intake, capacity, self.starter),
        )


class NotificationLayer:
    def __init__(
        self, core: CoreLayer, task: TaskLayer, agent: AgentLayer, operation: OperationLayer
    ) -> None:
        store, clock, config, secrets = core.store, core.clock, core.config, core.secrets
        inbox, board, routes = task.inbox, operation.board, Routes(core.plugins.all)
        self.pairings = pairings = Pairings(store, clock, core.changes, secrets, routes)
        outbox = Outbox(store, clock, secrets, inbox, routes, pairings)
        notices = NoticeBuilder(secrets, inbox, pairings)
        self.delivery = NoticeSender(clock, config, core.jobs, inbox, routes, outbox, notices)
        self.channels = Channels(clock, core.jobs, routes, pairings, outbox)
        self.task_news = TaskNews(clock, outbox, task.tasks, board)
        self.reports = Reports(clock, config, secrets, pairings, outbox, board, agent.ledger)
        self.replies = PhoneReplies(
            *(store, secrets, task.tasks, operation.asks, operation.sender, pairings, outbox),
            *(notices, self.channels, self.reports),
        )
        inbox.opened.add(outbox.ask_opened)
        inbox.closed.add(outbox.ask_closed)
        agent.outcomes.turn_ended.add(self.task_news.turn_ended)
        task.activity.needs_person.add(self.task_news.needs_person)


class CallLayer:
    """The ways in to the commands, from this computer and from others."""

    def __init__(
        self, core: CoreLayer, task: TaskLayer, agent: AgentLayer, layers: Iterable[object]
    ) -> None:
        store, clock, changes, config = core.store, core.clock, core.changes, core.config
        secrets, tasks, mailbox, rights = core.secrets, task.tasks, task.mailbox, task.rights
        self.clients = Clients(store, clock)
        roots = Roots(config, secrets, task.workspaces)
        self.remote_port = RemotePort(core.home, clock, changes, config, self._open_port)
        below = [service for layer in layers for service in vars(layer).values()]
        self.services = Services(*below, self.clients, roots, self.remote_port)
        self.dispatcher = Dispatcher(
            *(store, clock, changes, config, secrets, core.catalog, core.lifecycle, tasks, mailbox),
            *(agent.runs, rights, ToolCallGuard(task.answers, agent.providers)),
            *(CallerServices(core.hub_loop, tasks, mailbox, rights, secrets, roots), self.services),
        )
        self.socket_server = SocketServer(core.home, self.dispatcher, core.lifecycle)

    async def _open_port(self, host: str, port: int, tls: "SSLContext | None") -> Port:
        from zero_hub.daemon.calls.websocket_server import WebPort

        lifecycle = self.dispatcher.lifecycle
        return await WebPort(self.dispatcher, self.clients, lifecycle).open(host, port, tls)


def build(
    home: Home, env: Mapping[str, str], clock: Clock, candidates: Iterable[PluginCandidate]
) -> tuple[RunningHub, Services]:
    # Plugins are loaded first, and their contexts, through which they call the hub, come last.
    contexts: dict[Plugin, PluginContext] = {}
    loaded = [
        replace(plugin, find_context=contexts.__getitem__)
        for plugin in load_all(candidates, CoreSettings.__struct_fields__)
    ]
    core = CoreLayer(home, env, clock, loaded)
    task = TaskLayer(core)
    follow = FollowLayer(core, task)
    agent = AgentLayer(core, task, follow)
    turn = TurnLayer(core, task, follow, agent)
    operation = OperationLayer(core, task, follow, agent, turn)
    rule = RuleLayer(core, task, follow, agent, turn, operation)
    phone = NotificationLayer(core, task, agent, operation)
    call = CallLayer(core, task, agent, (core, task, follow, agent, turn, operation, rule, phone))

    store, changes, config, secrets = core.store, core.changes, core.config, core.secrets
    lifecycle, tasks, activity, inbox = core.lifecycle, task.tasks, task.activity, task.inbox
    topics, pauser, archiver = follow.topics, operation.pauser, operation.archiver
    for_plugins = ContextServices(
        *(home, clock, config, secrets, store, core.hub_loop, tasks, topics, follow.follows),
        *(follow.manager, Hints(core.hub_loop, topics, follow.poller), call.dispatcher),
    )
    for each in loaded:
        replies = PluginPhone(each, core.hub_loop, phone.replies)
        contexts[each] = PluginContext(each, for_plugins, replies)
    plugin_services = PluginServices(core.plugins, config, changes, core.jobs)
    housekeeping = Housekeeping(
        home, store, clock, config, topics, pauser, archiver, follow.print_follows
    )
    recovery = Recovery(
        *(agent.runs, task.transcript, task.mailbox, task.answers, operation.approved),
        *(follow.print_follows, task.maker),
        *(Relocation(home, store, clock, tasks, task.worktrees), pauser),
    )
    restart = RestartPolicy(
        home, clock, changes, config, secrets, lifecycle, activity, inbox, turn.scheduler
    )
    exit_policy = ExitPolicy(
        *(clock, changes, config, lifecycle, activity, inbox, topics, agent.runs, turn.scheduler),
        *(plugin_services, phone.pairings, turn.own_topics, restart),
    )
    loops: list[Callable[[], Awaitable[None]]] = [
        ClockSteps(store, clock, config, tasks, task.mailbox, inbox).run,
        turn.scheduler.run,
        turn.enforcer.run,
        turn.scheduler.stop_at_strangers_pushes,
        follow.poller.run,
        follow.manager.end_lingering,
        turn.own_topics.recover,
        operation.asks.expire,
        rule.runner.run,
        operation.merger.run,
        archiver.clear_up,
        phone.task_news.tell_of_stalls_and_ends,
        phone.delivery.run,
        phone.channels.run,
        phone.reports.send_summaries,
        agent.supervisor.stop_idle,
        SilenceWatch(agent.supervisor).run,
        housekeeping.tidy_tasks,
        housekeeping.prune_store,
        housekeeping.back_up_daily,
        HomeWatch(home, call.socket_server, lifecycle).run,
        call.remote_port.run,
        partial(keep_awake, changes, clock, config, activity, secrets.open_env),
    ]
    hub = RunningHub(
        *(store, core.jobs, secrets, lifecycle, core.plugins, inbox, agent.runs, agent.supervisor),
        *(call.clients, call.remote_port, call.socket_server, plugin_services, recovery),
        *(exit_policy, list(contexts.values()), loops),
    )
    return hub, call.services


def load_config(home: Home, loaded: Sequence[Plugin]) -> Config:
    """A plugin's folder stays when it has gone, and keeps its settings from being an error."""
    folders = Path(home.data, "plugins")
    sections = {plugin.name: plugin.settings for plugin in loaded if plugin.settings}
    for plugin in loaded:
        if plugin.settings or plugin.pages:
            (folders / plugin.name).mkdir(parents=True, exist_ok=True)
    tolerated = {p.name for p in loaded if p.broken} | {f.name for f in folders.glob("*")}
    missing = tolerated - {plugin.name for plugin in loaded if not plugin.broken}
    page_keys = [name for plugin in loaded for page in plugin.pages for name in page.key_names]
    config = Config(Path(home.config), sections, tolerated, None if missing else page_keys)
    if config.problem:
        raise config.problem
    return config
