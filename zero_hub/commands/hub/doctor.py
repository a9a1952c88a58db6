"""Diagnosis."""

import asyncio
import os
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from zero_hub import __version__
from zero_hub.agents.environments import TaskEnvironments, local_shell
from zero_hub.agents.profile_selection import ProfileSelector
from zero_hub.agents.providers import Providers
from zero_hub.api import Caller, Effect, Result, ZeroError, columns, command, one_line
from zero_hub.commands.hub.plugins import health
from zero_hub.commands.options.task_names import own_task
from zero_hub.commands.project import caller_project
from zero_hub.config.file import Config
from zero_hub.follows.model import Topics
from zero_hub.follows.poller import Poller
from zero_hub.host.registry import Plugins
from zero_hub.host.secrets import Secrets
from zero_hub.lifecycle import Lifecycle
from zero_hub.notifications.channels import Channels
from zero_hub.notifications.routes import Route
from zero_hub.relay.home import Home
from zero_hub.remote.port import RemotePort
from zero_hub.store import health as store_health
from zero_hub.store.database import Store
from zero_hub.tasks.repository import Tasks
from zero_hub.turns.missing_folders import MissingFolders
from zero_hub.workspaces.named_folders import Workspaces

_LEAST_FREE_BYTES = 200 << 20


@dataclass(frozen=True)
class Finding:
    level: Literal["ok", "note", "problem"]
    subject: str
    text: str


@command("doctor", Effect.READ)
async def doctor(
    caller: Caller,
    home: Home,
    config: Config,
    plugins: Plugins,
    secrets: Secrets,
    providers: Providers,
    selector: ProfileSelector,
    tasks: Tasks,
    environments: TaskEnvironments,
    store: Store,
    topics: Topics,
    poller: Poller,
    remote_port: RemotePort,
    lifecycle: Lifecycle,
    workspaces: Workspaces,
    missing_folders: MissingFolders,
    channels: Channels,
) -> Result:
    """Check the settings, store, profiles, plugins, agent CLIs and follows, and suggest fixes."""
    from zero_hub.commands.profiles.views import listing

    _, faults = listing(selector.finder(caller_project(caller)), everything=True)
    free = shutil.disk_usage(home.data).free
    default = config.core.default_provider
    names = dict.fromkeys([default, *providers.names()])
    tokens = [given.value for given in plugins.secrets.values()]
    login = await environments.login_shell(fresh=True)
    env = await environments.choose(local_shell(caller), own_task(caller, tasks))
    paired = channels.pairings.paired()
    found = [
        Finding("ok", "hub", f"version {__version__}, pid {os.getpid()}, in {home.root}"),
        Finding("problem", "settings", str(config.problem))
        if config.problem
        else Finding("ok", "settings", str(config.path)),
        *(Finding("note", "settings", text) for text in config.warnings()),
        *await asyncio.to_thread(_store, home),
        Finding("ok", "disk", f"{free >> 20:,} MiB free")
        if free > _LEAST_FREE_BYTES
        else Finding("problem", "disk", f"Only {free >> 20} MiB are free. Make room."),
        *await asyncio.gather(
            *(_provider(providers, name, env, name == default) for name in names),
            *(_channel(channels, route) for route in paired),
        ),
        *(Finding("problem", "store", text) for text in store.bad_rows),
        *_gone_folders(tasks, workspaces, missing_folders),
        *(Finding("problem", "profile", fault) for fault in faults),
        *(
            Finding("problem" if p.broken else "note", f"plugin {p.name}", health(p))
            for p in plugins.all
            if p.broken or p.fault or (p.trouble and all(r.plugin is not p for r in paired))
        ),
        *(Finding("note", "token", text) for text in secrets.lacking(caller.env, tokens)),
        *(
            Finding("problem", "follow", f"{topic}: {trouble}")
            for topic in topics
            if (trouble := poller.health(topic).trouble)
        ),
    ]
    if restart := lifecycle.restart_status():
        found.append(Finding("problem" if lifecycle.obstacle else "note", "restart", restart))
    if login.problem:
        found.append(Finding("note" if login.env else "problem", "login shell", login.problem))
    if remote_port.problem:
        found.append(Finding("problem", "other computers", str(remote_port.problem)))
    healthy = all(finding.level != "problem" for finding in found)
    return Result(
        {"healthy": healthy, "findings": found},
        columns((f.level, f.subject, one_line(f.text, 600)) for f in found),
        exit_code=0 if healthy else 1,
    )


def _gone_folders(tasks: Tasks, workspaces: Workspaces, missing: MissingFolders) -> list[Finding]:
    gone = {each.id: each for each in workspaces.all() if not os.path.isdir(each.path)}
    texts = [
        f"The folder of the workspace {each.name}, {each.path}, has gone. "
        f"`zero workspaces set {each.id} --folder FOLDER` says where it is now."
        for each in gone.values()
    ]
    others = (task for task in tasks.unarchived() if task.workspace not in gone)
    texts += [str(problem) for task in others if (problem := missing.problem(task))]
    return [Finding("problem", "folder", text) for text in texts]


def _store(home: Home) -> list[Finding]:
    files = store_health.databases(home)
    problems = [
        Finding("problem", "store", str(store_health.damaged(home, file, damage)))
        for file in files
        if (damage := store_health.find_damage(file))
    ]
    size = sum(part.stat().st_size for file in files for part in file.parent.glob(f"{file.name}*"))
    newest = store_health.backups(home)[-1:]
    backup = f"The newest backup is {newest[0]}" if newest else "There is no backup yet"
    return problems or [Finding("ok", "store", f"{size / (1 << 20):,.1f} MiB. {backup}.")]


async def _channel(channels: Channels, route: Route) -> Finding:
    try:
        text = await channels.check(route)
    except ZeroError as error:
        return Finding("problem", f"phone {route.name}", route.plugin.context.redact(str(error)))
    return Finding("ok", f"phone {route.name}", route.plugin.context.redact(text))


async def _provider(
    providers: Providers, name: str, env: Mapping[str, str], needed: bool
) -> Finding:
    try:
        return Finding("ok", f"provider {name}", await providers.check(providers.get(name, env)))
    except ZeroError as error:
        return Finding("problem" if needed else "note", f"provider {name}", str(error))
