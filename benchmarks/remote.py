"""Beyond one machine: a command over WSS, a webhook through NATS, and a pool of three hubs."""

import contextlib
import hashlib
import hmac
import json
import statistics
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import httpx

from benchmarks.harness import memory_mib, report, scratch_hub, side_by_side
from tests.support.computers import pair
from tests.support.github_standin import FullStandIn
from tests.support.nats_server import NatsServer, free, join
from zero_hub.testing import Daemon, wait_for
from zero_hub.testing.scratch import ZERO

JOBS = 300
SETTLE = 0.2
SECRET = "a webhook secret"


def run() -> None:
    _command()
    _webhook()
    _pool()


def _command() -> None:
    with scratch_hub() as desk, scratch_hub() as laptop:
        for hub in (desk, laptop):
            hub.ok("hub", "start")
        pair(laptop, desk)
        desk.ok("hub", "stop")  # so that making the certificate is not in its memory
        desk.ok("hub", "start")

        def timed(*argv: str) -> object:
            return lambda: subprocess.run(argv, env=laptop.env, capture_output=True, check=True)

        took = side_by_side(
            {
                "local": timed(ZERO, "tasks"),
                "remote": timed(ZERO, "tasks", "--computer", "desk"),
                "imports": timed(sys.executable, "-c", "import zero_hub.relay.wss"),
            },
            30,
        )
        ratio = took["remote"] / took["local"]
        both = f"{took['remote'] * 1000:.0f} ms against {took['local'] * 1000:.0f} ms"
        report("a command over WSS on loopback", f"{ratio:.1f} × ({both})", "5 ×", ratio <= 5)
        report("  of which Python's start and imports", f"{took['imports'] * 1000:.0f} ms")
        more = memory_mib(desk.pid) - memory_mib(laptop.pid)
        report("  memory that listening adds to a hub", f"{more:.1f} MiB")


@contextlib.contextmanager
def _team(
    count: int, env: dict[str, str] | None = None
) -> Iterator[tuple[NatsServer, list[Daemon]]]:
    with contextlib.ExitStack() as stack:
        hubs = [stack.enter_context(scratch_hub(env)) for _ in range(count)]
        server = NatsServer(hubs[0].root / "nats")
        stack.callback(server.kill)
        yield server.start(), hubs


def _webhook() -> None:
    with FullStandIn() as github, _team(2, github.env) as (server, (front, laptop)):
        pull, turns = github.pull(), laptop.folder / "turns"
        laptop.add_agent("bot", f"echo >>{turns}; cat >/dev/null")
        for name, hub in [("front", front), ("laptop", laptop)]:
            hub.configure(github=github.settings, wake={"settle_seconds": SETTLE})
            hub.configure(github={"poll_seconds": 3600})
            join(hub, server, name).ok("team")
        front.ok("auth", "github-webhook", stdin=SECRET)
        task = laptop.ok("spawn", "Look after it", "--follow", pull.url)
        repository = {"full_name": "acme/app", "html_url": "https://github.com/acme/app"}
        body = json.dumps({"repository": repository, "issue": {"number": pull.number}}).encode()
        signature = "sha256=" + hmac.new(SECRET.encode(), body, hashlib.sha256).hexdigest()
        delays = []
        with (
            front.popen("webhook", "serve", "--port", 0) as hook,
            httpx.Client(trust_env=False) as web,
        ):
            try:
                url = hook.stdout.readline().split()[-1]
                for number in range(8):
                    laptop.ok("wait", task)
                    before = turns.stat().st_size
                    pull.comment("bob", f"Comment {number}")
                    start = time.time()
                    web.post(url, content=body, headers={"x-hub-signature-256": signature})
                    wait_for(lambda before=before: turns.stat().st_size > before)
                    delays.append(turns.stat().st_mtime - start - SETTLE)
            finally:
                hook.terminate()
        report(
            "webhook on one hub to a turn on another, less the settle",
            f"{statistics.median(delays):.2f} s, at worst {max(delays):.2f} s",
            "1 s",
            max(delays) <= 1,
        )


def _pool() -> None:
    with _team(4) as (server, (laptop, *workers)):
        server.hurry("ci", 2)
        for name, hub in zip("abc", workers, strict=True):
            hub.add_agent("bot", "cat >/dev/null; echo done")
            join(hub, server, name, {"permissions": "unrestricted", "max_tasks": 4})
        join(laptop, server, "laptop")
        wait_for(lambda: free(laptop) == len(workers))
        start, names = time.monotonic(), [f"job {number}" for number in range(JOBS)]

        def send(some: list[str]) -> list[str]:
            with ThreadPoolExecutor(8) as threads:
                return list(threads.map(lambda it: laptop.ok("spawn", it, "--pool=ci"), some))

        jobs = send(names[:100])
        workers[0].kill()
        workers[0].ok("hub", "start")
        jobs += send(names[100:200])
        server.kill()
        server.start()
        jobs += send(names[200:])
        ends = []
        for job in jobs:
            with contextlib.suppress(TimeoutError):
                left = max(start + 120 - time.monotonic(), 0.1)
                reply = laptop.begin("pool", "show", job, "--wait", "--json").result(left)
                ends.append(reply.envelope["data"])
        took = time.monotonic() - start
        started = Counter(
            row["label"] for h in workers for row in h.data("tasks", "--all")["tasks"]
        )
        lost = JOBS - sum(end["text"] == "done" for end in ends)
        twice = sum(count > 1 for count in started.values())
        spread = ", ".join(map(str, Counter(end["computer"] for end in ends).values()))
        report(
            f"{JOBS} pool tasks, with a hub and the server killed",
            f"{lost} lost, {twice} started twice; spread {spread}; {took:.1f} s",
            "none",
            not lost and not twice and started.keys() == set(names),
        )
        report("  memory of a hub in a team", f"{memory_mib(laptop.pid):.0f} MiB")
