"""What Telegram and Slack must both do, each against its stand-in."""

import re
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from tests.support import slack_bot, telegram
from tests.support.chats import TOKENS, ask, new_code, pair, sent_card, state
from tests.support.slack import Refusal
from zero_hub.api.agents import AskKind, Card, Part, Spent
from zero_hub.asks.inbox import Inbox
from zero_hub.testing import check_notifier, wait_for

SERVICES = {"telegram": telegram.Telegram, "slack": slack_bot.SlackWithBot}
OUTAGES = {
    "telegram": telegram.BotRefusal(502, "Bad Gateway"),
    "slack": Refusal("fatal_error", 503),
}


@pytest.fixture(params=SERVICES)
def name(request):
    return request.param


@pytest.fixture
def stranger(name):
    return telegram.MALLORY if name == "telegram" else slack_bot.MALLORY


@pytest.fixture
def chat(name):
    with closing(SERVICES[name]()) as server:
        yield server


@pytest.fixture
def unpaired(chat, start_hub):
    hub = start_hub(env=TOKENS, **{each: {"api_url": chat.url} for each in SERVICES})
    chat.now = hub.now
    return hub


@pytest.fixture
def hub(unpaired, chat):
    pair(unpaired, chat)
    return unpaired


def heard(hub, task, words):
    return [turn for turn in hub.agent.turns(task) if words in turn.text]


def caught_up(chat):
    """What is typed is taken in order, so an answer to this shows that the rest has been."""
    before = len(chat.sent)
    chat.type("hello")
    wait_for(lambda: any("Reply to a card" in each["shown"] for each in chat.sent[before:]))


def test_it_keeps_the_contract(hub, name, chat):
    @contextmanager
    def outage():
        def fail(method, params):
            if method in ("sendMessage", "chat.postMessage"):
                raise OUTAGES[name]

        chat.before_call = fail
        yield
        chat.before_call = lambda method, params: None

    def tap(label):
        if name == "slack":  # it drops a tap that comes before the hub has reconnected
            wait_for(lambda: chat.sockets[1:])
        card = chat.find(label)
        chat.tap(card, chat.buttons(card)[label])

    check_notifier(hub, name, lambda: str(chat.sent), outage, tap)


def test_an_unused_channel_calls_nobody(unpaired, chat):
    unpaired.ok("ask", "Which?", "--async")
    assert "phone" not in unpaired.zero("doctor").stdout
    assert chat.calls == []


def test_an_unused_channel_loads_only_its_declarations():
    script = "import sys, zero_slack, zero_telegram; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True, env={}).split()
    on_first_use = {"httpx", "slack_sdk", "websockets", "zero_telegram.bot_api"}
    assert not on_first_use & set(loaded)


def test_the_set_up_says_who_can_read_and_ends_with_a_test_card(unpaired, name, chat):
    guide = unpaired.data("phone", name)
    assert f"{name.title()} can read the cards" in guide["readers"]
    assert guide["code"] in guide["steps"]
    if name == "slack":  # or `pair` could take this socket for the one that replaces it
        wait_for(lambda: chat.connections == 1)
    pair(unpaired, chat)
    card = chat.find("Test card")
    chat.tap(card, chat.buttons(card)["It works"])
    wait_for(lambda: "Your tap reached the hub" in card["shown"] and not chat.buttons(card))
    assert "The bot is @" in unpaired.zero("doctor").stdout


def test_a_code_works_once_and_not_for_long(unpaired, chat, stranger):
    late = new_code(unpaired, chat)
    unpaired.advance(601)
    chat.type(late, stranger)
    code = new_code(unpaired, chat)
    chat.type(late, stranger)
    chat.type(code)
    chat.type(code, stranger)
    wait_for(lambda: chat.find("Test card"))
    caught_up(chat)
    assert len({str(each.get("chat") or each["channel"]) for each in chat.sent}) == 1


def test_a_tap_answers_once_and_the_card_shows_the_outcome(hub, chat):
    ask_id, card = ask(hub, chat, "Which colour?", "Red", "Blue")
    buttons = chat.buttons(card)
    assert list(buttons) == ["Red", "Blue", "Decline"]
    chat.tap(card, buttons["Blue"])
    wait_for(lambda: card["shown"].endswith("Answered: Blue") and not chat.buttons(card))
    chat.tap(card, buttons["Red"])
    wait_for(lambda: len(chat.toasts) == 2)
    assert chat.toasts[0] == "Answered: Blue"
    assert chat.toasts[1].startswith("Nothing changed")
    assert hub.ok("wait", ask_id) == "Blue"


def test_a_stranger_or_a_wrong_value_changes_nothing(hub, chat, stranger):
    ask_id, card = ask(hub, chat, "Which colour?", "Red", "Blue")
    value, sent = chat.buttons(card)["Red"], len(chat.sent)
    chat.tap(card, value, stranger)
    chat.type("Red", stranger)
    chat.type("/board", stranger)
    chat.type("", stranger)
    chat.tap(card, value.replace("-1-", "-2-"))
    wait_for(lambda: chat.toasts)
    assert chat.toasts == ["Nothing changed: that button is no longer good."]
    assert (state(hub, ask_id), len(chat.sent)) == ("open", sent)


def test_a_card_that_ends_elsewhere_loses_its_buttons(hub, chat):
    ask_id, card = ask(hub, chat, "Which colour?", "Red", "Blue")
    value = chat.buttons(card)["Red"]
    hub.ok("withdraw", ask_id)
    wait_for(lambda: "Withdrawn" in card["shown"] and not chat.buttons(card))
    chat.tap(card, value)
    assert "no longer open. Withdrawn" in wait_for(lambda: chat.toasts)[0]


