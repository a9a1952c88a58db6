import pytest

from tests.support.slack import APP_TOKEN, Refusal
from zero_hub.testing import wait_for


def hears(hub, task, words):
    wait_for(lambda: any(words in turn.text for turn in hub.agent.turns(task)))
    hub.ok("wait", task)


@pytest.fixture
def ancient(slack):
    """A thread too far back for polling to see."""
    root = slack.post("ancient")
    slack.post("an ancient reply", thread=root)
    for number in range(110):
        slack.post(f"filler {number}")
    return root


@pytest.fixture
def listening(hub, ancient, task):
    assert "Socket Mode works" in hub.ok("auth", "slack-app", stdin=APP_TOKEN)
    hub.ok("follow", "#reviews", task=task)
    wait_for(lambda: "Socket Mode is on" in hub.ok("following"))


@pytest.mark.usefixtures("listening")
def test_pushes_bring_messages_replies_and_edits_with_no_poll(hub, slack, task, ancient):
    for frame in [{}, {"type": "events_api", "payload": {"event": {"type": "message"}}}]:
        slack.send(frame)
    ts = slack.post("pushed")
    hears(hub, task, "pushed")
    wait_for(lambda: ts in slack.acknowledged)
    reply = slack.post("revived", thread=ancient)
    hears(hub, task, "revived")
    slack.change(reply, text="corrected")
    hears(hub, task, "corrected")
    root = slack.post("root", channel="CGENERAL")
    hub.ok("follow", slack.link("CGENERAL", root), task=task)
    slack.post("in a followed thread", channel="CGENERAL", thread=root)
    hears(hub, task, "in a followed thread")
    assert not any("ancient" in turn.text for turn in hub.agent.turns(task))
    hub.ok("unfollow", "--all", task=task)
    wait_for(lambda: slack.sockets[-1].state.name == "CLOSED")


@pytest.mark.usefixtures("listening")
def test_a_silent_or_lost_socket_loses_nothing(hub, slack, task):
    slack.pushing = False
    slack.post("unannounced")
    hub.advance(3600)
    hears(hub, task, "unannounced")
    slack.post("before it dropped")
    slack.drop_sockets()
    hears(hub, task, "before it dropped")
    slack.post("before the refresh")
    slack.send({"type": "disconnect", "reason": "refresh_requested"})
    hears(hub, task, "before the refresh")


def test_a_refused_app_token_is_shown_and_polling_goes_on(hub, slack, task):
    def revoke(method, params):
        if method == "apps.connections.open":
            raise Refusal("token_revoked")

    hub.ok("auth", "slack-app", stdin=APP_TOKEN)
    slack.before_call = revoke
    hub.ok("follow", "#reviews", task=task)
    wait_for(lambda: hub.poll() or "Socket Mode is down" in hub.ok("following"))
    assert "token_revoked" in hub.ok("following")
    slack.post("by polling")
    assert "by polling" in hub.news(task)[0]
