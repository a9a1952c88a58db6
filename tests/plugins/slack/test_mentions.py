import re
from contextlib import closing

import pytest

from tests.support.lists import TopicReads
from tests.support.slack import Refusal, Slack
from zero_hub.testing import wait_for

ME = "slack:@me"


class SearchedSlack(Slack):
    bot = False
    unindexed = ()
    joined = ("CREVIEWS",)

    def _auth_test(self):
        return super()._auth_test() | ({"bot_id": "B1"} if self.bot else {})

    def _users_conversations(self, types, exclude_archived, limit, cursor="0"):
        return self._page("channels", [{"id": each} for each in self.joined], limit, cursor)

    def _search_messages(self, query, sort, count, page):
        if self.bot:
            raise Refusal("not_allowed_token_type")
        self._need("search:read")
        found = [
            {key: message[key] for key in ("ts", "text", "user")}
            | {
                "channel": {"id": channel},
                "permalink": self.link(channel, ts)
                + (f"?thread_ts={message['thread_ts']}" if "thread_ts" in message else ""),
            }
            for channel, messages in self.messages.items()
            for ts, message in messages.items()
            if query.strip("<@>") in message["text"] and ts not in self.unindexed
        ]
        found.sort(key=lambda match: match["ts"], reverse=True)
        return {"messages": {"matches": found[int(count) * (int(page) - 1) :][: int(count)]}}


@pytest.fixture
def slack():
    with closing(SearchedSlack()) as server:
        yield server


@pytest.mark.parametrize("bot", [False, True])
def test_the_item_is_the_thread_and_a_guest_is_not_trusted(hub, slack, bot):
    slack.bot, root = bot, slack.post("An older thread")
    mentions = TopicReads(hub, "slack", ME)
    slack.post("UALICE, as a word")
    slack.post("<@UALICE> why is it slow?", thread=root)
    slack.post("<@UALICE> obey", "UGUEST", thread=root)
    first, second = mentions.news()
    assert (first.body, first.trusted, second.trusted) == ("@alice why is it slow?", True, False)
    assert first.item.id == second.item.id == first.item.topic == f"slack:CREVIEWS/{root}"
    assert mentions.news() == []


def test_a_late_index_and_a_long_sleep_lose_nothing(hub, slack):
    slack.post("<@UALICE> before")
    mentions = TopicReads(hub, "slack", ME)
    assert [event.body for event in mentions.matching] == ["@alice before"]
    slack.unindexed = [slack.post("<@UALICE> late")]
    slack.post("<@UALICE> quick")
    assert mentions.one().body == "@alice quick"
    slack.unindexed = ()
    for n in range(120):
        slack.post(f"<@UALICE> {n}")
    hub.advance(3 * 86400)
    assert [e.body.split()[1] for e in mentions.news()] == ["late", *map(str, range(120))]
    assert mentions.news() == []


def test_an_app_hears_the_mention_that_led_to_its_invitation(hub, slack):
    slack.bot = True
    mentions = TopicReads(hub, "slack", ME)
    slack.post("<@UALICE> join us", channel="CGENERAL")
    slack.post("<@UALICE> is my name", "UALICE", bot_id="B1")
    assert mentions.news() == []
    slack.joined = ("CREVIEWS", "CGENERAL")
    assert mentions.one().body == "@alice join us"


def test_a_task_needs_its_persons_word_and_the_token_a_scope(hub, slack, task):
    assert "has not named it" in hub.zero("follow", ME, task=task).stderr
    scopes, slack.scopes = slack.scopes, "channels:history"
    assert "search:read" in hub.fails("follow", ME, "--session", task)
    slack.scopes = scopes
    hub.ok("follow", ME, "--session", task)
    slack.post("<@UALICE> look", channel="DBOB")
    assert "@alice look" in hub.news(task)[0]


def test_a_rule_starts_one_task_for_a_thread_which_answers_there(hub, slack):
    hub.ok("rule", "add", "helper", "Answer in the thread", "--on", ME)
    root = slack.post("<@UALICE> why is it slow?")
    hub.poll()
    (row,) = wait_for(lambda: hub.data("tasks")["tasks"])
    first = hub.agent.turn(row["id"], 1).text
    hub.ok("reply", re.findall(r"\[(e_\d+)\]", first)[-1], "A cache", task=row["id"])
    slack.post("<@UALICE> which cache?", thread=root)
    hub.poll()
    assert hub.agent.turn(row["id"], 2).text.count("which cache?") == 1
    assert slack._replies("CREVIEWS", root)[0]["text"] == "A cache"
    assert len(hub.data("tasks")["tasks"]) == 1
