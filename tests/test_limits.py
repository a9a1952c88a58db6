from zero_hub import limits


def test_a_runaway_script_or_agent_is_refused_and_the_person_is_not(hub, monkeypatch):
    for name in ("TASKS_IN_USE", "WAITING_MESSAGES", "OPEN_ASKS"):
        monkeypatch.setattr(limits, name, 2)
    task, other = hub.spawn(), hub.spawn()
    hub.ok("pause", task)
    for _ in range(2):
        hub.ok("notify", task, "news")
        hub.ok("ask", "Which?", "--async", task=task)
    assert "2 messages waiting" in hub.fails("notify", task, "news")
    assert "2 messages waiting" in hub.fails("send", task, "news", task=other)
    assert "2 open asks" in hub.fails("ask", "Which?", "--async", task=task)
    assert "2 tasks" in hub.fails("spawn", "x")
    hub.ok("send", task, "from the person")
    hub.ok("ask", "Mine?", "--async", task=other)
    hub.ok("archive", other)
    hub.ok("spawn", "x")
