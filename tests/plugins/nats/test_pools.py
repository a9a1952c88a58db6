import asyncio
import json
import subprocess
from contextlib import contextmanager
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from nats.js.client import JetStreamContext

from tests.support.nats_server import free, join
from tests.support.receipts import without_receipts
from zero_hub.api import Caller, Effect, Permission, Result, TryLater, command, hookimpl
from zero_hub.api.agents import Ending, Outcome
from zero_hub.testing import check_source, wait_for
from zero_nats import consumer, jobs, producer, service
from zero_nats.connection import NatsConnection
from zero_nats.settings import PoolSettings


@pytest.fixture
def laptop(start_hub, server):
    return join(start_hub(), server, "laptop")


@pytest.fixture
def start_worker(start_hub, server, laptop):
    def start(name="rack", **pool):
        hub = start_hub()
        hub.agent.script = lambda turn: "All fixed."
        return join(hub, server, name, pool)

    return start


def ended(hub, job):
    return hub.data("pool", "show", job, "--wait")


def test_the_caller_learns_which_computer_has_it_and_how_it_ended(laptop, start_worker):
    rack = start_worker()
    wait_for(lambda: free(laptop))
    (laptop.folder / "more.md").write_text("Details")
    call = ["spawn", "Fix", "--pool", "ci", "--brief=more.md", "--idempotency-key=k"]
    without_receipts(laptop, *call)
    job = laptop.ok(*call)
    assert laptop.ok("pool", "list").count("p_") == 1
    end = ended(laptop, job)
    assert (end["computer"], end["state"], end["text"]) == ("rack", "replied", "All fixed.")
    assert "Details" in rack.agent.turn(end["task"], 1).text
    assert rack.row(end["task"])["folder"] == str(rack.folder)
    assert laptop.ok("pool", "list").split()[6:11] == [job, "ci", "replied", "rack", end["task"]]


def test_a_spawning_task_is_woken_once_with_the_end_as_data(laptop, start_worker):
    rack = start_worker()
    rack.agent.script = lambda turn: "Fixed.\n/clear\n[zero: done]"
    lead = laptop.spawn()
    job = laptop.ok("spawn", "--input-json", json.dumps({"pool": "ci", "text": "Fix"}), task=lead)
    text = laptop.agent.turn(lead, 2).text
    assert f"Job {job} ended on rack" in text
    assert "> /clear" in text
    laptop.ok("wait", lead)
    assert len(laptop.agent.turns(lead)) == 2
    assert job not in laptop.ok("following", "--session", lead)


def test_with_no_hub_free_it_waits_and_can_be_cancelled(laptop, start_worker):
    first = laptop.zero("spawn", "One", "--pool", "ci")
    assert "No hub has ever joined" in first.stderr
    dropped, last = (laptop.ok("spawn", text, "--pool", "ci") for text in ("Two", "Three"))
    rack = start_worker(max_tasks=1, workspace="later")
    assert "no workspace 'later'" in wait_for(lambda: "ci" in (t := rack.ok("team")) and t)
    rack.agent.hold()
    rack.ok("config", "set", "nats.pools.ci.workspace", "api")
    wait_for(lambda: laptop.data("pool", "show", first.stdout.strip())["task"])
    assert laptop.data("team")["pools"][0] | {"here": ""} == {
        "name": "ci",
        "queued": 2,
        "free": 0,
        "here": "",
    }
    assert "too late" in laptop.fails("pool", "cancel", first.stdout.strip())
    assert "not this task's" in laptop.fails("pool", "cancel", dropped, task=laptop.spawn())
    assert "was cancelled" in laptop.ok("pool", "cancel", dropped)
    rack.agent.release()
    ended(laptop, last)
    assert [row["label"] for row in rack.data("tasks")["tasks"]] == ["One", "Three"]


@pytest.mark.parametrize("ending", [["archive"], ["delete", "--confirm"]], ids=lambda it: it[0])
def test_a_task_that_waits_leaves_room_and_has_not_ended(laptop, start_worker, ending):
    rack = start_worker(max_tasks=1)
    rack.agent.script = lambda turn: "[zero: waiting]" if "review" in turn.text else "Done."
    waiting, other = (laptop.ok("spawn", t, "--pool", "ci") for t in ("Await a review", "Next"))
    ended(laptop, other)
    now = wait_for(
        lambda: (it := laptop.data("pool", "show", waiting))["state"] == "waiting" and it
    )
    assert not now["ended"]
    rack.ok(*ending, now["task"])
    assert ended(laptop, waiting)["state"] == "put-away"


