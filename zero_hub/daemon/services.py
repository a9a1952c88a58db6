"""Builds the services and hands each what it needs."""

import asyncio
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from zero_hub.asks.inbox import Inbox
from zero_hub.background import Jobs
from zero_hub.client.home import Home
from zero_hub.clock import Changes, Clock
from zero_hub.commands.asking import Asking
from zero_hub.commands.sections import build_catalog
from zero_hub.config.file import Config
from zero_hub.daemon.confinement import Confinement
from zero_hub.daemon.hints import Hints
from zero_hub.follows.delivery import Deliveries
from zero_hub.follows.events import Events
from zero_hub.follows.following import Following
from zero_hub.follows.held import Held
from zero_hub.follows.model import Follows, Topics
from zero_hub.follows.poller import Poller
from zero_hub.follows.printing import Printing
from zero_hub.follows.routing import Routing
from zero_hub.host.lanes import Lane
from zero_hub.host.plugin import Plugin
from zero_hub.host.registry import Plugins
from zero_hub.host.secrets import Secrets
from zero_hub.lifecycle import Lifecycle
from zero_hub.remote.clients import Clients
from zero_hub.remote.listening import Listening
from zero_hub.remote.roots import Roots
from zero_hub.store.database import Store
from zero_hub.tasks.activity import Activity
from zero_hub.tasks.agents import Agents
from zero_hub.tasks.answers import Answers
from zero_hub.tasks.board import Board
from zero_hub.tasks.breaker import Breaker
from zero_hub.tasks.casting import Casting
from zero_hub.tasks.directory import Tasks
from zero_hub.tasks.errands import Errands
from zero_hub.tasks.forking import Forking
from zero_hub.tasks.holding import Holding
from zero_hub.tasks.launches import Launches
from zero_hub.tasks.leading import Leading
from zero_hub.tasks.mailbox import Mailbox
from zero_hub.tasks.migrating import Migrating
from zero_hub.tasks.outcomes import Outcomes
from zero_hub.tasks.processes import Runs
from zero_hub.tasks.programs import Providers
from zero_hub.tasks.queue import Queue
from zero_hub.tasks.removal import Removal
from zero_hub.tasks.rights import Rights
from zero_hub.tasks.running import Running
from zero_hub.tasks.sending import Sending
from zero_hub.tasks.spawning import Spawning
from zero_hub.tasks.standing import Standing
from zero_hub.tasks.transcript import Transcript
from zero_hub.tasks.turns import Turns
from zero_hub.tasks.workspaces import Workspaces
from zero_hub.tasks.worktrees import Worktrees

T = TypeVar("T")


class Services:
    """One of each, by type. A command gets the ones that its parameters name."""

    def __init__(self) -> None:
        self._by_type: dict[type, Any] = {}

    def __getitem__(self, kind: type[T]) -> T:
        service: T = self._by_type[kind]
        return service

    def add(self, service: T) -> T:
        self._by_type[type(service)] = service
        return service


def build(home: Home, env: Mapping[str, str], clock: Clock, loaded: Sequence[Plugin]) -> Services:
    services = Services()
    add = services.add
    add(home)
    add(clock)
    plugins = add(Plugins(loaded))
    config = add(_config(home, loaded))
    declared = {name: given.it for name, given in plugins.secrets.items()}
    secrets = add(Secrets(Path(home.data, "tokens.json"), declared, env))
    catalog = add(build_catalog(loaded))
    store = add(Store(Path(home.store)))
    changes = add(Changes(clock))
    jobs = add(Jobs())
    lane = add(Lane("hub", asyncio.get_running_loop()))
    add(Lifecycle(changes, clock.now()))

    inbox = add(Inbox(store, clock, changes, config))
    tasks = add(Tasks(store, changes))
    add(Workspaces(store))
    mailbox = add(Mailbox(store, clock, changes))
    transcript = add(Transcript(store, clock, secrets.redact))
    activity = add(Activity(changes))
    breaker = add(Breaker(store, clock, tasks, mailbox, inbox))
    answers = add(Answers(tasks, activity, mailbox, inbox))
    add(Asking(inbox, answers, store))
    add(Rights(answers))
    add(Board(clock, config, tasks, activity, mailbox, inbox))
    add(Standing(clock, tasks, inbox))
    sending = add(Sending(store, clock, config, secrets, tasks, mailbox, breaker))
    inbox.on_change.append(sending.on_ask)
    add(Queue(store, mailbox, sending))

    topics = add(Topics(store))
    follows = add(Follows(store, changes))
    events = add(Events(store))
    held = add(Held(store, config, mailbox, breaker, inbox, events))
    routing = add(Routing(store, clock, config, topics, follows, events, mailbox, breaker, held))
    poller = add(Poller(clock, jobs, plugins, secrets, topics, routing))
    add(Hints(lane, poller))
    following = add(
        Following(
            home, store, clock, plugins, secrets, tasks, topics, follows, events, routing, poller
        )
    )
    add(Printing(store, clock, changes, mailbox, follows, following))
    deliveries = add(Deliveries(store, plugins, mailbox, breaker, transcript, events))

    providers = add(Providers(store, clock, config, plugins, secrets))
    launches = add(Launches(home, catalog))
    runs = add(Runs(store))
    add(Running(store, jobs, secrets, tasks, inbox, launches, runs))
    casting = add(Casting(config, secrets, providers))
    worktrees = add(Worktrees(store, home, secrets, tasks))
    spawning = add(Spawning(clock, config, secrets, tasks, providers, casting, worktrees))
    outcomes = add(Outcomes(store, clock, config, tasks, mailbox, transcript))
    leading = add(Leading(store, clock, config, tasks, mailbox, transcript, spawning, outcomes))
    agents = add(
        Agents(
            *(clock, changes, config, lane, jobs, tasks, activity, transcript, answers),
            *(providers, launches, runs, outcomes.record),
        )
    )
    agents.on_typed.append(services[Sending].typed_directly)
    add(Confinement(answers, providers))
    add(Migrating(store, providers, spawning, transcript))
    errands = add(Errands(agents, casting))
    forking = add(Forking(tasks, activity, transcript, providers, errands))
    outcomes.on_end += [forking.on_end, errands.on_end]
    turns = add(
        Turns(
            *(store, clock, changes, config, jobs, tasks, activity, mailbox, breaker),
            *(transcript, agents, outcomes, deliveries, forking.preface),
        )
    )
    holding = add(
        Holding(
            *(store, clock, config, jobs, tasks, activity, mailbox, inbox, agents, turns),
            is_following=lambda task: bool(follows.of_task(task)),
            end_follows=lambda task: following.end(follows.of_task(task)),
        )
    )
    add(Removal(store, holding, leading, launches))
    add(Clients(store, clock))
    add(Roots(config, secrets, services[Workspaces]))
    add(Listening(home, clock, changes, config))
    return services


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
