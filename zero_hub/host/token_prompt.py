"""Asks the person for a plugin's token."""

from zero_hub.api import Caller, InvalidInput, Secret
from zero_hub.host.plugin import Plugin
from zero_hub.host.secrets import Secrets


async def ask_for_token(caller: Caller, secrets: Secrets, plugin: Plugin, secret: Secret) -> str:
    """Read, check and store it. Returns what the check said."""
    if secret.guide:
        await caller.tell(secret.guide)
    token = (await caller.prompt(f"Token for {secret.name}: ", secret=True)).strip("\ufeff \t'\"")
    if not token or not (token.isascii() and token.isprintable()):
        raise InvalidInput("That is not a token.", "Paste it alone, on one line.")
    secrets.conceal(token)
    check = secret.check
    found = await plugin.run(lambda: check(token, plugin.context), 60) if check else ""
    secrets.store(secret.name, token)
    return found