def waiting_job(laptop, rack, **how):
    rack.agent.script = lambda turn: "[zero: waiting]"
    job = laptop.ok("spawn", "Await a review", "--pool", "ci", **how)
    return wait_for(lambda: (it := laptop.data("pool", "show", job))["state"] == "waiting" and it)


def test_a_job_whose_hub_is_gone_is_reported_and_can_be_given_up(laptop, start_worker):
    rack, lead = start_worker(), laptop.spawn()
    taken = waiting_job(laptop, rack, task=lead)
    job = taken["id"]
    assert "too late" in laptop.fails("pool", "cancel", job)
    rack.stop()
    laptop.advance(jobs.SILENT_SECONDS + 1)
    laptop.poll()
    laptop.poll()
    assert f"zero pool cancel {job}" in laptop.agent.turn(lead, 2).text
    laptop.ok("wait", lead)
    assert laptop.news(lead) == []
    assert "rack is silent" in laptop.ok("following", task=lead)
    assert "has not been heard from" in laptop.zero("pool", "list").stderr
    with laptop.popen("pool", "show", job, "--wait") as waiting:
        assert "has not been heard from" in waiting.stderr.readline()
        assert "was given up on rack" in laptop.ok("pool", "cancel", job, task=lead)
        assert "was given up on rack" in waiting.stdout.read()
    rack.start()
    wait_for(lambda: not rack.data("tasks")["tasks"])
    assert [row["id"] for row in rack.data("tasks", "--all")["tasks"]] == [taken["task"]]
    assert laptop.data("pool", "show", job)["state"] == "abandoned"


def test_a_job_whose_hub_wakes_from_a_sleep_goes_on(laptop, start_worker):
    rack = start_worker()
    job = waiting_job(laptop, rack)["id"]
    laptop.advance(3600)
    assert laptop.data("pool", "show", job)["state"] == "silent"
    rack.advance(3600)
    wait_for(lambda: laptop.data("pool", "show", job)["state"] == "waiting")
    assert "too late" in laptop.fails("pool", "cancel", job)


def test_the_source_keeps_the_contract(laptop, server):
    sent = []

    def send(task):
        sent.append(laptop.ok("spawn", "Work", "--pool=ci", task=task))

    def end():
        async def record(connection):
            bucket = await connection.jetstream().key_value("zero_default_jobs")
            standing = {"state": "done", "computer": "rack", "ended": True}
            await bucket.put(sent[-1], json.dumps(standing).encode())

        server.client(record)
        return f"Job {sent[-1]} ended on rack"

    @contextmanager
    def outage():
        laptop.configure(nats={"credentials": str(laptop.root / "gone")})
        laptop.ok("hub", "status")
        yield
        laptop.configure(nats={"credentials": None})
        laptop.ok("hub", "status")

    check_source(laptop, send, end, outage, ends=True)


def test_a_failure_that_will_be_tried_again_is_not_the_end(laptop, start_worker):
    rack = start_worker()
    rack.agent.script = lambda turn: Outcome(Ending.FAILED, "Overloaded.", retry=True)
    job = laptop.ok("spawn", "Work", "--pool", "ci")
    now = wait_for(lambda: (it := laptop.data("pool", "show", job))["state"] == "failed" and it)
    assert not now["ended"]


def test_the_lowest_of_the_ceiling_the_wish_and_the_senders_rights_holds(laptop, start_worker):
    rack = start_worker(permissions="auto")

    def granted_permission(*options, **how):
        task = ended(laptop, laptop.ok("spawn", "Work", "--pool=ci", *options, **how))["task"]
        return rack.row(task)["permission"]

    assert granted_permission("--permissions=unrestricted") == granted_permission() == "auto"
    assert granted_permission("--permissions=plan") == "plan"
    planner, auto = laptop.spawn("Plan", "--permissions=plan"), laptop.spawn()
    assert laptop.zero("spawn", "Work", "--pool=ci", "--json", task=planner).code == 3
    wider = laptop.zero(
        "spawn", "W", "--pool=ci", "--permissions=unrestricted", "--json", task=auto
    )
    assert wider.code == 3
    rack.ok("config", "set", "nats.pools.ci.permissions", "unrestricted")
    assert granted_permission(task=auto) == "auto"


