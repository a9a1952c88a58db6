"""Cards on a phone through ntfy, with buttons and no account."""

from zero_hub.api import Command, Notifier, Secret, hookimpl
from zero_ntfy.channel import NtfyChannel
from zero_ntfy.set_up import phone_ntfy
from zero_ntfy.topic import TOKEN

_GUIDE = "This ntfy server needs an access token. `ntfy token add USER` makes one there."


@hookimpl
def zero_notifiers() -> list[Notifier]:
    return [NtfyChannel()]


@hookimpl
def zero_commands() -> list[Command]:
    return [phone_ntfy]


@hookimpl
def zero_secrets() -> list[Secret]:
    return [Secret(TOKEN, ["NTFY_TOKEN"], _GUIDE)]
