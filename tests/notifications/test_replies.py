import pytest

from tests.support.phone import ME, labels
from zero_hub.api import InvalidInput
from zero_hub.api.agents import AskKind, Card, Part, Spent
from zero_hub.asks.inbox import Inbox
from zero_hub.asks.model import GO_AHEADS
from zero_hub.testing import wait_for


def open_card(hub, card, **fields):
    return hub.inside(lambda services: services[Inbox].open(card, agent="bot", **fields)).id


def state(hub, ask):
    return hub.data("status", ask)["state"]


def test_a_tap_runs_the_command_once_and_the_card_shows_it(hub, pager):
    running = hub.begin("run", "--why", "To try", "--agent", "bot", "echo ran >> log; echo done")
    card = pager.notice("echo ran >> log")
    assert card.card.kind is AskKind.RUN
    assert f"In {hub.folder}" in card.text
    assert card.to == ME
    assert pager.tap(card, "Run") == "Answered: Run."
    assert running.result(30).stdout == "done\n"
    for label in ("Run", "Reject"):
        assert pager.tap(card, label) == (
            "Nothing changed: that card is no longer open. Answered: Run."
        )
    ended = pager.ending(card)
    assert (ended.buttons, ended.outcome) == ((), "Answered: Run.")
    assert ended.receipt == f"receipt {card.key}"
    assert (hub.folder / "log").read_text() == "ran\n"


@pytest.mark.parametrize("kind", GO_AHEADS)
def test_every_go_ahead_comes_whole_with_a_yes_and_a_no(hub, pager, kind):
    open_card(hub, Card(kind, "Go?", "A title", "Because.", "one\ntwo"), about=("/a", "b"))
    card = pager.notice("Go?")
    assert card.text.startswith("A title\nGo?\nBecause.\n\n│ one\n│ two")
    assert len(card.buttons) == 2


def test_a_budget_is_raised_by_a_typed_amount_and_a_wrong_one_leaves_it_open(hub, pager):
    hub.agent.hold()
    task = hub.ok("spawn", "Work", "--budget", "2")
    host = hub.agent.turn(task, 1).host
    host.report(Spent(2.5))
    card = pager.notice("A budget is used up")
    hub.agent.release()
    assert labels(card) == ["Raise it", "Leave it paused"]
    assert "$2.50 is spent already" in pager.type("1", on=card)
    assert pager.type("9", on=card) == "Answered: Raise it. 9"
    assert "A budget ran out" in hub.agent.turn(task, 2).text


def test_only_the_paired_person_and_the_card_s_own_value_answer(hub, pager):
    ask = hub.ok("ask", "Which?", "--option", "Red", "--option", "Blue", "--async")
    card = pager.notice("Which?")
    assert labels(card) == ["Red", "Blue", "Decline"]
    assert pager.tap(card, "Red", sender="stranger") == ""
    assert pager.type("Red", on=card, sender="stranger") == ""
    assert pager.type("/board", sender="stranger") == ""
    value = card.buttons[0].value
    assert len(value) <= 64
    for wrong in (value.replace("-1-", "-2-"), value[:-1], "", "é-", f"{card.key}-1"):
        assert "no longer good" in pager.call(lambda phone, wrong=wrong: phone.tapped(ME, wrong))
    assert state(hub, ask) == "open"
    hub.restart()
    assert pager.tap(card, "Blue") == "Answered: Blue"
    assert hub.data("status", ask)["answer"]["option"] == 2
    stored = b"".join(file.read_bytes() for file in hub.home.rglob("*.db*"))
    assert card.key.encode() in stored
    assert value.encode() not in stored


def test_a_tap_on_a_withdrawn_or_expired_card_changes_nothing(hub, pager):
    first = hub.ok("ask", "First?", "--option", "A", "--option", "B", "--async")
    second = hub.ok("ask", "Second?", "--option", "A", "--option", "B", "--async")
    withdrawn, expired = pager.notice("First?"), pager.notice("Second?")
    hub.ok("withdraw", first)
    hub.advance(3601)
    assert "Withdrawn" in pager.tap(withdrawn, "A")
    assert pager.tap(expired, "A").endswith("no longer open. Expired with no answer.")
    assert (state(hub, first), state(hub, second)) == ("withdrawn", "expired")
    assert pager.type("B after all", on=expired) == "Answered: B after all"


