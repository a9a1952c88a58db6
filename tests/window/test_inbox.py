import asyncio
import time

import pytest
from textual.events import Key

from zero_hub.api import Event
from zero_hub.api.agents import AskKind, AskState, Card, Part, Spent, permission_card, plan_card
from zero_hub.asks.inbox import Inbox
from zero_hub.window import input_guard
from zero_hub.window.input_guard import PAUSE_SECONDS, InputGuard
from zero_hub.window.pages.answer_choices import choices


def ask(hub, *argv, **how):
    return hub.ok(*argv, "--async", **how)


def answered(hub, person, key):
    return person.until(lambda: hub.data("status", key)["answer"])


def test_one_key_answers_each_kind_of_card(hub, sit):
    task = hub.spawn("Tidy up")
    choice = ask(hub, "ask", "Which?", "--option", "Left", "--option", "Right", "--ticket", "ENG-1")
    approval = ask(hub, "approve", "Ship it?", "--body", "All is green.", "--ttl", "150")
    code = "echo  '[b]two  spaces[/]'"
    run = ask(hub, "run", code, "--why", "To see", "--allow", "echo", task=task)
    person = sit(size=(80, 24))
    person.see("[1] Left  recommended", "[2] Right", "ENG-1", "m left", "Inbox 3")
    person.answer("2")
    assert answered(hub, person, choice)["text"] == "Right"
    person.see("All is green.", "2h left", "[y] Yes", "[n] No", "[o] Suggest something else…")
    person.answer("n")
    assert answered(hub, person, approval)["state"] == "declined"
    person.see("Allow this command?", f"│ {code}", "[y] Run", "[a] Run, and allow")
    person.see("Sent “No”")
    person.do(lambda: person.window.say(""))
    person.see("y run  n reject")
    person.answer("c", "a")
    assert person.window.clipboard == code
    assert answered(hub, person, run)["always"]
    person.see("No open asks.")


def test_own_words_and_the_message_box(hub, sit):
    bot = {"ZERO_AGENT": "deploy-bot"}
    choice = ask(hub, "ask", "Where?", "--option", "Here", "--option", "Elsewhere…", env=bot)
    approval = ask(hub, "approve", "Delete it?", env=bot)
    person = sit()
    person.see("◆ deploy-bot", "(outside Zero)")
    person.press("m", *"--no rush", "enter", "escape")
    heard = []
    person.until(lambda: heard.append(hub.zero("list", env=bot).stderr) or "--no rush" in heard[-1])
    person.answer("2")
    person.press(*"on staging", "enter")
    assert answered(hub, person, choice)["text"] == "Elsewhere: on staging"
    person.see("[o] Suggest something else…")
    person.answer("o")
    person.press(*"yes", "enter")  # words in this box are never a go-ahead
    given = answered(hub, person, approval)
    assert (given["state"], given["text"]) == ("declined", "yes")
    person.lose_sight_of("◆ deploy-bot")


def test_a_card_that_arrives_under_the_fingers_is_not_answered(hub, sit):
    person = sit()
    first = ask(hub, "approve", "Drop the database?")
    person.see("[y] Yes")
    arrived = person.window.inbox.answer_guard.keys.armed_at - PAUSE_SECONDS
    for repeat in range(20):  # a key that is held, for far longer than the pause
        person.press("y", at=arrived + repeat * 0.1)
    person.see("Not answered")
    later = person.window.inbox.answer_guard.keys.armed_at + 5
    person.press(*"why not go", "enter", "enter", at=later)  # words that were meant for a box
    alt_y = Key("alt+y", "y")
    alt_y.time = later + 5
    person.do(lambda: person.window.post_message(alt_y))
    person.press("c")
    assert person.window.inbox.ask.id == first
    assert not person.window.inbox.message_box.composer.has_focus
    assert hub.data("status", first)["state"] == "open"


@pytest.mark.parametrize("words", ["and then quit", "yes, that", "no more"])
def test_the_first_letter_of_a_sentence_answers_nothing(hub, sit, words):
    run = ask(hub, "run", "cat x", "--why", "To see", "--allow", "cat", task=hub.spawn())
    person = sit()
    person.see("[a] Run, and allow")
    person.press(*words, at=person.window.inbox.answer_guard.keys.armed_at)
    person.see("that looked like typing")
    assert (person.window.focused.id, person.window.return_code) == ("asks", None)
    person.answer("n", "down")  # a key that types nothing sends the answer at once
    assert answered(hub, person, run)["state"] == "declined"


