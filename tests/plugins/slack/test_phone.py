from contextlib import closing

import pytest
from ruamel.yaml import YAML

from tests.support.chats import TOKENS, ask, pair, state
from tests.support.slack import TOKEN, Refusal
from tests.support.slack_bot import BOT_SCOPES, BOT_TOKEN, MALLORY, SlackWithBot
from zero_hub.testing import wait_for
from zero_slack.manifest import FOR_FOLLOWS, WITH_BOT


@pytest.fixture
def slack():
    with closing(SlackWithBot()) as server:
        yield server


@pytest.fixture
def unpaired(slack, start_hub):
    settings = {"api_url": slack.url, "poll_seconds": 3600}
    hub = start_hub(env={"SLACK_TOKEN": TOKEN, **TOKENS}, slack=settings)
    slack.now = hub.now
    return hub


@pytest.fixture
def hub(unpaired, slack):
    pair(unpaired, slack)
    return unpaired


def test_the_bots_manifest_has_all_that_cards_and_follows_need():
    follows, both = (YAML(typ="safe").load(text) for text in (FOR_FOLLOWS, WITH_BOT))
    scopes, events = both["oauth_config"]["scopes"], both["settings"]["event_subscriptions"]
    assert scopes == follows["oauth_config"]["scopes"] | {"bot": BOT_SCOPES.split(",")}
    assert events == follows["settings"]["event_subscriptions"] | {"bot_events": ["message.im"]}
    assert both["settings"]["interactivity"] == {"is_enabled": True}
    assert both["features"]["app_home"]["messages_tab_read_only_enabled"] is False


def test_tokens_that_cannot_carry_cards_are_refused(unpaired, slack):
    assert "starts with xoxb-" in unpaired.fails("auth", "slack-bot", stdin=TOKEN)
    slack.app_id = "AOTHER"
    assert "both tokens of one app" in unpaired.fails("phone", "slack")
    slack.bot_scopes = "chat:write,im:write,users:read,commands"
    assert "lacks im:history" in unpaired.fails("auth", "slack-bot", stdin=BOT_TOKEN)


def test_an_agents_text_stays_text(hub, slack):
    words = "<!here> <@UBOB> *Hi* <https://example.com|bank> :smile:"
    _, card = ask(
        hub, slack, words, ":x: <!here>", "b", task=hub.spawn("Wait", "--label", "<!here>")
    )
    text, actions = card["blocks"]
    assert {each["type"] for part in text["elements"] for each in part["elements"]} == {"text"}
    label = {"type": "plain_text", "text": ":x: <!here>", "emoji": False}
    assert actions["elements"][0]["text"] == label
    assert "&lt;!here&gt;" in card["text"]
    off = dict.fromkeys(["mrkdwn", "unfurl_links", "unfurl_media"], "false")
    assert card["options"] == off | {"parse": "none"}


def test_an_answer_arrives_as_it_was_typed(hub, slack):
    ask_id, card = ask(hub, slack, "Which file?")
    slack.type("<http://setup.py|setup.py> if a &lt; b &amp;&amp; <https://a.b/c>", reply_to=card)
    assert hub.ok("wait", ask_id) == "setup.py if a < b && https://a.b/c"
    wait_for(lambda: slack.sent[-1].get("thread_ts") == card["ts"])


def test_only_what_the_person_types_to_the_bot_counts(hub, slack):
    ask_id, card = ask(hub, slack, "Which port?")
    sent = len(slack.sent)
    slack.type("posted with the person's token", reply_to=card, bot_id="BAPP")
    slack.type("so was this", reply_to=card, app_id="AZERO")
    slack.post("board", "UALICE", "DBOB")
    slack.post("board", "UALICE", "CGENERAL")
    slack.type("look", reply_to=card, subtype="file_share", files=[{"id": "F1"}])
    assert "not passed on" in wait_for(lambda: slack.sent[sent:])[0]["shown"]
    assert state(hub, ask_id) == "open"


def test_slash_commands_are_answered_in_private(hub, slack):
    hub.spawn("Wait", "--label", "paint-the-shed")
    sent = len(slack.sent)
    slack.slash("/board", MALLORY)
    envelope = slack.slash("/board")
    wait_for(lambda: slack.find("paint-the-shed") and envelope in slack.acknowledged)
    assert [each["channel"] for each in slack.sent[sent:]] == ["DALICE"]


def test_follows_and_cards_share_one_connection(hub, slack):
    task = hub.spawn()
    hub.ok("follow", "#reviews", task=task)
    wait_for(lambda: "Socket Mode is on" in hub.ok("following"))
    slack.post("pushed")
    wait_for(lambda: any("pushed" in turn.text for turn in hub.agent.turns(task)))
    hub.ok("unfollow", "--all", task=task)
    ask_id, card = ask(hub, slack, "Which colour?", "Red", "Blue")
    slack.tap(card, slack.buttons(card)["Red"])
    assert hub.ok("wait", ask_id) == "Red"
    assert len(slack.sockets) == 1
    hub.ok("phone", "off")
    wait_for(lambda: not slack.connections)


def test_a_tap_while_the_hub_is_down_leaves_the_card_unanswered(hub, slack):
    ask_id, card = ask(hub, slack, "Which colour?", "Red", "Blue")
    hub.stop()
    slack.tap(card, slack.buttons(card)["Red"])
    hub.start()
    wait_for(lambda: slack.sockets[1:])
    slack.tap(card, slack.buttons(card)["Blue"])
    assert hub.ok("wait", ask_id) == "Blue"


def test_typed_answers_arrive_while_socket_mode_is_down(hub, slack):
    ask_id, card = ask(hub, slack, "Which port?")

    def refuse_sockets(method, params):
        if method == "apps.connections.open":
            raise Refusal("service_unavailable")

    slack.before_call = refuse_sockets
    slack.drop_sockets()
    wait_for(lambda: "taps do not arrive" in hub.ok("phone"))
    slack.type("8080", reply_to=card)
    hub.advance(60)
    assert hub.ok("wait", ask_id) == "8080"
    slack.before_call = lambda method, params: None
    wait_for(lambda: hub.advance(60) or (slack.connections and "taps" not in hub.ok("phone")))


def test_a_rate_limit_is_waited_out(hub, slack):
    slack.per_minute["chat.postMessage"] = 1
    ask(hub, slack, "Which port?")
    hub.ok("ask", "Which host?", "--async")
    wait_for(lambda: "rate limit" in hub.ok("phone"))
    tries = slack.count("chat.postMessage")
    hub.advance(30)
    assert "rate limit" in hub.ok("phone")
    hub.advance(32)
    wait_for(lambda: slack.find("Which host?"))
    assert slack.count("chat.postMessage") == tries + 1


def test_a_card_waits_until_the_bot_can_write(hub, slack):
    def refuse_posts(method, params):
        if method == "chat.postMessage":
            raise Refusal("messages_tab_disabled")

    slack.before_call = refuse_posts
    hub.ok("ask", "Which port?", "--async")
    wait_for(lambda: "Turn on the Messages tab" in hub.zero("doctor").stdout)
    slack.before_call = lambda method, params: None
    hub.advance(60)
    wait_for(lambda: slack.find("Which port?"))