def test_what_does_not_fit_whole_takes_no_yes(hub, pager):
    ask = open_card(hub, Card(AskKind.PERMISSION, "Edit?", code="+ é\n" * 900, always="edits"))
    card = pager.notice("Edit?")
    assert labels(card) == ["Deny"]
    assert len(card.text.encode()) <= pager.text_limit
    assert f"`zero status {ask}`" in card.text
    assert pager.type("yes", on=card).startswith("Nothing changed. This is not all of it.")
    assert state(hub, ask) == "open"
    assert pager.type("Split it up", on=card) == "Answered: Deny. Split it up"


def test_secrets_are_blanked(hub, pager):
    secret = "hunter2-hunter2"
    open_card(hub, Card(AskKind.CHOICE, f"Use {secret}?", code=secret, options=(secret, "No")))
    assert secret not in repr(pager.notice("Use [token]?"))


def test_several_questions_take_a_line_each(hub, pager):
    parts = (Part("Colours?", ("Red", "Green", "Blue"), multiple=True), Part("Name?"))
    ask = open_card(hub, Card(AskKind.QUESTIONS, "2 questions", parts=parts))
    pager.type("1, 3\nAda", on=pager.notice("2. Name?"))
    assert hub.data("status", ask)["answer"]["parts"] == [["Red", "Blue"], ["Ada"]]


def test_a_reply_to_news_goes_to_its_task_once(hub, pager):
    hub.agent.script = lambda turn: hub.ok("note", "up", "--needs", "Merge it", task=turn.task)
    task = hub.spawn("Ship")
    news = pager.notice("Ship is over to you")
    assert pager.type("Rebase first", on=news, key="m1") == "Sent to Ship."
    assert "Rebase first" in hub.agent.turn(task, 2).text
    hub.ok("wait", task)
    hub.restart()
    assert pager.type("Rebase first", on=news, key="m1") == ""
    hub.ok("wait", task)
    assert len(hub.agent.turns(task)) == 2
    assert pager.call(lambda phone: phone.open_receipts()) == [f"receipt {news.key}"]


def test_a_bare_yes_reaches_nothing_but_its_own_open_card(hub, pager):
    task = hub.spawn("Ship")
    ask = open_card(hub, Card(AskKind.APPROVAL, "Deploy?"), task=task)
    card = pager.notice("Deploy?")
    assert pager.type("yes").startswith("Reply to a card")
    hub.ok("answer", ask, "--no")
    assert pager.type("Yes!", on=card).startswith("Nothing changed")
    assert pager.type("Try staging", on=card) == "Sent to Ship."
    assert "Try staging" in hub.agent.turn(task, 2).text


def test_the_board_and_the_summary(hub, pager):
    assert pager.type("/board") == "There are no tasks."
    hub.agent.script = lambda turn: hub.ok("note", "up", "--needs", "Merge it", task=turn.task)
    hub.spawn("Ship")
    assert pager.type("Board") == "Needs you\n• Ship: Merge it"
    assert pager.type("/summary") == (
        "In the last 8 hours: 0 merged, $0.00 spent.\n\nNeeds you\n• Ship: Merge it"
    )


def test_a_plugin_answers_and_writes_by_id(hub, pager):
    task, ask = hub.spawn(), hub.ok("ask", "Name?", "--async")
    pager.call(lambda phone: phone.answer(ask, "Ada"))
    assert hub.data("status", ask)["answer"]["text"] == "Ada"
    with pytest.raises(InvalidInput, match="no longer open"):
        pager.call(lambda phone: phone.answer(ask, "Bo"))
    pager.call(lambda phone: phone.write(task, "Hello"))
    assert wait_for(lambda: "Hello" in hub.agent.turn(task, 2).text)
