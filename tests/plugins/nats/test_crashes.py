"""Real hub processes and a real server, killed at the worst moments."""

import textwrap
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.nats_server import free, join
from zero_hub.testing import Daemon, wait_for
from zero_hub.testing.daemon import running

POOL = {"permissions": "unrestricted"}
# Has the hub's process kill itself just before or after one step of taking a job.
TRAP = """
    import os, sys
    if "--settled" in sys.orig_argv and os.path.exists({armed!r}):
        from zero_nats.repository import JobRepository
        from zero_nats.connection import NatsConnection
        def die():
            os.unlink({armed!r})
            os.kill(os.getpid(), 9)
        claim, hold = NatsConnection.claim, JobRepository.save_taken
        async def claiming(*given):
            if {moment!r} == "before claiming": die()
            owner = await claim(*given)
            if {moment!r} == "before acknowledging": die()
            return owner
        def holding(ledger, held):
            if {moment!r} == "after starting" and held.task: die()
            return hold(ledger, held)
        NatsConnection.claim, JobRepository.save_taken = claiming, holding
"""


@pytest.fixture
def start_daemon(tmp_path, server):
    started = []

    def start(name, pool, env=None):
        started.append(daemon := Daemon(tmp_path / name, env))
        daemon.add_agent("shell", "cat >/dev/null; sleep 0.1; echo done")
        return join(daemon, server, name, pool)

    yield start
    for each in started:
        each.stop()


def labels(hubs):
    return Counter(row["label"] for hub in hubs for row in hub.data("tasks", "--all")["tasks"])


@pytest.mark.parametrize(
    ("moment", "owner"),
    [("before claiming", "spare"), ("before acknowledging", "frail"), ("after starting", "frail")],
)
def test_a_job_starts_once_wherever_its_hub_dies(
    start_daemon, hub, server, tmp_path, moment, owner
):
    server.hurry("ci", 0.5)
    (armed := tmp_path / "armed").touch()
    trap = textwrap.dedent(TRAP).format(armed=str(armed), moment=moment)
    (tmp_path / "sitecustomize.py").write_text(trap)
    frail = start_daemon("frail", POOL, {"PYTHONPATH": str(tmp_path)})
    pid = frail.pid
    job = join(hub, server, "spare").ok("spawn", "Only once", "--pool", "ci")
    wait_for(lambda: not running(pid))
    hub.agent.script = lambda turn: "done"
    join(hub, server, "spare", POOL)

    async def left(connection):
        return (await connection.jetstream().stream_info("zero_default_pools")).state.messages

    wait_for(lambda: not server.client(left))  # the spare has been offered it, if it was not acked
    frail.ok("hub", "start")
    wait_for(lambda: free(hub) == 2)
    end = hub.data("pool", "show", job, "--wait")
    assert (end["computer"], end["text"]) == (owner, "done")
    assert labels([frail, hub]) == {"Only once": 1}


def test_three_hubs_lose_and_repeat_nothing_through_a_kill_and_a_server_restart(
    start_daemon, hub, server
):
    server.hurry("ci")
    with ThreadPoolExecutor() as threads:
        workers = list(threads.map(lambda name: start_daemon(name, POOL), ["a", "b", "c"]))
    join(hub, server, "laptop")
    wait_for(lambda: free(hub) == 3)
    names = [f"job {number}" for number in range(36)]
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(lambda name: hub.ok("spawn", name, "--pool", "ci"), names[:24]))
    workers[0].kill()
    server.kill()
    assert "cannot be used" in hub.fails("spawn", "refused", "--pool", "ci")
    server.start()
    workers[0].ok("hub", "start")
    for name in names[24:]:
        hub.ok("spawn", name, "--pool", "ci")

    def all_ended():
        found = hub.data("pool", "list")["jobs"]
        return all(job["ended"] for job in found) and found

    ends = wait_for(all_ended, 120)
    assert {(job["state"], job["text"]) for job in ends} == {("replied", "done")}
    assert {job["computer"] for job in ends} == {"a", "b", "c"}
    assert labels(workers) == dict.fromkeys(names, 1)