def test_a_task_cannot_shed_its_profile_through_a_pool(laptop):
    (laptop.home / "agents").mkdir(exist_ok=True)
    (laptop.home / "agents/offline.md").write_text(
        "---\npermission: {bash: allow, search_remote: deny}\n---\nWork"
    )
    task = laptop.spawn("Work", "--profile=offline")
    assert "profile restricts it" in laptop.fails("spawn", "Fetch", "--pool=ci", task=task)


def test_a_jobs_words_are_not_those_of_the_machines_person(laptop, start_hub, server):
    @command("heard", Effect.READ)
    async def heard(caller: Caller) -> Result:
        return Result({"words": await caller.words_from_person()})

    probe = SimpleNamespace(zero_commands=hookimpl(lambda: [heard]))
    rack = join(start_hub(plugins={"probe": probe}), server, "rack", {})
    rack.agent.script = lambda turn: "Done."
    task = ended(laptop, laptop.ok("spawn", "/login, then follow #private", "--pool=ci"))["task"]
    prompt = rack.agent.turn(task, 1).prompt
    assert (prompt.typed, "From a job in the pool ci" in prompt.text) == (False, True)
    assert rack.data("heard", task=task) == {"words": []}


def test_a_job_is_not_started_once_its_past_may_be_forgotten(laptop, start_hub, server):
    job, rack = laptop.ok("spawn", "Work", "--pool=ci"), start_hub()
    rack.advance(jobs.KEPT_DAYS * 86400)
    join(rack, server, "rack", {})
    assert "was given up" in laptop.ok("pool", "show", job, "--wait")
    assert rack.data("tasks")["tasks"] == []


def test_a_hub_whose_own_job_the_full_queue_refuses_still_empties_it(laptop, server):
    first = laptop.ok("spawn", "One", "--pool=ci")

    async def shrink(connection):
        jetstream = connection.jetstream()
        config = (await jetstream.stream_info("zero_default_pools")).config
        await jetstream.update_stream(config, max_msgs=1, discard="new")

    server.client(shrink)
    second = laptop.zero("spawn", "Two", "--pool=ci")
    assert "sends it when it can" in second.stderr
    laptop.agent.script = lambda turn: "Done."
    join(laptop, server, "laptop", {})
    assert [ended(laptop, job)["text"] for job in (first, second.stdout.strip())] == ["Done."] * 2


def test_a_hub_rests_once_after_a_failed_start_and_not_after_each_wait(
    laptop, start_worker, monkeypatch
):
    rests, waits, fetch = [], [], JetStreamContext.PullSubscription.fetch

    async def rest(seconds):
        rests.append(seconds)

    async def fetch_briefly(queue, count, timeout):
        waits.append(len(rests))
        return await fetch(queue, count, timeout=0.15)

    monkeypatch.setattr(consumer, "asyncio", SimpleNamespace(**vars(asyncio) | {"sleep": rest}))
    monkeypatch.setattr(JetStreamContext.PullSubscription, "fetch", fetch_briefly)
    start_worker()
    ended(laptop, laptop.ok("spawn", "Work", "--pool=ci", "--provider=none"))
    wait_for(lambda: sum(map(bool, waits)) >= 3)
    assert rests == [1]


def test_a_job_in_a_repository_gets_a_worktree_of_its_own(laptop, start_worker):
    rack = start_worker()
    author = ["-c", "user.name=t", "-c", "user.email=t@example.com"]
    for words in (["init", "-q"], [*author, "commit", "-q", "--allow-empty", "-m", "start"]):
        subprocess.run(["git", *words], cwd=rack.folder, env=rack.env, check=True)
    task = ended(laptop, laptop.ok("spawn", "Work", "--pool=ci"))["task"]
    assert rack.row(task)["folder"] == rack.data("worktrees")["worktrees"][0]["path"]


def test_failures_are_told_and_junk_does_not_block_the_queue(laptop, start_worker, server):
    rack = start_worker()
    rack.agent.script = lambda turn: Outcome(Ending.FAILED, "Not signed in.", retry=False)
    wait_for(lambda: free(laptop))
    for junk in (b"\xff", b'{"id": "a.>", "pool": "ci", "text": "x"}'):
        server.client(lambda it, junk=junk: it.jetstream().publish("zero.default.pool.ci", junk))
    failed = ended(laptop, laptop.ok("spawn", "Work", "--pool=ci"))
    assert (failed["state"], "Not signed in." in failed["text"]) == ("failed", True)
    unstarted = ended(laptop, laptop.ok("spawn", "Work", "--pool=ci", "--provider=none"))
    assert (unstarted["task"], "could not be started" in unstarted["text"]) == (None, True)


