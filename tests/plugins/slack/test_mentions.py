import re
from contextlib import closing
from itertools import groupby

import pytest

from tests.support.lists import TopicReads
from tests.support.slack import Refusal, Slack
from zero_hub.testing import wait_for

ME = "slack:@me"


class SearchedSlack(Slack):
    bot = False
    unindexed = ()
    joined = ("CREVIEWS",)
    gives = min
    """Which of the matches that are close together a search gives. Slack does not say."""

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
            for ts in self._one_of_each_run(messages, query.strip("<@>"))
            for message in [messages[ts]]
        ]
        found.sort(key=lambda match: match["ts"], reverse=True)
        return {"messages": {"matches": found[int(count) * (int(page) - 1) :][: int(count)]}}

    def _one_of_each_run(self, messages, word):
        def matches(ts):
            return word in messages[ts]["text"] and ts not in self.unindexed

        return [self.gives(run) for found, run in groupby(messages, matches) if found]


@pytest.fixture
def slack():
    with closing(SearchedSlack()) as server:
        yield server


@pytest.mark.parametrize("bot", [False, True])
def test_the_item_is_the_thread_and_a_guest_is_not_trusted(hub, slack, bot):
    slack.bot, root = bot, slack.post("An older thread")
    mentions = TopicReads(hub, "slack", ME)
    slack.post("UALICE, as a word")
    slack.post("Something else")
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
    slack.unindexed = [slack.post("<@UALICE> late", channel="CSECRET")]
    slack.post("<@UALICE> quick", channel="CGENERAL")
    assert mentions.one().body == "@alice quick"
    slack.unindexed = ()
    for n in range(120):
        slack.post("Something else")
        slack.post(f"<@UALICE> {n}")
    hub.advance(3 * 86400)
    assert [e.body.split()[1] for e in mentions.news()] == ["late", *map(str, range(120))]
    assert mentions.news() == []


def heard(hub, mentions, polls):
    said = []
    for _ in range(polls):
        hub.advance(15)
        said += [event.body.removeprefix("@alice ") for event in mentions.news()]
    return sorted(said)


@pytest.mark.parametrize("gives", [min, max])
@pytest.mark.parametrize("in_thread", [False, True])
def test_mentions_that_a_search_gives_as_one_each_arrive_once(hub, slack, gives, in_thread):
    slack.gives, thread = gives, slack.post("A thread") if in_thread else None
    mentions = TopicReads(hub, "slack", ME)
    slack.post("<@UALICE> one", thread=thread)
    slack.post("<@UALICE> two", thread=thread)
    assert heard(hub, mentions, 1) == ["one", "two"]
    hub.advance(3600)
    slack.post("<@UALICE> three", thread=thread)
    assert heard(hub, mentions, 3) == ["three"]
    slack.gives = max if gives is min else min
    assert heard(hub, mentions, 2) == []

    hub.advance(86400)
    heard(hub, mentions, 3)
    slack.calls.clear()
    assert heard(hub, mentions, 1) == []
    assert [method for method, _ in slack.calls] == ["search.messages"]


def test_hidden_mentions_outlast_a_sleep_and_a_rate_limit(hub, slack):
    mentions = TopicReads(hub, "slack", ME)
    slack.limit_as_outside_the_marketplace()
    said = [f"{channel} {n}" for channel in sorted(slack.channels) for n in (1, 2)]
    for text in said:
        slack.post(f"<@UALICE> {text}", channel=text.split()[0])
    hub.advance(3 * 86400)
    assert heard(hub, mentions, 60) == said


def test_a_conversation_that_cannot_be_read_around_is_named_as_a_gap(hub, slack):
    def refuse(method, params):
        if method.startswith("conversations.") and method != "conversations.info":
            raise Refusal("missing_scope", needed="im:history")

    mentions, slack.before_call = TopicReads(hub, "slack", ME), refuse
    slack.post("<@UALICE> look", channel="DBOB")
    assert heard(hub, mentions, 1) == ["look"]
    assert "one may be missed" in mentions.batch.gap
    assert "im:history" in mentions.batch.gap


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
