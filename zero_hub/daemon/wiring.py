"""Builds the services, each after those that it needs, and connects their listeners."""

import asyncio
from collections.abc import Iterable, Mapping, Sequence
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
from zero_hub.follows.held_text import HeldText
from zero_hub.follows.manager import FollowManager
from zero_hub.follows.model import Follows, Topics
from zero_hub.follows.ownership import Ownerships
from zero_hub.follows.poller import Poller
from zero_hub.follows.print_follows import PrintFollows
from zero_hub.follows.router import EventRouter
from zero_hub.follows.trusted_authors import TrustedAuthors
from zero_hub.host.loader import PluginCandidate, load_all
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
from zero_hub.notifications.channels import Channels
from zero_hub.notifications.delivery import Delivery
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
from zero_hub.operations.reply import Replier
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
from zero_hub.rules.model import RuleRecords
from zero_hub.rules.registry import RuleRegistry
from zero_hub.rules.runner import RuleRunner
from zero_hub.rules.starter import RuleStarter
from zero_hub.store.backlog import WriteBacklog
from zero_hub.store.database import Store
from zero_hub.tasks.activity import Activity
from zero_hub.tasks.repository import Tasks
from zero_hub.tasks.status_updates import StatusUpdates
from zero_hub.transcripts.transcript import Transcript
from zero_hub.turns.budget_enforcer import BudgetEnforcer
from zero_hub.turns.fork_history import ForkHistory
from zero_hub.turns.missing_folders import MissingFolders
from zero_hub.turns.own_events import OwnEventFilter
from zero_hub.turns.own_topics import OwnTopicFinder
from zero_hub.turns.prompt_builder import PromptBuilder
from zero_hub.turns.scheduler import TurnScheduler
from zero_hub.turns.task_changes import TaskChanges
from zero_hub.turns.task_doings import TaskDoings
from zero_hub.workspaces.named_folders import Workspaces
from zero_hub.workspaces.removal import WorktreeRemover
from zero_hub.workspaces.worktrees import Worktrees

if TYPE_CHECKING:
    from ssl import SSLContext


