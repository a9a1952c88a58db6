import json

import pytest

from zero_schedule import events


@pytest.fixture
def task(hub):
    return hub.spawn()


def test_a_schedule_confirms_its_time_on_the_callers_clock_and_fires_once(hub, task):
    made = hub.data("schedule", "Check", "--in", "1h 30m", task=task, env={"TZ": "Asia/Kolkata"})
    assert made["time"].endswith("+05:30")
    listed = hub.ok("schedule", "list", task=task, env={"TZ": "Asia/Tokyo"})
    assert all(part in listed for part in (made["id"], "JST (in 1h", "Check"))
    hub.advance(5000)
    assert hub.news(task) == []
    hub.advance(400)
    assert "> Scheduled: Check" in hub.agent.turn(task, 2).text
    hub.advance(86400)
    hub.poll()
    hub.ok("wait", task)
    assert len(hub.agent.turns(task)) == 2
    assert hub.ok("schedule", "list") == "Nothing is scheduled."


def test_a_time_of_day_is_the_callers(hub, task):
    said = hub.ok("schedule", "Go", "--at", "5pm", task=task, env={"TZ": "Asia/Tokyo"})
    assert " 17:00 JST (in " in said


def test_one_that_fell_due_while_the_hub_was_down_says_how_late_it_is(hub, task):
    hub.ok("remind", "30", "Stretch\nand more", "--session", task)
    hub.stop()
    hub.advance(8.5 * 3600)
    hub.start()
    text = hub.agent.turn(task, 2).text
    assert "> Scheduled: Stretch" in text
    assert "> and more" in text
    assert "This is 8h" in text


def test_a_sleep_that_starts_during_a_read_does_not_put_it_off(hub, task, monkeypatch):
    poll = events.poll

    def poll_then_sleep(schedule, now):
        monkeypatch.undo()
        hub.advance(8 * 3600)
        return poll(schedule, now)

    monkeypatch.setattr(events, "poll", poll_then_sleep)
    hub.ok("schedule", "Wake", "--in", "1h", task=task)
    assert "This is 7h" in hub.agent.turn(task, 2).text


def test_a_repeat_fires_once_for_a_long_sleep_and_goes_on_until_cancelled(hub, task):
    made = hub.data("schedule", "Poll", "--every", "1h", task=task)
    hub.advance(8.5 * 3600)
    text = hub.agent.turn(task, 2).text
    assert text.count("Scheduled: Poll") == 1
    assert "stands for 7 later times" in text
    [listed] = hub.data("schedule", "list")["schedules"]
    assert listed["due"] == pytest.approx(made["due"] + 8 * 3600, abs=0.01)
    hub.advance(1800)
    assert "Scheduled: Poll" in hub.agent.turn(task, 3).text
    assert "neither this task" in hub.fails("schedule", "cancel", made["id"], task=hub.spawn())
    hub.ok("schedule", "cancel", made["id"], task=task)
    hub.ok("wait", task)
    hub.advance(7200)
    assert hub.news(task) == []
    assert "no schedule" in hub.fails("schedule", "cancel", made["id"])


def test_a_busy_task_hears_of_one_repeat_and_the_breaker_never_counts_them(hub, task):
    hub.ok("schedule", "Tick", "--every", "4m", task=task)
    for turn in range(2, 14):
        hub.ok("wait", task)
        if turn == 13:
            hub.agent.hold()
        hub.advance(240)
        assert "Scheduled: Tick" in hub.agent.turn(task, turn).text
    for _ in range(3):
        hub.advance(240)
        hub.poll()
    hub.agent.release()
    assert hub.agent.turn(task, 14).text.count("Scheduled: Tick") == 1


def test_bad_input_is_refused(hub, task):
    for words, cause in [
        (["x"], "Say when"),
        ([" ", "--in", "1h"], "empty"),
        (["x" * 20_001, "--in", "1h"], "at most"),
        (["x", "--at", "5pm", "--in", "1h"], "do not go together"),
        (["x", "--cron", "@daily", "--every", "1h"], "do not go together"),
        (["x", "--every", "0s"], "less than a second"),
        (["x", "--at", "2020-01-01 09:00"], "in the past"),
    ]:
        assert cause in hub.fails("schedule", *words, task=task)
    assert "not a duration" in hub.fails("remind", "-5", "x", task=task)
    assert "no time zone" in hub.fails("schedule", "x", "--at", "5pm", task=task, env={"TZ": "No"})
    reply = hub.zero("schedule", "x", "--in", "1h", "--json")
    assert (reply.code, json.loads(reply.stdout)["error"]["code"]) == (2, "no_task")
    assert hub.data("schedule", "list") == {"schedules": []}
