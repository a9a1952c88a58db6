import pytest

from tests.support.feed import Feed
from tests.support.git import repository
from tests.support.mishaps import run
from zero_hub.api import Event, NothingYet, OwnTopic, PullStatus, ToolCall, TryLater
from zero_hub.follows.ownership import Ownerships
from zero_hub.testing import wait_for

DAY = 86400


class MakerFeed(Feed):
    """The call `make feed:NAME` makes a topic, which can be found once it has events."""

    own_pattern = "make "
    asked = 0
    missing = NothingYet("Not there yet.")

    async def find_own(self, doings, known, ctx):
        self.asked += 1
        made = {call.input.removeprefix("make ") for call in doings.calls} - set(known)
        if made and not made & self.events.keys():
            raise self.missing
        return [OwnTopic(topic, "0") for topic in made & self.events.keys()]


@pytest.fixture
def feed():
    return MakerFeed()


def make(hub, task):
    hub.agent.turn(task, 1).host.report(ToolCall("1", "Bash", "make feed:a", "ok"))


def owned(hub, task):
    return [row["topic"] for row in hub.data("following", task=task)["follows"] if row["own"]]


@pytest.fixture
def owner(hub, feed):
    task = hub.spawn("Make it")
    feed.post("before it was followed")
    make(hub, task)
    assert "before it was followed" in hub.agent.turn(task, 2).text
    hub.ok("wait", task)
    return task


@pytest.fixture
def merged(hub, feed, owner):
    feed.extra = {"done": True, "linger": DAY}
    feed.post("merged")
    assert len(hub.news(owner)) == 1
    return owner


def test_what_a_task_made_is_followed_once(hub, feed, owner):
    assert owned(hub, owner) == ["feed:a"]
    hub.ok("unfollow", "feed:a", task=owner)
    asked = feed.asked
    hub.restart()
    wait_for(lambda: feed.asked > asked)
    assert owned(hub, owner) == []


@pytest.mark.parametrize("failing", [True, False])
def test_a_search_that_keeps_failing_is_told_once(hub, feed, failing):
    if failing:
        feed.missing = TryLater("The forge is down.")
    task = hub.spawn("Make it")
    make(hub, task)
    wait_for(lambda: hub.advance(100) or feed.asked > 8)
    hub.ok("wait", task)
    told = [turn.text for turn in hub.agent.turns(task)[1:]]
    assert ["The forge is down." in text for text in told] == ([True] if failing else [])
    assert ("The forge is down." in hub.zero("following").stderr) == failing


def test_a_task_has_not_stalled_until_the_source_says_that_it_made_nothing(hub, feed):
    task = run(hub, "Made.\n[zero: waiting]")
    for _ in range(2):
        feed.missing = TryLater("The forge is slow.")
        make(hub, task)
        wait_for(lambda: hub.row(task)["group"] == "waiting")
        feed.missing = NothingYet("Not there yet.")
        wait_for(lambda: hub.advance(15) or hub.row(task)["group"] == "stalled")
        assert hub.row(task)["reason"] == "Not there yet. Made."


def test_a_task_that_followed_it_by_hand_gets_only_what_it_missed(hub, feed):
    task = hub.spawn("Make it")
    feed.post("missed")
    hub.ok("follow", "feed:a", task=task)
    feed.post("heard")
    hub.news(task)
    make(hub, task)
    text = hub.agent.turn(task, 3).text
    assert ("missed" in text, "heard" in text, owned(hub, task)) == (True, False, ["feed:a"])


def test_what_appears_later_is_found_after_a_restart(hub, feed):
    task = hub.spawn("Make it")
    make(hub, task)
    wait_for(lambda: feed.asked)
    hub.restart()
    feed.post("opened by someone else")
    wait_for(lambda: hub.advance(300) or owned(hub, task))
    assert "opened by someone else" in hub.agent.turn(task, 2).text


def test_a_lingering_topic_brings_back_only_its_owner(hub, feed, owner):
    other = hub.spawn("Watch", "--follow", "feed:a")
    feed.extra = {"done": True, "linger": DAY}
    hub.poll()
    assert hub.data("following")["follows"] == []
    assert "is over" in hub.ok("follow", "feed:a", task=other)
    hub.ok("archive", owner)
    hub.restart()
    feed.post("reverted")
    hub.poll()
    assert "reverted" in hub.agent.turn(owner, 3).text
    assert owner in hub.ok("tasks")
    assert (hub.news(other), hub.data("following")["follows"]) == ([], [])


def test_a_stranger_brings_nobody_back_until_released(hub, feed, merged):
    hub.ok("archive", merged)
    feed.post("late", author="eve", trusted=False)
    hub.poll()
    assert merged not in hub.ok("tasks")
    hub.ok("answer", hub.next_ask()["id"], "--yes")
    assert "late" in hub.agent.turn(merged, 4).text


@pytest.mark.parametrize("end", ["time", "source", "unfollow", "delete"])
def test_lingering_ends(hub, feed, merged, end):
    if end == "time":
        hub.advance(DAY / 2)
        hub.poll()
        hub.advance(DAY / 2 + 1)
    elif end == "source":
        feed.extra = {"done": True}
    elif end == "unfollow":
        hub.ok("unfollow", "feed:a", task=merged)
    else:
        hub.ok("delete", merged, "--confirm")

    def unread():
        reads = feed.reads
        hub.poll()
        return feed.reads == reads

    wait_for(unread)


def test_a_task_answers_by_link_what_it_was_not_sent_only_where_it_follows(hub, feed, owner):
    async def find_event(link, ctx):
        return "feed:a", Event("old", "An old comment", trusted="eve" not in link)

    feed.__class__ = type("Finder", (MakerFeed,), {"find_event": staticmethod(find_event)})
    assert "Replied" in hub.ok("reply", "feed://a#1", "Done", task=owner)
    assert hub.news(owner) == []
    assert "trusted author" in hub.fails("reply", "feed://a#eve", "Done", task=owner)
    assert "does not follow" in hub.fails("reply", "feed://a#1", "Done", task=hub.spawn())


def test_lingering_holds_up_no_archiving(hub, feed, merged):
    refusal = hub.zero("done", "Merged", "--json", task=merged).envelope["error"]
    hub.ok("done", "Merged", "--confirm", refusal["details"]["token"], task=merged)
    hub.ok("result", merged)
    hub.advance(3700)
    wait_for(lambda: hub.row(merged)["archived"])
    feed.post("a late comment")
    assert "a late comment" in hub.news(merged)[0]
    assert not hub.row(merged)["archived"]


def test_the_last_status_outlives_the_follow(hub, feed, owner):
    status = PullStatus(url="https://feed.test/a", number=1, state="merged")
    feed.extra = {"done": True, "pull": status}
    hub.poll()
    hub.restart()

    def pulls(services):
        ownerships = services[Ownerships]
        return [ownerships.pull(each) for each in ownerships.of_task(owner)]

    assert hub.inside(pulls) == [status]


def test_a_fork_does_not_own_what_its_original_made(hub, feed, owner):
    repository(hub.folder)
    hub.advance(5)
    fork = hub.ok("fork", owner, "Go another way")
    hub.ok("wait", fork)
    asked = feed.asked
    hub.restart()
    wait_for(lambda: feed.asked > asked)
    assert (hub.news(owner), owned(hub, fork)) == ([], [])