def test_a_reply_answers_a_card_and_then_writes_to_its_task(hub, chat):
    task = hub.spawn()
    ask_id, card = ask(hub, chat, "Which port?", task=task)
    chat.type("8080, naïvely 🙂", reply_to=card)
    wait_for(lambda: "Answered: 8080, naïvely 🙂" in card["shown"])
    chat.type("Also add a test", reply_to=card)
    wait_for(lambda: heard(hub, task, "Also add a test") and chat.find("Sent to"))
    assert state(hub, ask_id) == "answered"


def test_news_of_a_task_comes_and_a_reply_to_it_writes_to_the_task(hub, chat):
    task = hub.spawn()
    done = ["done", "The shed is painted"]
    token = re.search(r"--confirm (\w+)", hub.fails(*done, task=task))[1]
    hub.ok(*done, "--confirm", token, task=task)
    news = sent_card(hub, chat, "The shed is painted")
    assert not chat.buttons(news)
    chat.type("Now the fence", reply_to=news)
    wait_for(lambda: heard(hub, task, "Now the fence"))


def test_board_and_summary(hub, chat):
    hub.spawn("Wait", "--label", "paint-the-shed")
    for word in ("/board", "summary"):
        before = len(chat.sent)
        chat.type(word)
        answer = wait_for(lambda before=before: chat.sent[before:])[0]["shown"]
        assert "Reply to a card" not in answer
    assert chat.find("paint-the-shed")


@pytest.mark.parametrize("fits", [True, False])
def test_a_command_has_a_yes_only_if_it_is_shown_whole(hub, chat, fits):
    line = "touch ran # " + "é" * (100 if fits else 1900)
    ask_id = hub.ok("run", line, "--why", "To see", "--async")
    card = sent_card(hub, chat, "touch ran")
    assert (line in card["shown"], len(chat.buttons(card))) == (fits, 1 + fits)
    if fits:
        chat.tap(card, next(iter(chat.buttons(card).values())))
        wait_for((hub.folder / "ran").exists)
    else:
        chat.type("yes", reply_to=card)
        caught_up(chat)
        assert not (hub.folder / "ran").exists()
        assert state(hub, ask_id) != "answered"


def test_every_kind_of_card_fits_the_service(hub, chat):
    task, inbox = hub.spawn(), hub.inside(lambda services: services[Inbox])
    for kind in sorted(set(AskKind) - {AskKind.BUDGET}):  # the hub withdraws a made-up one
        card = Card(
            kind,
            f"A card of kind {kind}?",
            options=tuple(f"{n} {'🙂' * 70}" for n in range(4)) if kind is AskKind.CHOICE else (),
            code="🙂" * 5000 if kind is AskKind.PLAN else "",
            parts=(Part("First?", ("a", "b")),) if kind is AskKind.QUESTIONS else (),
        )
        hub.inside(lambda _, card=card: inbox.open(card, task=task, about=(str(hub.folder),)))
        shown = wait_for(lambda card=card: chat.find(card.question))
        assert chat.buttons(shown)
        hub.advance(3601)
        wait_for(lambda shown=shown: "Expired" in shown["shown"] and not chat.buttons(shown))


def test_a_budget_is_raised_by_a_reply(hub, chat):
    task = hub.spawn("Work", "--budget", "1")
    hub.agent.turn(task, 1).host.report(Spent(1.5, 100))
    wait_for(lambda: hub.row(task)["cost"])
    hub.ok("send", task, "More")
    chat.type("$7.50", reply_to=sent_card(hub, chat, "$1.50"))
    assert "More" in hub.agent.turn(task, 2).text
    assert hub.row(task)["budget"] == 7.5


def test_what_was_typed_while_the_hub_was_down_counts_once(hub, chat):
    task = hub.spawn()
    ask_id, card = ask(hub, chat, "Which port?", task=task)
    hub.stop()
    chat.type("8080", reply_to=card)
    chat.type("Also add a test", reply_to=card)
    hub.start()
    wait_for(lambda: heard(hub, task, "Also add a test") and chat.find("Sent to"))
    assert hub.ok("wait", ask_id) == "8080"
    hub.restart()
    caught_up(chat)
    assert sum("Sent to" in each["shown"] for each in chat.sent) == 1
    assert sum("Which port?" in each["shown"] for each in chat.sent) == 1


def test_off_revokes_the_pairing_and_its_buttons(hub, chat):
    ask_id, card = ask(hub, chat, "Which colour?", "Red", "Blue")
    value, sent = chat.buttons(card)["Red"], len(chat.sent)
    hub.ok("phone", "off")
    chat.type("Red", reply_to=card)
    chat.type(new_code(hub, chat))
    wait_for(lambda: any("Paired" in each["shown"] for each in chat.sent[sent:]))
    chat.tap(card, value)
    assert wait_for(lambda: chat.toasts)[0].startswith("Nothing changed")
    assert state(hub, ask_id) == "open"


def test_the_tokens_reach_no_card_agent_log_or_error(hub, chat, name, caplog):
    caplog.set_level("INFO", "zero_hub")
    task = hub.spawn()
    hub.ok("ask", "Leak?", "--body", " ".join(TOKENS.values()), "--async", task=task)
    card = wait_for(lambda: chat.find("Leak?"))
    chat.close()
    said = hub.fails("phone", "test") + hub.zero("doctor").stdout + hub.ok("phone")
    assert "Cannot reach" in said
    logs = "".join(path.read_text() for path in Path(hub.home).rglob("*.log"))
    seen = f"{card} {said} {logs} {caplog.text} {hub.agent.turns(task)[0].launch.program.env}"
    assert not [token for token in TOKENS.values() if token in seen]
