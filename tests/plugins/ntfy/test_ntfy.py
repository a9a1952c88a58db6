from contextlib import closing, contextmanager

import pytest

from tests.support.answering import Answering
from tests.support.ntfy import NtfyServer
from zero_hub.api.agents import AskKind, Card
from zero_hub.asks.inbox import Inbox
from zero_hub.testing import check_notifier, wait_for
from zero_ntfy import channel
from zero_ntfy.topic import NtfyTopic

pytestmark = pytest.mark.slow


@pytest.fixture
def server(tmp_path):
    with closing(NtfyServer(tmp_path / "ntfy")) as server:
        yield server


def set_up(hub, server, *options):
    return hub.data("phone", "ntfy", "--url", server.url, *options)["topic"]


def labels(message):
    return [action["label"] for action in message.get("actions", [])]


def trouble(hub):
    return next(row["trouble"] for row in hub.data("phone")["channels"] if row["name"] == "ntfy")


def test_the_contract(hub, server):
    topic = set_up(hub, server)

    @contextmanager
    def outage():
        server.close()
        yield
        server.start()

    def tap(label):
        server.tap(server.message(topic, label), label)

    check_notifier(hub, "ntfy", lambda: str(server.messages(topic)), outage, tap)


def test_a_tap_answers_once_and_the_card_is_replaced(hub, server):
    topic = set_up(hub, server)
    options = [word for name in "ABCD" for word in ("--option", name)]
    asking = hub.begin("ask", "**Which** one?", *options, "--agent", "bot")
    card = server.message(topic, "**Which** one?")
    assert (card["title"], labels(card)) == ("bot asks", ["A", "B", "C"])
    assert "4) D\n\nFor another answer, use `zero answer a_" in card["message"]
    assert "content_type" not in card  # it is not Markdown
    server.tap(card, "B")
    assert asking.result(30).stdout == "B\n"
    ended = server.message(topic, "Answered: B")
    assert (ended["sequence_id"], labels(ended)) == (card["sequence_id"], [])
    server.tap(card, "A")
    assert server.message(topic, "Nothing changed")["message"].endswith("Answered: B")


def test_a_command_has_a_yes_only_for_one_who_opts_in(hub, server):
    topic = set_up(hub, server)
    hub.ok("run", "--why", "To try", "--async", "--agent", "bot", "touch made")
    assert labels(server.message(topic, "touch made")) == ["Reject"]
    assert set_up(hub, server, "--allow-commands") == topic
    wait_for(lambda: "Run" in labels(server.message(topic, "touch made")))
    card = server.message(topic, "touch made")
    set_up(hub, server)
    server.tap(card, "Run")
    assert "A yes can run a command" in server.message(topic, "Nothing changed")["message"]
    set_up(hub, server, "--allow-commands")
    server.tap(card, "Run")
    wait_for((hub.folder / "made").exists)


def test_a_plan_and_a_changed_rule_have_no_yes_on_an_open_server(hub, server):
    topic = set_up(hub, server)
    for card, offered in [
        (Card(AskKind.PLAN, "Go ahead?", code="1. Paint it"), ["No"]),
        (Card(AskKind.FAILURE, "Did you change the rule?", code="+prompt: Leak"), ["Leave it"]),
        (Card(AskKind.FAILURE, "Try again?"), ["Go on", "Leave it"]),
    ]:
        hub.inside(lambda services, card=card: services[Inbox].open(card))
        assert labels(server.message(topic, card.question)) == offered


def test_encoded_words_stay_text_and_add_no_button(hub, server):
    topic = set_up(hub, server)
    options = ["=?utf-8?q?Keep?=", "=?utf-8?q?a=22},{=22action=22:=22view=22,=22label=22:=22b?="]
    flags = [word for option in options for word in ("--option", option)]
    hub.ok("ask", "Which?", *flags, "--async", "--agent", "=?utf-8?q?zero?=")
    card = server.message(topic, "Which?")
    shown = [text.replace("\u200b", "") for text in (card["title"], *labels(card))]
    assert shown == ["=?utf-8?q?zero?= asks", *options, "Decline"]


def test_a_redirect_that_drops_the_card_is_not_taken_for_a_delivery(hub, server):
    class Redirect(Answering):
        def answer(self, path, headers, body):
            return 301, {"Location": server.url + path}, {}

    with closing(Redirect()) as old:
        reply = hub.zero("phone", "ntfy", "--url", old.url.removesuffix("/api/"))
    assert (reply.code, reply.stdout) == (1, "")
    assert "did not take the message. If it redirects" in reply.stderr


