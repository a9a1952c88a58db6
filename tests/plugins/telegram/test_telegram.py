from contextlib import closing
from itertools import count

import pytest

from tests.support.chats import ask, pair, sent_card, state
from tests.support.telegram import ALICE, TOKEN, BotRefusal, Telegram
from zero_hub.testing import wait_for


@pytest.fixture
def telegram():
    with closing(Telegram()) as server:
        yield server


@pytest.fixture
def unpaired(telegram, start_hub):
    hub = start_hub(telegram={"api_url": telegram.url})
    telegram.now = hub.now
    return hub


@pytest.fixture
def hub(unpaired, telegram):
    assert "@night_bot" in unpaired.ok("auth", "telegram", stdin=TOKEN)
    pair(unpaired, telegram)
    return unpaired


def refuse(telegram, refused, refusal, times=1):
    left = [refusal] * times

    def before_call(method, params):
        if method == refused and left:
            raise left.pop()

    telegram.before_call = before_call


def test_the_link_pairs_through_start(unpaired, telegram):
    assert "BotFather" in unpaired.zero("--json", "phone", "telegram").stdout
    unpaired.ok("auth", "telegram", stdin=TOKEN)
    guide = unpaired.data("phone", "telegram")
    assert guide["link"] == f"https://t.me/night_bot?start={guide['code']}"
    assert guide["link"] in guide["steps"]
    assert telegram.commands == ["board", "summary"]
    telegram.type(f"/start {guide['code']}")
    assert wait_for(lambda: telegram.find("Test card"))["chat"]["id"] == ALICE


@pytest.mark.parametrize(
    ("token", "why"), [("1:wrong", "refused the bot's token"), ("a/b?c", "digits, a colon")]
)
def test_a_bad_token_is_not_stored_or_shown(unpaired, token, why):
    said = unpaired.fails("auth", "telegram", stdin=token)
    assert why in said
    assert token not in said


def test_an_agents_text_stays_text(hub, telegram):
    words = "🙂 <b>*Hi*</b> @durov /start https://example.com #tag"
    _, card = ask(hub, telegram, words, task=hub.spawn("Wait", "--label", "see @durov"))
    assert card["links"] == []
    assert card["link_preview_options"] == {"is_disabled": True}
    assert [each["type"] for each in card["entities"]] == ["code", "pre"]


def test_only_words_typed_in_the_private_chat_count(hub, telegram):
    ask_id, card = ask(hub, telegram, "Which port?")
    telegram.type("1", reply_to=card, chat={"id": -5, "type": "group"})
    telegram.type("2", reply_to=card, forward_origin={"type": "hidden_user"})
    telegram.type("", reply_to=card, voice={"duration": 3})
    wait_for(lambda: sum("not passed on" in each["text"] for each in telegram.sent) == 2)
    assert state(hub, ask_id) == "open"


@pytest.mark.parametrize(("away", "ends"), [(100, "answered"), (200, "open")])
def test_a_tap_while_the_hub_is_down_counts_if_telegram_kept_it(hub, telegram, away, ends):
    ask_id, card = ask(hub, telegram, "Which colour?", "Red", "Blue")
    hub.stop()
    telegram.interrupt_poll()
    telegram.tap(card, telegram.buttons(card)["Red"])
    telegram.now = lambda: hub.now() + away
    hub.start()
    wait_for(lambda: not telegram.pending)
    assert state(hub, ask_id) == ends
    replies = [each for each in telegram.sent if each["text"] == "Answered: Red"]
    assert (len(replies), telegram.toasts) == (ends == "answered", [])
    wait_for(lambda: bool(telegram.buttons(card)) == (ends == "open"))


def test_the_offset_outlasts_a_restart(hub, telegram):
    _, card = ask(hub, telegram, "Which colour?", "Red", "Blue")
    wait_for(lambda: telegram.polled)
    refuse(telegram, "getUpdates", BotRefusal(502, "Bad Gateway"), times=100)
    telegram.tap(card, telegram.buttons(card)["Red"])
    wait_for(lambda: "Bad Gateway" in hub.ok("phone"))
    hub.stop()
    assert len(telegram.pending) == 1
    telegram.before_call = lambda method, params: None
    hub.start()
    wait_for(lambda: not telegram.pending and telegram.polled)
    assert telegram.toasts == ["Answered: Red"]


def test_ids_that_start_again_lower_are_not_skipped(hub, telegram):
    wait_for(lambda: not telegram.pending)
    hub.stop()
    telegram.update_ids = count(5)
    telegram.type("", sticker={})
    hub.start()
    wait_for(lambda: telegram.find("not passed on") and not telegram.pending)


def test_a_reply_in_another_bots_chat_answers_no_old_card(hub, telegram):
    ask_id, card = ask(hub, telegram, "Which port?")
    telegram.token = "77:the-token-of-another-bot"
    hub.ok("auth", "telegram", stdin=telegram.token)
    hub.restart()
    sent = len(telegram.sent)
    telegram.type("8080", reply_to=card)
    assert "Reply to a card" in wait_for(lambda: telegram.sent[sent:])[0]["text"]
    assert state(hub, ask_id) == "open"


def test_a_rate_limit_is_waited_out(hub, telegram):
    refuse(telegram, "sendMessage", BotRefusal(429, "Too Many Requests", retry_after=40))
    hub.ok("ask", "Which port?", "--async")
    wait_for(lambda: "rate limit" in hub.ok("phone"))
    hub.advance(30)
    assert "rate limit" in hub.ok("phone")
    assert not telegram.find("Which port?")
    hub.advance(11)
    card = sent_card(hub, telegram, "Which port?")
    refuse(telegram, "sendMessage", BotRefusal(429, "Too Many Requests", retry_after=1))
    telegram.type("8080", reply_to=card)
    wait_for(lambda: any(each["text"] == "Answered: 8080" for each in telegram.sent))


def test_a_second_reader_and_a_webhook_are_named(hub, telegram):
    refuse(telegram, "getUpdates", BotRefusal(409, "Conflict: terminated by other getUpdates"), 99)
    telegram.interrupt_poll()
    wait_for(lambda: "Another program is reading" in hub.zero("doctor").stdout)
    telegram.before_call = lambda method, params: None
    telegram.webhook = "https://example.com/hook"
    assert "has a webhook" in hub.zero("doctor").stdout
    assert "has a webhook" in hub.fails("phone", "telegram")
    telegram.webhook = ""
    hub.advance(60)
    wait_for(lambda: "The bot is @night_bot" in hub.zero("doctor").stdout)


def test_a_blocked_bot_keeps_its_cards_and_a_deleted_card_is_no_trouble(hub, telegram):
    telegram.blocked = True
    ask_id = hub.ok("ask", "Which port?", "--async")
    wait_for(lambda: "Unblock it" in hub.ok("phone"))
    telegram.blocked = False
    hub.advance(60)
    telegram.sent.remove(wait_for(lambda: telegram.find("Which port?")))
    hub.ok("withdraw", ask_id)
    wait_for(lambda: telegram.calls[-1][0] == "editMessageText")
    ask(hub, telegram, "Which host?")
    assert not any(row["trouble"] for row in hub.data("phone")["channels"])
