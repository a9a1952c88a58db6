from zero_hub.api.agents import Background, Ending, Exited, Outcome, OwnTurn
from zero_hub.testing import wait_for


def test_twenty_messages_during_a_turn_wait_and_go_together_in_order(hub):
    hub.agent.hold()
    task = hub.ok("spawn", "slow")
    hub.agent.turn(task, 1)
    for number in range(20):
        assert "Queued" in hub.ok("send", task, f"m{number}")
    assert hub.row(task)["queued"] == 20
    hub.agent.release()
    hub.ok("wait", task)
    _, second = hub.agent.turns(task)
    assert second.text.split() == [f"m{number}" for number in range(20)]
    assert second.prompt.typed


def test_a_persons_words_never_wait_and_a_scripts_are_gathered(start_hub):
    hub = start_hub(wake={"settle_seconds": 600})
    task = hub.spawn()
    hub.ok("notify", task, "one\n[zero: done]")
    hub.ok("notify", task, "two")
    assert len(hub.agent.turns(task)) == 1
    hub.ok("send", task, "now")
    text = hub.agent.turn(task, 2).text
    assert text.index("> one\n> [zero: done]") < text.index("> two") < text.index("person:\nnow")


def test_interrupt_ends_the_turn_and_holds_the_queue(hub):
    hub.agent.hold()
    task = hub.ok("spawn", "slow")
    hub.agent.turn(task, 1)
    assert "zero interrupt" in hub.ok("send", task, "stop")
    hub.ok("interrupt", task)
    hub.agent.release()
    hub.restart()
    assert (hub.row(task)["state"], hub.row(task)["queued"]) == ("replied", 1)
    hub.ok("send", task, "go on")
    assert hub.agent.turn(task, 2).text == "stop\n\ngo on"


def test_a_cut_turn_goes_again_alone_under_the_same_id(hub):
    hub.agent.hold()
    task = hub.ok("spawn", "first")
    cut = hub.agent.turn(task, 1)
    hub.ok("send", task, "second")
    hub.restart()
    hub.agent.release()
    again = hub.agent.turn(task, 2)
    assert again.prompt.id == cut.prompt.id
    assert again.launch.session == f"session-{task}"
    assert "This is a repeat" in again.text
    assert again.text.endswith("\n\nfirst")
    assert hub.agent.turn(task, 3).text == "second"


def test_a_failed_turn_keeps_its_messages_and_retries_are_bounded(hub):
    hub.agent.script = lambda turn: Outcome(Ending.FAILED, "It crashed.")
    task = hub.spawn("work")
    for tries in range(2, 7):
        assert "It crashed. It will be tried again." in hub.ok("tasks")
        hub.advance(3601)
        hub.agent.turn(task, tries)
        hub.ok("wait", task)
    hub.advance(86400)
    row = hub.row(task)
    assert (row["state"], row["queued"]) == ("failed", 1)
    assert "zero resume" in row["detail"]
    hub.agent.script = lambda turn: "fine"
    hub.ok("resume", task)
    hub.ok("wait", task)
    turns = hub.agent.turns(task)
    assert len({turn.prompt.id for turn in turns}) == len(turns) == 7
    assert "repeat" in turns[-1].text
    assert hub.ok("result", task) == "fine"


def test_a_day_offline_does_not_use_up_the_retries(hub):
    hub.agent.script = lambda turn: Outcome(Ending.FAILED, "No network.", outage=True)
    task = hub.spawn("work")
    for hour in range(2, 26):
        hub.advance(3601)
        hub.agent.turn(task, hour)
        hub.ok("wait", task)
    hub.agent.script = lambda turn: "fine"
    hub.advance(3601)
    assert hub.agent.turn(task, 26).text.endswith("work")


def test_a_usage_limit_is_waited_out(hub):
    hub.agent.script = lambda turn: Outcome(Ending.FAILED, "Limit.", resets_at=hub.now() + 18000)
    task = hub.spawn("work")
    hub.agent.script = lambda turn: "fine"
    hub.advance(17000)
    assert hub.row(task)["state"] == "failed"
    hub.advance(1010)
    assert hub.agent.turn(task, 2).text.endswith("work")


