"""What the window's other pages list."""

from zero_hub.agents.providers import Providers
from zero_hub.api import one_line
from zero_hub.commands.hub.plugins import health
from zero_hub.follows.events import Events
from zero_hub.host.plugin import Plugin
from zero_hub.host.secrets import Secrets
from zero_hub.mailbox.mailbox import Mailbox

_RECENT = 500


def recent_events(mailbox: Mailbox, events: Events) -> list[dict[str, object]]:
    """Newest first, once for each task that they were for."""
    found = mailbox.newest_events(_RECENT)
    stored = events.get(message.event for message in found if message.event)
    return [
        {
            "id": event.name,
            "task": message.task,
            "topic": event.topic,
            "source": event.source,
            "fate": message.fate,
            "at": message.at,
            "text": one_line(event.event.text),
        }
        for message in found
        if (event := stored.get(message.event or 0))
    ]


def integration(
    plugin: Plugin, tokens: list[str], secrets: Secrets, providers: Providers
) -> dict[str, object]:
    names = [provider.name for provider in plugin.providers]
    accounts = filter(None, map(providers.accounts.get, names))
    return {
        "name": plugin.name,
        "ok": health(plugin) == "ok",
        "health": health(plugin),
        "sources": [source.name or plugin.name for source in plugin.sources],
        "providers": names,
        "tokens": {name: bool(secrets.get(name)) for name in tokens},
        "limits": [limit for account in accounts for limit in account.limits],
    }
