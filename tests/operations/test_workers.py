import pytest

from tests.support.feed import Feed
from zero_hub.api.agents import Ending, Outcome
from zero_hub.testing import wait_for


@pytest.fixture
def lead(hub):
    hub.agent.script = lambda turn: "result\n[zero: done]"
    return hub.spawn("Lead", "--permissions", "accept-edits")


def test_a_worker_inherits_and_its_lead_hears_how_it_ended(hub, lead, tmp_path):
    worker = hub.ok("spawn", "Do a part", "--label", "part", task=lead, cwd=tmp_path)
    first = hub.agent.turn(worker, 1)
    assert (first.launch.folder, first.launch.permission) == (hub.folder, "accept-edits")
    assert f"From your lead {lead} (Lead):\nDo a part" in first.text
    assert f"Your worker {worker} (part) finished:\n> result\n" in hub.agent.turn(lead, 2).text
    assert [row["id"] for row in hub.data("workers", task=lead)["workers"]] == [worker]
    hub.ok("done", "all of it", task=worker)
    assert hub.row(worker)["state"] == "done"


def test_ten_that_finish_together_are_one_wake_up(hub, lead):
    hub.configure(wake={"settle_seconds": 600})
    workers = [hub.ok("spawn", f"w{n}", task=lead) for n in range(10)]
    hub.ok("wait", *workers)
    hub.advance(601)
    assert hub.agent.turn(lead, 2).text.count("finished") == 10


def test_a_lead_that_waited_is_not_woken_to_hear_it_again(hub, lead):
    hub.configure(wake={"settle_seconds": 600})
    worker = hub.ok("spawn", "w", task=lead)
    assert "result" in hub.ok("wait", worker, task=lead)
    wait_for(lambda: hub.row(lead)["queued"] == 0)


def test_a_worker_with_no_ending_line_is_sent_back_once(hub, lead):
    hub.agent.script = lambda turn: "Sorry." if "no ending line" in turn.text else "The answer."
    worker = hub.ok("spawn", "w", task=lead)
    report = hub.agent.turn(lead, 2).text
    assert "without saying where it stands:\n> The answer." in report
    assert len(hub.agent.turns(worker)) == 2


def test_the_lead_hears_of_failure_and_of_being_stuck(hub, lead):
    endings = {"fail": Outcome(Ending.FAILED, "No luck.", retry=False), "stick": "[zero: blocked]"}
    hub.agent.script = lambda turn: next(
        (v for k, v in endings.items() if f"\n{k}\n" in turn.text), ""
    )
    hub.ok("spawn", "fail", task=lead)
    assert "failed:\n> No luck." in hub.agent.turn(lead, 2).text
    hub.ok("spawn", "stick", task=lead)
    assert "is stuck" in hub.agent.turn(lead, 3).text


def test_a_worker_that_goes_back_to_waiting_does_not_wake_its_lead(hub, lead):
    hub.agent.script = lambda turn: "[zero: waiting]"
    worker = hub.ok("spawn", "w", task=lead)
    hub.agent.turn(lead, 2)
    hub.ok("notify", worker, "an event")
    hub.ok("wait", worker, lead)
    assert (len(hub.agent.turns(worker)), len(hub.agent.turns(lead))) == (2, 2)


def test_wait_any_and_timeout(hub, lead):
    hub.agent.hold()
    slow = hub.ok("spawn", "slow")
    assert "working" in hub.ok("wait", slow, lead, "--any")
    reply = hub.zero("wait", slow, "--timeout", "0.1s")
    assert (reply.code, reply.stdout) == (3, f"{slow} (slow): working.\n")
    assert "itself" in hub.fails("wait", lead, task=lead)
    assert "waited for alone" in hub.fails("wait", lead, hub.ok("ask", "Which?", "--async"))


def test_finished_workers_are_put_away_and_brought_back(start_hub):
    hub = start_hub({"feed": Feed()})
    hub.agent.script = lambda turn: "[zero: done]"
    lead = hub.spawn()
    plain, following = (hub.spawn("w", *more, task=lead) for more in ([], ["--follow", "feed:a"]))
    hub.ok("wait", lead)
    hub.advance(3500)
    assert not hub.row(plain)["archived"]
    hub.configure(tasks={"archive_done_minutes": "never"})
    hub.ok("tasks")
    hub.advance(86400)
    assert not hub.row(plain)["archived"]
    hub.configure(tasks={"archive_done_minutes": 60})
    hub.ok("tasks")
    hub.advance(10)
    wait_for(lambda: hub.row(plain)["archived"])
    assert [row["id"] for row in hub.data("board")["tasks"]] == [lead, following]
    assert "(archived)" in hub.ok("wait", plain)
    hub.ok("send", plain, "once more", task=lead)
    assert "once more" in hub.agent.turn(plain, 2).text


def test_close_takes_a_workers_workers_and_send_brings_them_back(hub, lead):
    worker = hub.spawn("w", task=lead)
    below = hub.spawn("b", task=worker)
    ask = hub.ok("ask", "Which?", "--async", task=below)
    assert hub.data("close", worker, task=lead)["closed"] == [worker, below]
    assert hub.data("status", ask)["state"] == "withdrawn"
    hub.ok("send", worker, "back")
    assert not hub.row(below)["archived"]
    assert "not a worker" in hub.fails("close", lead)


