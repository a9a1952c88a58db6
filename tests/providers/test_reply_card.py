"""Below `auto`, a reply is one card with each real CLI, which adds no prompt of its own."""

import pytest

from tests.support.feed import Feed
from tests.support.steps import Shell, zero


@pytest.fixture
def feed():
    return Feed()


@pytest.fixture
def hub(start_hub, feed):
    return start_hub({"feed": feed})


@pytest.mark.slow
def test_one_card_allows_the_replies_of_a_task(cli, hub, model, talk, feed):
    model.script("Waiting")
    talk.begin("--permissions", "accept-edits", "--follow", "feed:a").result()
    by_shell = Shell("zero reply e_1 Again", escalate=True)
    model.script(zero("reply", "e_1", "Because"), by_shell, "Answered")
    feed.post("A comment", body="Why?", author="bob")
    hub.poll()
    card = talk.answer("--always")
    assert (card["question"], card["code"]) == ("Post this reply?", "Because")
    assert talk.result() == "Answered"
    assert [event.body for event in feed.events["feed:a"]] == ["Why?", "Because", "Again"]
    assert len(hub.data("list", "--all")["asks"]) == 1
