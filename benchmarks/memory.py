"""The hub's memory once every plugin has been used, and over a month of wake-ups."""

import re
from contextlib import closing

import psutil

from benchmarks.harness import memory_mib, report, scratch_hub
from tests.support import clis
from tests.support.github_standin import FullStandIn
from tests.support.linear import KEY, Linear
from tests.support.model import ScriptedModel
from tests.support.slack import TOKEN, Slack
from zero_hub.testing import wait_for

DAYS, WAKE_UPS_A_DAY = 30, 100


def run() -> None:
    _every_plugin()
    _month()


def _every_plugin() -> None:
    with (
        FullStandIn() as github,
        closing(Slack()) as slack,
        closing(Linear()) as linear,
        closing(ScriptedModel()) as model,
        scratch_hub({"SLACK_TOKEN": TOKEN, "LINEAR_API_KEY": KEY, **github.env}) as hub,
    ):
        model.install(hub, *clis.NAMES)
        hub.add_agent("sh", "cat >/dev/null")
        hub.configure(
            github=github.settings, slack={"api_url": slack.url}, linear={"api_url": linear.url}
        )
        for name in clis.NAMES:
            hub.ok("wait", hub.ok("spawn", "Hello", "--provider", name))
        task, pulls = hub.ok("spawn", "Wait"), [github.pull() for _ in range(25)]
        targets = [slack.link("CREVIEWS"), "https://linear.app/acme/issue/ENG-1"]
        hub.ok("follow", *targets, *(pull.url for pull in pulls), task=task)
        pulls[0].comment("bob", "Why?")
        event = wait_for(lambda: re.search(r"e_\d+", hub.ok("why", task)), 60)[0]
        for argv in (
            ["reply", event, "Because."],
            ["watch", "--file", "app.log", "--alert", "/err(or)?/"],
            ["schedule", "Look", "--cron", "0 9 * * 1-5"],
            ["later", "save", "An idea"],
            ["pad", "write", "notes", "Words"],
            ["ask", "Which?", "--async"],
            ["help"],
        ):
            hub.ok(*argv, task=task)
        size = memory_mib(hub.pid)
    report("Every plugin used but the browser and NATS", f"{size:.1f} MiB", "85 MiB", size <= 85)


def _month() -> None:
    with scratch_hub() as hub:
        hub.add_agent("sh", "cat")
        hub.configure(wake={"settle_seconds": 0})
        task, marks = hub.ok("spawn", "Wait"), []
        process = psutil.Process(hub.pid)
        for _ in range(DAYS):
            for _ in range(WAKE_UPS_A_DAY):
                hub.ok("notify", task, "Some news. " * 50)
                hub.ok("wait", task)
            marks.append(f"{memory_mib(process.pid):.1f} MiB, {process.num_fds()} files")
    report(
        f"{DAYS} rounds of {WAKE_UPS_A_DAY} turns: after 10, then all", f"{marks[9]}; {marks[-1]}"
    )