def test_an_answer_given_just_before_quitting_arrives(hub, sit):
    approval = ask(hub, "approve", "Go?")
    person = sit()
    person.see("[y] Yes")
    person.press("y", "ctrl+q", at=person.window.inbox.answer_guard.keys.armed_at)
    person.until(lambda: person.window.return_code == 0)
    assert hub.data("status", approval)["state"] == "answered"


def test_a_click_on_a_card_that_has_just_moved_answers_nothing(hub, sit, monkeypatch):
    first = ask(hub, "approve", "Drop the database?")
    person = sit()
    person.see("[n] No")
    person.until(lambda: person.window.inbox.answer_guard.armed)
    monkeypatch.setattr(input_guard, "PAUSE_SECONDS", 600)
    ask(hub, "approve", "Newest?")  # its row pushes Yes to where No was
    person.see("Newest?")
    person.click("[y] Yes")
    person.see("the card has just moved")
    assert hub.data("status", first)["state"] == "open"


def test_words_for_a_dialog_that_closes_by_itself_answer_nothing(hub, sit):
    ask(hub, "approve", "Go?")
    person = sit()
    person.see("[y] Yes")
    person.until(lambda: person.window.inbox.answer_guard.armed)
    hub.stop()
    opened = time.monotonic()
    person.press("ctrl+n")
    person.see("The hub is not running")
    person.press("y", at=opened)
    person.see("Not answered")


def test_words_for_an_ask_that_goes_become_the_tasks_draft(hub, sit):
    task = hub.spawn("Tidy up")
    question = ask(hub, "ask", "Which?", task=task)
    person = sit(size=(80, 24))
    assert "─ Message" not in person.see("[o] Answer…")
    person.answer("o")
    person.press(*"a long answer")
    hub.ok("withdraw", question)
    person.see("has left the inbox", "─ Message Tidy up", "a long answer")
    person.open_task(task)
    person.press("!")
    assert person.typed == "a long answer!"
    person.press("enter")
    ask(hub, "ask", "And now?", task=task)
    person.until(lambda: len(person.window.board.asks) == 1)
    person.press("f2", "m")
    assert person.typed == ""


def test_the_breakers_card_lets_a_loop_go_on(hub, sit):
    one, other = hub.spawn("Ping"), hub.spawn("Pong")
    while not hub.data("list")["asks"]:
        hub.ok("send", other, "Thanks!", task=one)
        hub.zero("wait", other)
        one, other = other, one
    turns = len(hub.agent.turns(one))
    person = sit(size=(80, 24))
    screen = person.see("About P", "A possible loop was stopped", "[y] Go on", "[n] Leave it")
    assert "[o]" not in screen
    person.answer("y")
    person.until(lambda: len(hub.agent.turns(one)) > turns)


def test_a_double_press_answers_one_card(hub, sit):
    first, second = ask(hub, "approve", "First?"), ask(hub, "approve", "Second?")
    person = sit()
    person.see("[y] Yes")
    person.until(lambda: time.monotonic() > person.window.inbox.answer_guard.keys.armed_at)
    person.press("y", "y", at=time.monotonic())
    assert answered(hub, person, first)["state"] == "answered"
    assert hub.data("status", second)["state"] == "open"


def test_no_card_takes_the_place_of_one_that_went(hub, sit):
    first, second = ask(hub, "approve", "Harmless?"), ask(hub, "approve", "Dangerous?")
    person = sit()
    person.see("[y] Yes")
    third = ask(hub, "approve", "Newest?")
    person.see("Newest?")
    assert person.window.inbox.ask.id == first
    hub.ok("withdraw", first)
    person.see("has left the inbox")
    person.answer("y", "enter", "enter")
    assert [each["id"] for each in hub.data("list")["asks"]] == [second, third]
    person.press("down")
    person.until(lambda: time.monotonic() > person.window.inbox.answer_guard.keys.armed_at)
    person.until(lambda: time.monotonic() > person.window.inbox.answer_guard.clicks.armed_at)
    person.click("[n] No")
    assert answered(hub, person, second)["state"] == "declined"


def test_a_missed_question_stays_and_can_be_answered_late(hub, sit):
    task = hub.spawn()
    ask(hub, "ask", "Still there?", task=task)
    person = sit()
    hub.advance(4000)
    person.see("missed", "goes to the agent as a message")
    person.answer("o")
    person.press(*"I am", "enter")
    person.until(
        lambda: len(hub.agent.turns(task)) > 1 and "I am" in hub.agent.turns(task)[-1].text
    )


