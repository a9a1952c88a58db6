"""Against `emulate`, a Slack that someone else wrote."""

import pytest
from slack_sdk import WebClient

from tests.support.emulator import emulated
from tests.support.slack import SCOPES
from zero_hub.testing import wait_for

pytestmark = pytest.mark.slow
AGENT = """
turn=$(cat)
case $turn in *merged*) zero reply $(echo "$turn" | grep -o 'e_[0-9][0-9]*') 'Not yet';; esac
echo "$turn" >> heard
echo '[zero: waiting]'
"""


@pytest.fixture
def api_url(tmp_path):
    names = ["alice", "bob"]
    seed = {
        "team": {"name": "Acme", "domain": "acme"},
        "users": [{"name": name} for name in names],
        "channels": [{"name": "reviews"}],
        "tokens": [{"token": f"xoxp-{n}", "user": n, "scopes": SCOPES.split(",")} for n in names],
        "strict_scopes": True,
    }
    with emulated("slack", {"slack": seed}, tmp_path) as url:
        yield f"{url}/api/"


def test_following_replying_and_a_crash(daemon, api_url):
    bob = WebClient("xoxp-bob", api_url)
    [channel] = (c["id"] for c in bob.conversations_list()["channels"] if c["name"] == "reviews")

    def post(text, **more):
        return bob.chat_postMessage(channel=channel, text=text, **more)["ts"]

    heard = daemon.folder / "heard"

    def hears(words):
        wait_for(lambda: heard.exists() and words in heard.read_text())
        daemon.ok("wait", task)

    root = post("Old parent")
    post("Old reply", thread_ts=root)
    daemon.add_agent("listener", AGENT)
    daemon.configure(slack={"api_url": api_url, "poll_seconds": 0.1, "requests_per_minute": 6000})
    assert "alice's, in Acme" in daemon.ok("auth", "slack", stdin="xoxp-alice\n")
    task = daemon.ok("spawn", "Listen")
    daemon.ok("follow", "#reviews", task=task)
    card = {"title": "Build 7", "title_link": "https://ci.example/7"}
    bob.api_call("chat.postMessage", json={"channel": channel, "attachments": [card]})
    hears("> Build 7 https://ci.example/7")
    question = post("Is it merged?", thread_ts=root)
    hears("bob replied in a thread in #reviews")
    assert bob.conversations_replies(channel=channel, ts=root)["messages"][-1]["text"] == "Not yet"
    bob.chat_update(channel=channel, ts=question, text="Is it released?")
    hears("> Is it released?")
    daemon.kill()
    post("While it was down")
    daemon.ok("hub", "start")
    hears("While it was down")
    counts = [heard.read_text().count(words) for words in ["Old ", "Not yet", "Build 7", "merged"]]
    assert counts == [0, 0, 1, 1]
    link = bob.chat_getPermalink(channel=channel, message_ts=root)["permalink"]
    typed = "https://acme.slack.com/archives/" + link.partition("/archives/")[2]
    assert "bob: Old parent" in daemon.ok("follow", typed, task=task)
