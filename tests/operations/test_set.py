BOT = {"bot": {"type": "exec", "command": ["cat"]}}


def test_a_task_can_be_made_without_a_message_but_not_with_an_empty_one(hub):
    assert "empty" in hub.fails("spawn", "")
    assert "empty" in hub.fails("spawn", "--prompt-file", "-")
    task = hub.ok("spawn")
    assert (hub.data("show", task)["started"], hub.agent.started) == (False, 0)
    hub.ok("send", task, "Mend the fence\nand the gate")
    assert hub.row(task)["label"] == "Mend the fence"


def test_the_model_changes_from_the_next_turn_in_the_same_session(hub):
    hub.agent.hold()
    task = hub.ok("spawn", "Go", "--model", "small")
    hub.agent.turn(task, 1)
    assert "next turn" in hub.zero("set", task, "--model", "big", "--effort", "high").stderr
    hub.agent.release()
    hub.ok("send", task, "Again")
    launch = hub.agent.turn(task, 2).launch
    assert (launch.model, launch.effort, launch.session) == ("big", "high", f"session-{task}")
    assert hub.data("set", task, "--model", "")["model"] is None
    assert "Nothing to change" in hub.fails("set", task)


def test_the_provider_changes_only_before_the_first_message(hub):
    hub.configure(providers=BOT)
    task = hub.ok("spawn", "--model", "small")
    row = hub.data("set", task, "--provider", "bot")
    assert (row["provider"], row["model"], row["permission"]) == ("bot", None, "unrestricted")
    assert hub.data("set", task, "--provider", "recorder", "--model", "m")["permission"] == "auto"
    hub.ok("pause", task)
    hub.ok("send", task, "Go")
    assert "zero fork" in hub.fails("set", task, "--provider", "bot")
    for held in (["--permission", "plan"], ["--profile", "planner"]):
        assert "cannot enforce" in hub.fails("set", hub.ok("spawn", *held), "--provider", "bot")


MODES = [
    ("--permission default", "approval-required"),
    ("--permission plan", "plan"),
    ("--permission accept-edits", "accept-edits"),
    ("--runtime approval-required", "approval-required"),
    ("--runtime auto-accept-edits", "accept-edits"),
    ("--runtime auto-accept-edits-and-bash", "auto"),
    ("--runtime full-access", "unrestricted"),
    ("--permission plan --runtime approval-required", "plan"),
    ("--permission default --runtime full-access", "unrestricted"),
    ("--permission accept-edits --permissions accept-edits", "accept-edits"),
    ("--permission plan --runtime full-access", None),
    ("--permission accept-edits --runtime approval-required", None),
    ("--permissions auto --runtime full-access", None),
]


def test_modes_map_onto_the_ladder(hub):
    for flags, rung in MODES:
        task, typed = hub.ok("spawn"), flags.split()
        if rung is None:
            assert "conflict" in hub.fails("send", task, "Go", *typed), flags
            assert hub.data("show", task)["started"] is False
            continue
        assert hub.data("set", hub.ok("spawn"), *typed)["permission"] == rung, flags
        hub.ok("send", task, "Go", *typed)
        assert hub.agent.turn(task, 1).launch.permission == rung, flags


def test_a_task_gives_nobody_more_than_it_has(hub):
    lead, other = hub.spawn("Lead", "--permission", "accept-edits"), hub.spawn()
    worker = hub.ok("spawn", "--permission", "plan", task=lead)
    for target in (lead, worker):
        assert "more than it has" in hub.fails("set", target, "--runtime", "full-access", task=lead)
        assert "more than it has" in hub.fails("send", target, "x", "--permissions=auto", task=lead)
    assert "neither" in hub.fails("send", other, "x", "--permission", "plan", task=lead)
    assert (
        hub.data("set", worker, "--permission", "default", task=lead)["permission"]
        == "approval-required"
    )