def build(
    home: Home, env: Mapping[str, str], clock: Clock, candidates: Iterable[PluginCandidate]
) -> tuple[RunningHub, Services]:
    """Plugins and commands call back into the hub, and a message to an archived task brings back
    its follows. So a few arguments below are functions that refer to what is built later."""
    loaded = [
        replace(plugin, find_context=lambda plugin: contexts[plugin])
        for plugin in load_all(candidates, CoreSettings.__struct_fields__)
    ]
    plugins = Plugins(loaded)
    config = load_config(home, loaded)
    declared = {name: secret.value for name, secret in plugins.secrets.items()}
    secrets = Secrets(Path(home.data, "tokens.json"), declared, env)
    catalog = build_catalog(loaded)
    store = Store(Path(home.store))
    jobs = BackgroundJobs()
    hub_loop = PluginLoop("hub", asyncio.get_running_loop())
    changes = Changes(clock)
    backlog = WriteBacklog(store, clock, changes)
    lifecycle = Lifecycle(changes, clock.now())

    # Tasks, workspaces, mailboxes and transcripts
    inbox = Inbox(store, clock, changes, config)
    tasks = Tasks(store, changes)
    activity = Activity(changes)
    status = StatusUpdates(clock, tasks)
    workspaces = Workspaces(store)
    worktrees = Worktrees(store, home, secrets, tasks)
    remover = WorktreeRemover(worktrees, secrets)
    mailbox = Mailbox(store, clock, changes)
    breaker = LoopBreaker(store, clock, config, tasks, mailbox, inbox)
    answers = AskAnswers(tasks, activity, mailbox, inbox)
    rights = Rights(answers, tasks)
    sender = MessageSender(
        store,
        clock,
        config,
        secrets,
        tasks,
        mailbox,
        breaker,
        lambda task: archived_follows.restore(task),
    )
    queue = QueueEditor(store, mailbox, sender)
    transcript = Transcript(store, clock, secrets)

    # Follows
    topics, follows, events = Topics(store, changes), Follows(store, changes), Events(store)
    ownerships, authors = Ownerships(store, changes, topics, tasks, sender), TrustedAuthors(store)
    held: HeldText = HeldText(
        *(store, config, mailbox, breaker, inbox, events, clock, tasks, topics, ownerships),
        *(authors, lambda name, stored: intake.effect_of_release(name, stored)),
    )
    router = EventRouter(
        store, clock, config, topics, follows, events, mailbox, breaker, held, ownerships
    )
    poller = Poller(clock, jobs, plugins, secrets, topics, router)
    follow_manager = FollowManager(
        *(home, store, clock, jobs, plugins, secrets, tasks, topics, follows, events, router),
        *(poller, changes, mailbox, held, ownerships),
    )
    archived_follows: ArchivedFollows = ArchivedFollows(
        store, topics, follows, mailbox, poller, follow_manager
    )
    print_follows = PrintFollows(store, clock, changes, mailbox, follows, follow_manager, held)

    # Agents
    providers = Providers(store, clock, config, plugins, secrets)
    environments = TaskEnvironments(home, clock, secrets, tasks)
    ledger = Ledger(store, clock)
    budgets = Budgets(store, clock, changes, config, tasks, mailbox, ledger, providers.accounts)
    budget_cards = BudgetCards(tasks, inbox, budgets)
    launches = LaunchBuilder(home, catalog, plugins, environments, worktrees)
    runs = ProcessGroups(store, tasks, secrets)
    selector = ProfileSelector(config, secrets, providers)
    one_shot = OneShotRunner(
        hub_loop, transcript, launches, runs, selector, environments, budgets, backlog
    )
    titles = TitleGenerator(config, jobs, tasks, transcript, one_shot)
    reports = WorkerReports(store, clock, config, tasks, mailbox, transcript)
    continuation = Continuation(config, tasks, activity, mailbox, follows)
    failure_cards = FailureCards(tasks, mailbox, inbox)
    outcomes = OutcomeRecorder(
        *(store, clock, config, tasks, mailbox, transcript, reports, titles),
        *(budgets, continuation, failure_cards),
    )
    folder_answers = FolderAnswers(store)
    trust = FolderTrust(clock, changes, inbox, activity, workspaces, worktrees, folder_answers)
    worktree_trust = WorktreeTrust(store, tasks, worktrees, providers, inbox, mailbox)
    setup = WorktreeSetup(
        *(clock, secrets, tasks, activity, workspaces, worktrees, mailbox, environments),
        *(launches, runs, worktree_trust),
    )
    agents = AgentSupervisor(
        clock,
        changes,
        config,
        hub_loop,
        jobs,
        tasks,
        activity,
        transcript,
        answers,
        providers,
        launches,
        trust,
        runs,
        outcomes,
        sender,
        store,
        backlog,
        budgets,
        setup,
    )

    # Turns
    doings = TaskDoings(tasks, providers, transcript)
    own_events = OwnEventFilter(store, plugins, mailbox, breaker, events, doings)
    own_topics = OwnTopicFinder(
        clock, changes, jobs, plugins, tasks, doings, ownerships, follow_manager
    )
    prompts = PromptBuilder(mailbox, events)
    forks = ForkHistory(tasks, activity, transcript, providers, one_shot)
    task_changes = TaskChanges(jobs, tasks, worktrees, launches, ownerships)
    missing_folders = MissingFolders(
        tasks, workspaces, worktrees, remover, ownerships, environments, mailbox, agents
    )
    scheduler = TurnScheduler(
        store,
        clock,
        changes,
        config,
        jobs,
        tasks,
        activity,
        mailbox,
        breaker,
        transcript,
        providers,
        agents,
        outcomes,
        own_events,
        prompts,
        forks,
        task_changes,
        missing_folders,
        lifecycle,
        backlog,
        budgets,
        lambda task: capacity.has_room_for(task),
    )
    enforcer = BudgetEnforcer(
        changes, jobs, tasks, activity, mailbox, budgets, budget_cards, agents, scheduler, backlog
    )

    # Operations
    board = Board(
        clock,
        config,
        tasks,
        activity,
        mailbox,
        inbox,
        follows,
        ownerships,
        poller,
        budgets,
        breaker,
    )
    approved = ApprovedCommands(
        store, jobs, secrets, tasks, inbox, answers, providers, launches, runs, environments
    )
    merger = Merger(
        *(store, clock, changes, jobs, secrets, tasks, inbox, mailbox),
        *(topics, follows, ownerships, poller, Merges(store, changes)),
    )
    asks = AskOperations(
        store,
        clock,
        changes,
        tasks,
        inbox,
        answers,
        breaker,
        sender,
        status,
        held,
        folder_answers,
        approved,
        budget_cards,
        failure_cards,
        worktree_trust,
        merger,
    )
    replier = Replier(
        store, clock, events, mailbox, breaker, poller, own_events, follows, ownerships
    )
    factory = TaskFactory(
        *(clock, config, secrets, tasks, providers, selector, worktrees, environments, budgets),
        worktree_trust,
    )
    placer = Placer(tasks, workspaces, worktrees, missing_folders)
    moved_projects = MovedProjects(store, tasks, workspaces, worktrees)
    attachments = AttachmentBuilder(
        tasks,
        workspaces,
        worktrees,
        inbox,
        transcript,
        launches,
        missing_folders,
        lambda argv, like: dispatcher.evaluate(argv, like),
    )
    spawner = Spawner(
        store, tasks, launches, factory, sender, placer, rights, mailbox, follow_manager, setup
    )
    workers = Workers(store, tasks, mailbox, factory)
    migrator = SessionMigrator(store, tasks, providers, factory, transcript)
    pauser = Pauser(home, store, clock, jobs, tasks, activity, mailbox, agents, scheduler, backlog)
    rule_records = RuleRecords(store, changes)
    archiver = Archiver(
        store,
        clock,
        config,
        jobs,
        tasks,
        activity,
        mailbox,
        inbox,
        agents,
        runs,
        follows,
        archived_follows,
        poller,
        pauser,
        ownerships,
        worktrees,
        remover,
        rule_records.started.is_over,
    )
    deleter = TaskDeleter(
        store,
        tasks,
        activity,
        mailbox,
        inbox,
        breaker,
        runs,
        scheduler,
        transcript,
        events,
        follow_manager,
        archived_follows,
        archiver,
        workers,
        launches,
        environments,
    )

    # Rules
    rules = RuleRegistry(
        *(store, clock, changes, RuleFiles(home), rule_records, mailbox, follow_manager),
        *(environments, workspaces, tasks, activity, lambda folder: dispatcher.caller_in(folder)),
    )
    capacity: RuleCapacity = RuleCapacity(
        clock, config, rule_records, tasks, activity, mailbox, budgets, board
    )
    circles = CircleFinder(rule_records, tasks, activity, ownerships, own_events)
    intake: RuleIntake = RuleIntake(
        *(store, clock, rule_records, tasks, topics, events, mailbox, breaker, sender, held),
        *(circles, capacity, rules),
    )
    rule_starter = RuleStarter(
        *(home, store, clock, plugins, rule_records, rules, intake, events, mailbox),
        *(follow_manager, placer, spawner, attachments),
    )
    rule_runner = RuleRunner(
        *(store, clock, changes, config, jobs, secrets, inbox, mailbox, poller),
        *(rule_records, rules, intake, capacity, rule_starter),
    )

    # Notifications
    routes = Routes(loaded)
    pairings = Pairings(store, clock, changes, secrets, routes)
    outbox = Outbox(store, clock, secrets, inbox, routes, pairings)
    notices = NoticeBuilder(secrets, inbox, pairings)
    delivery = Delivery(clock, config, jobs, inbox, routes, outbox, notices)
    channels = Channels(clock, jobs, routes, pairings, outbox)
    task_news = TaskNews(clock, outbox, tasks, board)
    phone_reports = Reports(
        clock, config, secrets, pairings, outbox, lambda argv: dispatcher.evaluate(argv)
    )
    phone_replies = PhoneReplies(
        store, secrets, tasks, asks, sender, pairings, outbox, notices, channels, phone_reports
    )

    # Calls, from this computer and from others
    async def open_port(host: str, port: int, tls: "SSLContext | None") -> Port:
        from zero_hub.daemon.calls.websocket_server import WebPort

        return await WebPort(dispatcher, clients, lifecycle).open(host, port, tls)

    clients, roots = Clients(store, clock), Roots(config, secrets, workspaces)
    remote_port = RemotePort(home, clock, changes, config, open_port)
    services = Services(
        *(home, clock, changes, config, secrets, catalog, plugins, store, lifecycle),
        *(inbox, tasks, activity, status, workspaces, worktrees, transcript),
        *(mailbox, breaker, answers, rights, sender, queue),
        *(topics, follows, events, held, poller, follow_manager, print_follows, own_events),
        *(ownerships, authors, folder_answers, own_topics),
        *(providers, environments, launches, runs, selector, one_shot, reports, agents),
        *(remover, missing_folders, moved_projects),
        *(channels, delivery),
        *(prompts, forks, task_changes, scheduler),
        *(board, approved, asks, replier, factory, placer, attachments, spawner, workers),
        *(migrator, pauser, archiver, deleter, clients, roots, remote_port),
        *(rules, rule_starter, rule_runner),
        *(ledger, budgets, failure_cards, merger),
    )
    guard = ToolCallGuard(answers, providers)
    for_callers = CallerServices(hub_loop, tasks, mailbox, rights, secrets, roots)
    dispatcher: Dispatcher = Dispatcher(
        store,
        clock,
        changes,
        config,
        secrets,
        catalog,
        lifecycle,
        tasks,
        mailbox,
        runs,
        rights,
        guard,
        for_callers,
        services,
    )
    hints = Hints(hub_loop, topics, poller)
    for_plugins = ContextServices(
        home,
        clock,
        config,
        secrets,
        store,
        hub_loop,
        tasks,
        topics,
        follows,
        follow_manager,
        hints,
        dispatcher,
    )
    contexts: dict[Plugin, PluginContext] = {
        each: PluginContext(each, for_plugins, PluginPhone(each, hub_loop, phone_replies))
        for each in loaded
    }

    # Listeners: see `Listeners` for what one may do
    inbox.opened.add(outbox.ask_opened)
    inbox.closed.add(outbox.ask_closed)
    outcomes.turn_ended.add(task_news.turn_ended)
    outcomes.turn_ended.add(own_topics.turn_ended)
    outcomes.turn_ended.add(task_changes.turn_ended)
    transcript.call_ended.add(own_topics.call_ended)
    activity.needs_person.add(task_news.needs_person)

    plugin_services = PluginServices(plugins, config, changes, jobs)
    housekeeping = Housekeeping(home, store, clock, config, topics, pauser, archiver, print_follows)
    socket_server = SocketServer(home, dispatcher, lifecycle)
    restart = RestartPolicy(
        home, clock, changes, config, secrets, lifecycle, activity, inbox, scheduler
    )
    relocation = Relocation(home, store, clock, tasks, worktrees)
    hub = RunningHub(
        store,
        jobs,
        secrets,
        lifecycle,
        plugins,
        inbox,
        runs,
        agents,
        clients,
        remote_port,
        socket_server,
        plugin_services,
        Recovery(runs, transcript, answers, approved, print_follows, worktrees, relocation, pauser),
        ExitPolicy(
            clock,
            changes,
            config,
            lifecycle,
            activity,
            inbox,
            topics,
            runs,
            scheduler,
            plugin_services,
            pairings,
            own_topics,
            restart,
        ),
        list(contexts.values()),
        [
            ClockSteps(store, clock, config, tasks, mailbox, inbox).run,
            scheduler.run,
            enforcer.run,
            poller.run,
            follow_manager.end_lingering,
            own_topics.recover,
            asks.expire,
            rule_runner.run,
            merger.run,
            archiver.clear_up,
            task_news.tell_of_stalls_and_ends,
            delivery.run,
            channels.run,
            phone_reports.send_summaries,
            agents.stop_idle,
            housekeeping.tidy_tasks,
            housekeeping.prune_store,
            housekeeping.back_up_daily,
            HomeWatch(home, socket_server, lifecycle).run,
            remote_port.run,
            partial(keep_awake, changes, clock, config, activity, secrets.open_env),
        ],
    )
    return hub, services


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