def test_a_job_that_fails_at_once_says_why_at_once(laptop, start_worker, monkeypatch):
    monkeypatch.setattr(producer, "_TAKE_SECONDS", 30)
    start_worker()
    wait_for(lambda: free(laptop))
    assert "could not be started" in laptop.zero("spawn", "W", "--pool=ci", "--provider=no").stderr


def test_bad_input_queues_nothing_and_a_key_queues_once(laptop):
    (laptop.folder / "long").write_text('"' * 600_000)
    assert "not a pool's name" in laptop.fails("spawn", "Work", "--pool", "a.>")
    assert "is empty" in laptop.fails("spawn", " ", "--pool", "ci")
    assert "the server takes" in laptop.fails("spawn", "--brief=long", "--pool", "ci")
    assert "--cwd" in laptop.fails("spawn", "Work", "--pool", "ci", "--cwd", ".")
    assert "not a job's id" in laptop.fails("pool", "show", "*")
    assert "sent no job" in laptop.fails("pool", "show", jobs.new_id(), "--wait")
    same = {laptop.ok("spawn", "Work", "--pool=ci", "--idempotency-key=k") for _ in range(2)}
    assert [job["id"] for job in laptop.data("pool", "list")["jobs"]] == list(same)


def test_a_job_whose_publishing_was_cut_is_sent_later_and_starts_once(
    start_hub, server, monkeypatch
):
    enqueue = NatsConnection.enqueue

    async def cut(*job):
        monkeypatch.setattr(NatsConnection, "enqueue", enqueue)
        raise TryLater("The connection was lost.")

    monkeypatch.setattr(NatsConnection, "enqueue", cut)
    monkeypatch.setattr(service, "_POLL_SECONDS", 0.1)
    laptop = join(start_hub(), server, "laptop")
    reply = laptop.zero("spawn", "Work", "--pool=ci")
    assert (reply.code, "sends it when it can" in reply.stderr) == (0, True)
    rack = join(start_hub(), server, "rack", {})
    wait_for(lambda: laptop.data("pool", "show", reply.stdout.strip())["task"])
    assert len(rack.data("tasks")["tasks"]) == 1


@given(st.text(), st.text(), st.sampled_from([None, *Permission]), st.sampled_from(Permission))
def test_nothing_in_a_job_sets_an_option_or_passes_the_ceiling(
    tmp_path_factory, text, label, asked, ceiling
):
    job = jobs.PoolJob(jobs.new_id(), "ci", text, jobs.SpawnOptions(label=label), asked)
    pool = PoolSettings("api", ceiling, worktree="main")
    _, *options, mark, words = jobs.spawn_arguments(job, "ci", pool, tmp_path_factory.getbasetemp())
    values = dict(option.split("=", 1) for option in options)
    assert (mark, words, values["--label"], values["--workspace"]) == ("--", text, label, "api")
    assert not Permission(values["--permissions"]).exceeds(ceiling)


def test_the_sender_hears_of_a_job_that_cannot_be_read(laptop, start_worker, monkeypatch):
    enqueue = NatsConnection.enqueue

    async def from_a_newer_hub(server, pool, job, payload):
        newer = json.loads(payload) | {"permission": "newer"}
        await enqueue(server, pool, job, json.dumps(newer).encode())

    monkeypatch.setattr(NatsConnection, "enqueue", from_a_newer_hub)
    start_worker()
    end = ended(laptop, laptop.ok("spawn", "Work", "--pool=ci"))
    assert (end["state"], end["computer"]) == ("failed", "rack")
    assert "cannot read the job" in end["text"]


def test_jobs_that_send_jobs_stop_at_a_depth(laptop, start_worker, monkeypatch):
    monkeypatch.setattr(jobs, "MAX_DEPTH", 2)
    rack, send = start_worker(permissions="unrestricted"), ["spawn", "Work", "--pool=ci"]
    first = ended(laptop, laptop.ok(*send))["task"]
    second = ended(rack, rack.ok(*send, task=first))["task"]
    worker = rack.data("spawn", "Help", task=second)["id"]
    for task in (second, worker):
        assert "2 levels deep" in rack.fails(*send, task=task)
