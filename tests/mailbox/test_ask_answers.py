"""The end of an ask reaches whoever asked, whole and once."""

import pytest

from zero_hub.testing import wait_for

BOT = {"ZERO_AGENT": "bot"}


def test_someone_elses_wait_does_not_take_an_outside_agents_answer(hub):
    ask = hub.ok("ask", "Which?", "--async", env=BOT)
    hub.ok("answer", ask, "The left one")
    assert hub.ok("wait", ask) == "The left one"
    assert "The left one" in hub.zero("list", env=BOT).stderr


def test_an_answer_that_a_named_call_waited_for_through_a_restart_comes_once(hub):
    call = hub.begin("ask", "Which?", "--agent", "bot")
    ask = hub.next_ask()["id"]
    hub.restart()
    hub.ok("answer", ask, "The left one")
    assert call.result(30).stdout == "The left one\n"
    assert hub.zero("list", env=BOT).stderr == ""


def test_a_task_hears_when_someone_else_withdraws_its_ask(hub):
    task = hub.spawn()
    own, other = (hub.ok("ask", text, "--async", task=task) for text in ("One?", "Two?"))
    hub.ok("withdraw", own, task=task)
    hub.ok("withdraw", other, "--reason", "Not now")
    wake = hub.agent.turn(task, 2).text
    assert f"Your ask {other} (Two?):\nWithdrawn. Not now" in wake
    assert own not in wake


def test_a_late_answer_brings_back_a_task_that_was_put_away(hub):
    task = hub.spawn()
    ask = hub.ok("ask", "Which?", "--async", task=task)
    hub.advance(3601)
    hub.agent.turn(task, 2)
    hub.ok("wait", task)
    hub.ok("archive", task)
    hub.ok("answer", ask, "The left one")
    assert "The left one" in hub.agent.turn(task, 3).text


def test_words_that_come_with_the_yes_to_a_command_are_passed_on(hub):
    task = hub.spawn()
    call = hub.begin("run", "echo hi", "--why", "x", task=task)
    hub.ok("answer", hub.next_ask()["id"], "--yes", "Only this once")
    assert (call.result(30).stdout, "Only this once" in call.result().stderr) == ("hi\n", True)
    wait_for(lambda: hub.row(task)["queued"] == 0)
    ask = hub.ok("run", "echo hi", "--why", "x", "--async", task=task)
    hub.ok("answer", ask, "--yes", "Then stop")
    assert "your person said: Then stop" in hub.agent.turn(task, 2).text


@pytest.mark.parametrize(("options", "heard"), [("AB", "B"), (["4 workers", "8 workers"], "2")])
def test_a_number_alone_picks_that_option_unless_it_could_be_the_answer(hub, options, heard):
    ask = hub.ok("ask", "Which?", *(f"--option={each}" for each in options), "--async")
    hub.ok("answer", ask, "2")
    assert hub.ok("wait", ask) == heard


def test_json_input_takes_the_names_in_the_help_and_no_nul(hub):
    ask = hub.ok("run", "--input-json", '{"command": "ls", "why": "x", "async": true}')
    assert hub.data("status", "--input-json", f'{{"id": "{ask}"}}')["code"] == "ls"
    assert "NUL" in hub.fails("spawn", "--input-json", '{"brief": "a\\u0000b"}')