def test_several_questions_and_many_options(hub, sit):
    parts = (Part("Toppings?", ("Ham", "Egg", "Leek"), True), Part("Size?", tuple("abcdefghijkl")))
    parts += (Part("Name?"),)
    got = []

    def script(turn):
        got.append(asyncio.run(turn.host.ask(Card(AskKind.QUESTIONS, "Lunch", parts=parts))))
        return "ok"

    hub.agent.script = script
    hub.ok("spawn", "Order")
    person = sit()
    person.see("1 of 3  Toppings?")
    person.answer("1", "2", "3", "2", "y")
    person.see("2 of 3  Size?")
    person.answer("enter", *["down"] * 10, "enter")
    person.see("3 of 3  Name?")
    person.answer("o")
    person.press(*"Kim", "enter")
    person.until(lambda: got)
    assert (got[0].state, got[0].parts) == (AskState.ANSWERED, (("Ham", "Leek"), ("k",), ("Kim",)))


def test_permissions_plans_and_done(hub, sit):
    cards = [
        permission_card("Edit this file?", "a.py\n\tx = 1", always="Edit in this folder"),
        plan_card("## Steps\n\n1. **Read** it", "It may then edit."),
    ]
    got = []
    hub.agent.script = lambda t: got.extend(asyncio.run(t.host.ask(c)) for c in cards) or "ok"
    task = hub.ok("spawn", "Work")
    person = sit()
    person.open_task(task)
    person.see("─ Permission ─", "shift+tab answer")
    person.press("f2")
    person.see("│ →   x = 1", "[a] Always allow Edit in this folder", "[n] Deny")
    person.answer("n")
    person.see("│ Steps", "1 Read it", "It may then edit.")
    person.answer("y")
    person.until(lambda: len(got) == 2)
    assert [each.state for each in got] == [AskState.DECLINED, AskState.ANSWERED]
    hub.ok("wait", task)
    hub.begin("done", "All merged", "--ask", task=task)
    person.see("Done?", "All merged")
    hub.agent.script = lambda turn: "ok"
    person.answer("y")
    person.see("Done 1", "All merged")


def test_held_text_is_shown_as_it_is_and_what_comes_later_has_the_next_card(hub, shop, sit):
    task = hub.spawn("Watch", "--follow", "shop:1")
    shop.events.append(Event("1", "A post", "[@click=app.quit]**hi**[/]", "eve", trusted=False))
    hub.poll()
    person = sit()
    person.see("[@click=app.quit]**hi**[/]", "[y] Release", "[n] Discard")
    before = person.window.inbox.answer_guard.keys.armed_at
    shop.events.append(Event("2", "Another", "and now the trap", "eve", trusted=False))
    hub.poll()
    assert "and now the trap" not in person.see("1 more did not fit or came since")
    assert person.window.inbox.answer_guard.keys.armed_at > before
    person.answer("y")
    person.until(lambda: len(hub.agent.turns(task)) == 2)
    assert "and now the trap" not in hub.agent.turn(task, 2).text
    person.see("and now the trap")


def test_a_held_card_can_trust_its_author(hub, shop, sit):
    task = hub.spawn("Watch", "--follow", "shop:1")
    shop.events.append(Event("1", "A post", "hello", "eve", trusted=False))
    hub.poll()
    person = sit()
    person.see("[a] Release, and allow all text from eve in the shop")
    person.answer("a")
    assert "hello" in hub.agent.turn(task, 2).text
    assert "eve" in hub.ok("trusted")


def test_the_guard_waits_for_a_quiet_keyboard():
    guard = InputGuard()
    guard.disturb(10)
    assert [guard.allows(at) for at in (10.1, 10.5, 11.0, 11.7)] == [False, False, False, True]


@pytest.mark.parametrize(("kind", "ways"), [("merge", 3), ("trust", 2), ("failure", 2)])
def test_a_card_of_the_hubs_has_its_name_and_only_the_answers_that_it_takes(hub, sit, kind, ways):
    task, card = hub.spawn("Tidy up"), Card(AskKind(kind), "Well?")
    about = ("topic", "commit")
    hub.inside(lambda parts: parts[Inbox].open(card, lasting=True, task=task, about=about))
    person = sit()
    person.see(f"─ {kind.capitalize()} ─", "About Tidy up", "[y] ")
    assert len(choices(person.window.inbox.ask, None)) == ways


def test_a_budget_is_raised_to_an_amount_that_is_typed(hub, sit):
    hub.agent.script = lambda turn: turn.host.report(Spent(1.5)) or "[zero: working]"
    task = hub.ok("spawn", "Tidy up", "--budget=1")
    person = sit()
    person.see("[o] Raise it to another amount…")
    hub.agent.script = lambda turn: "Finished."
    person.answer("o")
    person.press("7", "enter")
    person.until(lambda: hub.row(task)["budget"] == 7)