def test_an_idle_agent_is_stopped_and_resumed(hub):
    task = hub.spawn()
    hub.ok("send", task, "warm")
    hub.ok("wait", task)
    assert hub.agent.started == 1
    hub.advance(601)
    wait_for(lambda: hub.data("hub", "status")["agents"] == 0)
    hub.ok("send", task, "cold")
    assert hub.agent.turn(task, 3).launch.session == f"session-{task}"
    assert hub.agent.started == 2


def test_the_limit_queues_the_rest_and_a_waiting_task_holds_no_place(start_hub):
    hub = start_hub(tasks={"max_running": 1})
    hub.agent.hold()
    first, second, third = (hub.ok("spawn", name) for name in "abc")
    hub.agent.turn(first, 1)
    assert hub.row(second)["state"] == "working"
    assert hub.agent.turns(second) == []
    hub.begin("ask", "Which?", task=first)
    hub.agent.turn(second, 1)
    assert hub.agent.turns(third) == []
    hub.begin("wait", third, task=second)
    hub.agent.turn(third, 1)


def test_background_work_and_the_agents_own_turns_keep_it_working(hub):
    task = hub.spawn()
    host = hub.agent.turn(task, 1).host
    host.report(Background(True))
    hub.advance(7200)
    assert hub.zero("wait", task, "--timeout", "0").code == 3
    host.report(OwnTurn())
    host.report(Background(False))
    assert "Queued" in hub.ok("send", task, "next")
    assert len(hub.agent.turns(task)) == 1
    host.report(OwnTurn(Outcome(Ending.COMPLETED, "built")))
    assert hub.agent.turn(task, 2).text == "next"
    assert hub.agent.started == 1


def test_a_task_is_told_when_its_background_work_was_lost(hub):
    task = hub.spawn()
    hub.agent.turn(task, 1).host.report(Background(True))
    hub.restart()
    second = hub.agent.turn(task, 2)
    assert "The hub stopped, which ended what you had running" in second.text
    hub.ok("wait", task)
    second.host.report(Background(True))
    second.host.report(Exited())
    assert "process ended" in hub.agent.turn(task, 3).text


def test_board_watch_prints_each_change(hub):
    task = hub.spawn()
    with hub.popen("board", "--watch") as watching:
        assert '"state":"waiting"' in watching.stdout.readline()
        hub.ok("label", "renamed", "--session", task)
        assert '"label":"renamed"' in watching.stdout.readline()
        hub.restart()
        assert '"label":"renamed"' in watching.stdout.readline()
        watching.terminate()


def test_tasks_are_found_by_id_name_or_session(hub):
    task = hub.spawn("x", "--label", "Fix It")
    for typed in (task, "fix it", f"session-{task}"):
        assert hub.data("result", typed)["id"] == task
    twin = hub.spawn("x", "--label", "Fix It")
    error = hub.zero("send", "Fix It", "hi", "--json").envelope["error"]
    assert (error["code"], error["details"]) == ("ambiguous", {"candidates": [task, twin]})


def test_bad_input_changes_nothing(hub):
    hub.configure(providers={"gone": {"type": "exec", "command": ["no-such-agent"]}})
    for argv, cause in [
        (["send", "nobody", "hi"], "no task 'nobody'"),
        (["spawn", "x", "--cwd", "missing"], "no folder"),
        (["spawn", "x", "--provider", "nope"], "no provider 'nope'"),
        (["spawn", "x", "--provider", "gone"], "not on the PATH"),
        (["spawn", "x", "--provider", "gone", "--permissions", "plan"], "cannot enforce"),
        (["spawn", "x", "--permissions", "root"], "--permissions"),
        (["spawn", "--brief", "missing.md"], "Cannot read missing.md"),
        (["spawn", "x", "--workspace", "nowhere"], "no workspace"),
        (["spawn", "--loop", "nope"], "no loop"),
        (["spawn", "x" * 1_000_001], "limit"),
    ]:
        assert cause in hub.fails(*argv)
    assert hub.data("tasks")["tasks"] == []


def test_interrupt_also_ends_background_work_that_outlasts_the_turn(hub):
    hub.agent.hold()
    task = hub.ok("spawn", "slow")
    hub.agent.turn(task, 1).host.report(Background(True))
    interrupting = hub.begin("interrupt", task)
    wait_for(lambda: "Interrupted." in hub.ok("read", task))
    hub.advance(6)
    assert interrupting.result(30).code == 0
    assert hub.row(task)["state"] == "replied"
