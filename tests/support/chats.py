"""Points a hub at the stand-in for Telegram or Slack, and pairs it with alice."""

from tests.support import slack_bot, telegram
from zero_hub.testing import wait_for

TOKENS = {
    "ZERO_TELEGRAM_TOKEN": telegram.TOKEN,
    "ZERO_SLACK_BOT_TOKEN": slack_bot.BOT_TOKEN,
    "SLACK_APP_TOKEN": slack_bot.APP_TOKEN_OF_THE_BOT,
}


def new_code(hub, chat):
    """Start pairing, and wait until the hub would hear the code."""
    if isinstance(chat, telegram.Telegram):
        return hub.data("phone", "telegram")["code"]
    before = len(chat.sockets)
    code = hub.data("phone", "slack")["code"]
    wait_for(lambda: chat.sockets[before:] and chat.connections == 1)
    return code


def pair(hub, chat):
    chat.type(new_code(hub, chat))
    wait_for(lambda: chat.find("Test card") and chat.find("Paired"))


def ask(hub, chat, question, *options, **how):
    """An open ask's id, and its card as the service has it."""
    flags = [word for option in options for word in ("--option", option)]
    ask_id = hub.ok("ask", question, *flags, "--async", **how)
    return ask_id, sent_card(hub, chat, question)


def sent_card(hub, chat, words):
    """Wait for the hub to have its receipt too, since a test replies faster than a person can."""
    card = wait_for(lambda: chat.find(words))
    wait_for(lambda: not any(row["waiting"] for row in hub.data("phone")["channels"]))
    return card


def state(hub, ask_id):
    return hub.data("status", ask_id)["state"]