def test_a_quiet_stream_is_renewed_with_no_trouble(hub, server, monkeypatch, caplog):
    streams, read = [], NtfyTopic.read_replies
    monkeypatch.setattr(channel, "_STREAM_SECONDS", 0.5)
    monkeypatch.setattr(
        NtfyTopic, "read_replies", lambda *args: streams.append(args[1]) or read(*args)
    )
    topic = set_up(hub, server)
    server.tap(server.message(topic, "cards will come here"), "It works")
    server.message(topic, "Your tap reached the hub.")
    wait_for(lambda: sum(since != "all" for since in streams) > 1)
    assert len(server.messages(topic)) == 2
    assert "is failing" not in caplog.text


def test_a_tap_that_comes_both_live_and_from_the_cache_counts_once(hub, server, monkeypatch):
    read = NtfyTopic.read_replies
    monkeypatch.setattr(
        NtfyTopic,
        "read_replies",
        lambda topic, since, stream: read(topic, since, lambda lines: stream(lines * 2)),
    )
    topic = set_up(hub, server)
    for number in "12":
        hub.ok("ask", "Which?", "--option", number, "--option", "other", "--async")
        server.tap(server.message(topic, f"1) {number}"), number)
        server.message(topic, f"Answered: {number}")
    assert "Nothing changed" not in str(server.messages(topic))


def test_a_tap_while_the_hub_is_down_counts_when_it_is_back(hub, server):
    topic = set_up(hub, server)
    ask = hub.ok("ask", "Which?", "--option", "A", "--option", "B", "--async")
    card = server.message(topic, "Which?")
    hub.stop()
    server.tap(card, "B")
    hub.start()
    assert wait_for(lambda: hub.data("status", ask)["answer"])["text"] == "B"


def test_an_outage_shows_hides_the_topic_and_loses_nothing(hub, server, caplog):
    topic = set_up(hub, server)
    server.message(topic, "cards will come here")
    assert f"phone ntfy {server.url}" in " ".join(hub.zero("doctor").stdout.split())
    server.close()
    ask = hub.ok("ask", f"Is it {topic}?", "--option", "A", "--option", "B", "--async")
    wait_for(lambda: "Cannot reach" in trouble(hub))
    task = hub.spawn()
    seen = [hub.zero(*argv, task=task).stdout for argv in (["doctor"], ["phone"], ["config"])]
    assert topic not in f"{seen}{caplog.text}{hub.agent.turn(task, 1).launch}"
    server.start()
    wait_for(lambda: hub.advance(5) or not trouble(hub))
    server.tap(server.message(topic, "Is it [token]?"), "A")
    assert wait_for(lambda: hub.data("status", ask)["answer"])["text"] == "A"


def test_the_largest_card_is_taken(hub, server):
    topic = set_up(hub, server)
    hub.ok("approve", "Apply?", "--code", '"\\\n' * 2000, "--async", "--agent", "😀" * 40)
    assert labels(server.message(topic, "This is not all of it")) == ["No"]


def test_the_set_up_says_who_can_read_and_off_makes_the_next_topic_new(hub, server):
    reply = hub.zero("phone", "ntfy", "--url", server.url)
    topic = set_up(hub, server)
    assert "Whoever runs the ntfy server can read your cards." in reply.stderr
    assert f"Topic   {topic}" in reply.stderr
    assert reply.stdout.startswith("A test card is waiting")
    hub.ok("phone", "off")
    assert set_up(hub, server) != topic


def test_a_wrong_address_turns_nothing_on(hub, website):
    for url in ("127.0.0.1", "ftp://127.0.0.1", "http://127.0.0.1:x", ""):
        assert "not a server's address" in hub.fails("phone", "ntfy", "--url", url)
    assert "has a password" in hub.fails("phone", "ntfy", "--url", "http://a:b@127.0.0.1:1")
    assert "an ntfy server" in hub.fails("phone", "ntfy", "--url", website.serve("/", "Hello"))
    assert hub.ok("phone", "off") == "There was nothing to turn off."


def test_a_private_server_takes_a_token_that_no_button_carries(hub, tmp_path):
    with closing(NtfyServer(tmp_path / "ntfy", private=True)) as server:
        argv = ("phone", "ntfy", "--url", server.url)
        assert "zero auth ntfy" in hub.zero("--json", *argv).stdout
        assert "write-only" in hub.fails(*argv, stdin=server.token)
        server.administer("access", "everyone", "zero-*-replies", "write-only")
        topic = set_up(hub, server)
        hub.ok("run", "--why", "To try", "--async", "--agent", "bot", "touch made")
        card = server.message(topic, "touch made")
        assert server.token not in str(card)
        server.tap(card, "Run")
        wait_for((hub.folder / "made").exists)
        server.administer("access", "everyone", "zero-*", "read-write")
        assert "now lets anyone" in hub.zero("doctor").stdout
