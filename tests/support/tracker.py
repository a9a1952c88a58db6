"""A source that lists items, and ways to look at what rules make of it."""

from dataclasses import replace

from tests.support.feed import Feed
from zero_hub.api import Event, Item
from zero_hub.testing import wait_for


def issue(number, **fields):
    usual = {
        "title": f"Issue {number}",
        "text": f"The text of {number}.",
        "url": f"https://feed.test/{number}",
        "topic": f"feed:{number}",
        "cursor": "0",
        "author": "ana",
    }
    return Item(f"#{number}", **{**usual, **fields})


class Tracker(Feed):
    """`feed:a` is the list, and `feed:NUMBER` is an item's own topic."""

    def __init__(self):
        super().__init__()
        self.fields = {}
        """More fields of the batch, by topic."""

    def label(self, number, event=None, **fields):
        key = f"label-{len(self.events.get('feed:a', []))}"
        self.post(key, f"#{number} was labelled", item=issue(number, **fields), **(event or {}))

    def unlabel(self, number, **event):
        key = f"unlabel-{len(self.events['feed:a'])}"
        self.post(key, f"#{number} lost its label", item=issue(number, matches=False), **event)

    def already(self, *numbers):
        matching = [Event(f"was-{n}", f"#{n} matches", item=issue(n)) for n in numbers]
        self.fields["feed:a"] = {"matching": matching}

    async def poll(self, topic, cursor, ctx):
        return replace(await super().poll(topic, cursor, ctx), **self.fields.get(topic, {}))


def add_rule(hub, *options, name="fix"):
    return hub.ok("rule", "add", name, "Fix this", "--on", "feed:a", *options)


def rule_row(hub, name="fix"):
    return hub.data("rule", "show", name)["rule"]


def task_ids(hub):
    """Oldest first."""
    rows = hub.data("tasks", "--all")["tasks"]
    return [row["id"] for row in sorted(rows, key=lambda row: row["created"])]


def started(hub, count):
    wait_for(lambda: len(task_ids(hub)) >= count)
    tasks = task_ids(hub)
    assert len(tasks) == count
    return tasks


def fates(hub, name="fix"):
    """Poll, and once the rule has taken in what came, give what became of each event."""

    def taken():
        rows = hub.data("why", f"rule:{name}", "--limit=1000")["messages"]
        events = [row for row in rows if row["kind"] == "event"]
        return all(row["fate"] != "queued" for row in events) and [[row["why"] for row in events]]

    hub.poll()
    return wait_for(taken)[0]