def test_adopt_and_detach(hub, lead):
    other = hub.spawn("o", "--permissions", "plan")
    hub.ok("adopt", other, "--session", lead)
    assert hub.row(other)["lead"] == lead
    assert "cycle" in hub.fails("adopt", lead, "--session", other)
    assert "cycle" in hub.fails("adopt", lead, task=lead)
    hub.ok("send", other, "hi")
    assert "You are now a worker" in hub.agent.turn(other, 2).text
    hub.ok("detach", other, task=lead)
    assert hub.row(other)["lead"] is None


@pytest.mark.parametrize("level", ["plan", "unrestricted"])
def test_adopting_a_task_that_it_did_not_start_asks_the_person(hub, level):
    task, other = (hub.spawn(name, "--permissions", level) for name in ("Mine", "The person's"))
    adopting = hub.begin("adopt", other, task=task)
    card = hub.next_ask()
    assert other in str(card)
    hub.ok("answer", card["id"], "--no")
    assert "did not allow it" in adopting.result().stderr
    assert "neither this task nor a worker" in hub.fails("close", other, task=task)
    adopting = hub.begin("adopt", other, task=task)
    hub.ok("answer", hub.next_ask()["id"], "--yes")
    assert (adopting.result().code, hub.row(other)["lead"]) == (0, task)


def test_its_own_worker_is_taken_back_unasked_unless_the_person_detached_it(hub, lead):
    worker = hub.ok("spawn", task=lead)
    hub.ok("detach", worker, task=lead)
    hub.ok("adopt", worker, task=lead)
    hub.ok("detach", worker)
    adopting = hub.begin("adopt", worker, task=lead)
    hub.ok("answer", hub.next_ask()["id"], "--no")
    assert (adopting.result().code, hub.row(worker)["lead"]) == (1, None)


def test_depth_and_fan_out_are_limited(hub, lead):
    hub.ok("pause")
    task = lead
    for _ in range(5):
        task = hub.ok("spawn", "deeper", task=task)
    assert "5 levels" in hub.fails("spawn", "deeper", task=task)
    for _ in range(49):
        hub.ok("spawn", "wider", task=lead)
    assert "50 workers" in hub.fails("spawn", "wider", task=lead)


def test_pause_gives_five_minutes_and_unpause_goes_on(hub, lead):
    hub.agent.hold()
    worker = hub.ok("spawn", "slow", task=lead)
    hub.agent.turn(worker, 1)
    assert hub.data("pause", lead) == {"paused": [lead, worker]}
    assert "five minutes" in wait_for(lambda: hub.agent.steered)[0]
    assert "being paused" in hub.zero("note", "x", task=worker).stderr
    assert "paused" in hub.ok("send", lead, "later")
    assert "paused itself" in hub.fails("unpause", worker, task=lead)
    hub.advance(280)
    assert hub.zero("wait", worker, "--timeout", "0").code == 3
    hub.advance(30)
    assert "paused" in hub.ok("wait", worker)
    hub.agent.release()
    assert len(hub.agent.turns(lead)) == 1
    hub.ok("unpause")
    assert "later" in hub.agent.turn(lead, 2).text
    assert "Go on from where you stopped" in hub.agent.turn(worker, 2).text


def test_two_tasks_that_message_each_other_for_ever_trip_the_breaker(hub):
    one, two = hub.spawn("one"), hub.spawn("two")
    partner = {one: two, two: one}
    hub.agent.script = lambda turn: hub.ok("send", partner[turn.task], "ping", task=turn.task)
    hub.ok("send", one, "begin")
    card = hub.next_ask()
    hub.ok("wait", one, two)
    assert (card["kind"], card["task"], len(hub.agent.turns(one))) == ("breaker", one, 12)
    hub.agent.script = lambda turn: "enough"
    hub.ok("answer", card["id"], "--yes")
    assert f"From the task {two} (two):\n> ping" in hub.agent.turn(one, 13).text


def test_workspaces_loops_and_the_other_spawn_flags(hub):
    project = hub.root / "my app"
    (project / ".zero/loops").mkdir(parents=True)
    (hub.home / "loops").mkdir()
    (hub.home / "loops/review.md").write_text("Home review")
    (hub.home / "loops/tidy.md").write_text("Tidy")
    (project / ".zero/loops/review.md").write_bytes("\ufeffReview\r\nwell\r\n".encode())
    (project / ".zero/loops/leak.md").symlink_to(hub.home / "config.yaml")
    (hub.folder / "brief.md").write_text("The brief\n")
    workspace = hub.ok("workspaces", "add", project)
    assert f"{workspace}  my app" in hub.ok("workspaces")
    assert [each["name"] for each in hub.data("loops", cwd=project)["loops"]] == ["review", "tidy"]
    assert hub.ok("loop", "review") == "Home review"
    flags = ["--loop", "review", "--brief", "brief.md", "--model", "m", "--effort", "high"]
    task = hub.spawn("PR 7", *flags, "--workspace", "my app", "--ticket", "T-7")
    turn = hub.agent.turn(task, 1)
    assert turn.text == "Review\nwell\n\nPR 7\n\nThe brief"
    launch = turn.launch
    assert (launch.folder, launch.model, launch.effort) == (project, "m", "high")
    assert (launch.permission, hub.row(task)["ticket"]) == ("auto", "T-7")
    hub.ok("workspaces", "remove", workspace)
    assert hub.data("workspaces") == {"workspaces": []}


def test_an_empty_loop_is_refused(hub):
    (hub.home / "loops").mkdir()
    (hub.home / "loops/review.md").write_text("\n")
    assert "is empty" in hub.fails("spawn", "--loop", "review")
