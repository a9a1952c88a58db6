"""Cards through Telegram and Slack, and the hub's memory with all three phone channels on."""

import time
from contextlib import closing
from functools import partial

from benchmarks.harness import memory_mib, report, report_delays, scratch_hub
from tests.support.chats import TOKENS, pair
from tests.support.ntfy import NtfyServer
from tests.support.slack_bot import SlackWithBot
from tests.support.telegram import Telegram
from zero_hub.testing import Daemon, wait_for

CARDS = 20


def run() -> None:
    with (
        closing(Telegram()) as telegram,
        closing(SlackWithBot()) as slack,
        scratch_hub(TOKENS) as hub,
        closing(NtfyServer(hub.root / "ntfy")) as ntfy,
    ):
        hub.add_agent("sh", "cat >/dev/null")
        hub.configure(telegram={"api_url": telegram.url}, slack={"api_url": slack.url})
        hub.ok("wait", hub.ok("spawn", "Wait"))
        hub.ok("answer", hub.ok("ask", "Which?", "--async"), "This")
        report("The hub with no channel on", f"{memory_mib(hub.pid):.1f} MiB")
        pair(hub, telegram)
        report("With Telegram on", f"{memory_mib(hub.pid):.1f} MiB")
        pair(hub, slack)
        hub.ok("phone", "ntfy", "--url", ntfy.url)
        _delays("Telegram", hub, telegram)
        _delays("Slack", hub, slack)
        size = memory_mib(hub.pid)
        what = f"With all three on, after {2 * CARDS} cards"
        report(what, f"{size:.1f} MiB", "85 MiB", size <= 85)


def _delays(name: str, hub: Daemon, chat: Telegram | SlackWithBot) -> None:
    sending, tapping = [], []
    for number in range(CARDS):
        question, start = f"{name} card {number}?", time.perf_counter()
        ask_id = hub.ok("ask", question, "--option", "Red", "--option", "Blue", "--async")
        card = wait_for(partial(chat.find, question))
        sending.append(time.perf_counter() - start)
        start = time.perf_counter()
        chat.tap(card, chat.buttons(card)["Red"])
        assert hub.ok("wait", ask_id) == "Red"
        tapping.append(time.perf_counter() - start)
        wait_for(lambda card=card: not chat.buttons(card))
    report_delays(f"`zero ask` to the card at {name}", sending, 1000)
    report_delays(f"A tap in {name} to the end of `zero wait`", tapping, 1000)
