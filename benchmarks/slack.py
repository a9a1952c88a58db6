"""From a Slack message to the start of a turn, with Socket Mode and by polling alone."""

import statistics
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager

from benchmarks.harness import memory_mib, report, scratch_hub
from tests.support.slack import APP_TOKEN, TOKEN, Slack
from zero_hub.testing import Daemon, wait_for

POLL_SECONDS = 15


@contextmanager
def following(env: dict[str, str]) -> Iterator[tuple[Daemon, Slack, str]]:
    with closing(Slack()) as slack, scratch_hub({"SLACK_TOKEN": TOKEN, **env}) as hub:
        hub.add_agent("stamper", "touch woken; cat > /dev/null; echo '[zero: waiting]'")
        hub.configure(slack={"api_url": slack.url}, wake={"settle_seconds": 0})
        task = hub.ok("spawn", "Listen")
        hub.ok("wait", task)
        yield hub, slack, task


def delay(hub: Daemon, slack: Slack, task: str) -> float:
    woken = hub.folder / "woken"
    woken.unlink()
    posted = time.perf_counter()
    slack.post("Hello")
    wait_for(woken.exists, 60)
    taken = time.perf_counter() - posted
    hub.ok("wait", task)
    return taken


def run() -> None:
    with following({"SLACK_APP_TOKEN": APP_TOKEN}) as (hub, slack, task):
        before = memory_mib(hub.pid)
        hub.ok("follow", "#reviews", "--session", task)
        wait_for(lambda: "Socket Mode is on" in hub.ok("following"))
        pushed = [delay(hub, slack, task) for _ in range(15)]
        grown = memory_mib(hub.pid) - before
    with following({}) as (hub, slack, task):
        hub.ok("follow", "#reviews", "--session", task)
        polled = delay(hub, slack, task)  # posted just after a read, which is the worst case
    figure = f"median {statistics.median(pushed) * 1000:.0f} ms, worst {max(pushed) * 1000:.0f} ms"
    report("Slack message to a turn, Socket Mode, no settle time", figure, "1 s", max(pushed) <= 1)
    report(
        "Slack message to a turn, polling alone, worst case",
        f"{polled:.1f} s",
        f"the {POLL_SECONDS} s interval plus 1 s",
        polled <= POLL_SECONDS + 1,
    )
    report("Memory that following Slack adds, with Socket Mode", f"{grown:.1f} MiB")
