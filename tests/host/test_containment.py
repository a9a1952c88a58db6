"""One bad plugin hurts only itself."""

import asyncio
import sys
import threading

import pytest

from tests.support.feed import Feed
from zero_hub.api import Batch, Effect, Event, Result, Source, command, hookimpl
from zero_hub.api.agents import Provider
from zero_hub.daemon.calls import dispatch
from zero_hub.testing import wait_for


@pytest.fixture
def stuck():
    gate = threading.Event()
    yield gate
    gate.set()


async def never():
    await asyncio.Event().wait()


def cancel():
    raise asyncio.CancelledError


class Bad(Source):
    def __init__(self):
        self.act = Batch

    def claim(self, target):
        return target if target.startswith("bad:") else None

    async def poll(self, topic, cursor, ctx):
        result = self.act()
        return await result if asyncio.iscoroutine(result) else result

    @hookimpl
    def zero_sources(self):
        return [self]


def health(hub, name="bad"):
    return next(p["health"] for p in hub.data("plugin", "list")["plugins"] if p["name"] == name)


@pytest.mark.parametrize(
    ("act", "named"),
    [
        (lambda gate: sys.exit(1), "tried to exit"),
        (lambda gate: 1 / 0, "ZeroDivisionError"),
        (lambda gate: cancel(), "cancelled its own work"),
        (lambda gate: never(), "no answer in 1s"),
        (lambda gate: gate.wait(), "no answer in 1s"),
        (lambda gate: {"events": []}, "dict, not a Batch"),
        (lambda gate: Batch(["text"]), "str, not an Event"),
        (lambda gate: Batch([Event(7, "x")]), "key must be text"),
        (lambda gate: Batch(cursor=7), "cursor must be text"),
        (lambda gate: Batch([Event("k", "x")] * 1_000_000), "1,000,000 events"),
    ],
)
def test_a_bad_poll(start_hub, stuck, act, named):
    bad, feed = Bad(), Feed()
    hub = start_hub({"bad": bad, "feed": feed})
    victim, other = (hub.spawn("x", "--follow", topic) for topic in ("bad:a", "feed:a"))
    bad.act = lambda: act(stuck)
    if "no answer" in named:
        bad.timeout = 1
    feed.post("on time")
    hub.advance(60)
    assert "on time" in hub.agent.turn(other, 2).text
    hub.poll()
    assert named in health(hub)
    assert "The plugin bad" in hub.ok("following", task=victim)
    stuck.set()
    bad.act, bad.timeout = lambda: Batch([Event("k", "mended")]), Source.timeout
    assert "mended" in hub.news(victim)[0]
    assert health(hub) == "ok"


def test_a_fault_is_logged_once_with_its_traceback_and_stands_while_its_topic_fails(
    start_hub, caplog
):
    broken = set()

    class Partly(Bad):
        async def poll(self, topic, cursor, ctx):
            return {}[topic] if topic in broken else Batch()

    hub = start_hub({"bad": Partly()})
    task = hub.spawn("x", "--follow", "bad:a", "--follow", "bad:b")
    broken.add("bad:a")
    for _ in range(3):
        hub.poll()
        assert health(hub) == "last fault: failed with KeyError: 'bad:a'"
    assert caplog.text.count("return {}[topic] if topic in broken") == 1
    hub.ok("unfollow", "bad:a", task=task)
    wait_for(lambda: health(hub) == "ok")


def test_a_command_and_a_service_each_recover_by_themselves(start_hub, monkeypatch, caplog):
    monkeypatch.setattr("zero_hub.host.plugin._RECOVERED_SECONDS", 0.01)
    monkeypatch.setattr("zero_hub.background._LONGEST_PAUSE", 0.5)
    mended = {}

    async def service(ctx):
        mended["service"]
        await never()

    class Plugin:
        @hookimpl
        def zero_services(self):
            return [service]

        @hookimpl
        def zero_commands(self):
            fine = command("fine", Effect.READ)(lambda: Result({}))
            return [fine, command("shaky", Effect.READ)(lambda: Result(mended["command"]))]

    hub = start_hub({"bad": Plugin()})
    wait_for(lambda: "KeyError: 'service'" in health(hub))
    assert 'mended["service"]' in caplog.text
    mended["service"] = True
    wait_for(lambda: health(hub) == "ok")
    hub.fails("shaky")
    assert 'Result(mended["command"])' in caplog.text
    hub.ok("fine")
    assert "KeyError: 'command'" in health(hub)
    mended["command"] = {}
    hub.ok("shaky")
    assert health(hub) == "ok"


def test_a_poll_may_be_a_plain_function(start_hub):
    class Plain(Bad):
        def poll(self, topic, cursor, ctx):
            return Batch([Event(f"k{cursor}", f"after {cursor}")], "1")

    hub = start_hub({"plain": Plain()})
    assert "after 1" in hub.news(hub.spawn("x", "--follow", "bad:a"))[0]


def test_bad_commands(start_hub, stuck, monkeypatch):
    monkeypatch.setattr(dispatch, "_STUCK_SECONDS", 1)
    began = threading.Event()

    def block() -> Result:
        began.set()
        stuck.wait()

    def untyped(thing: "Undefined") -> Result: ...  # noqa: F821

    class Plugin:
        @hookimpl
        def zero_commands(self):
            return [
                command("raises", Effect.READ)(lambda: 1 / 0),
                command("wrong", Effect.READ)(lambda: "text"),
                command("odd", Effect.READ)(lambda: Result(object())),
                command("untyped", Effect.READ)(untyped),
                command("block", Effect.READ)(block),
                command("private")(lambda: Result({}, "yours")),
                command("tasks", Effect.READ)(lambda: Result({}, "stolen")),
            ]

    hub = start_hub({"bad": Plugin()})
    assert "`tasks`, which is taken" in health(hub)
    for argv in (["raises"], ["wrong"], ["odd"], ["untyped", "x"]):
        assert "The plugin bad" in hub.fails(*argv)
    assert hub.ok("private") == "yours"
    assert "Only the person" in hub.fails("private", task=hub.spawn())
    hub.begin("block")
    began.wait(30)
    assert "gave no answer" in hub.fails("private")
    assert hub.ok("tasks").startswith("ID")
    assert hub.data("commands")


def test_a_target_that_is_taken_stays_with_its_first_source(start_hub):
    class Greedy(Bad):
        def claim(self, target):
            return target

    feed = Feed()
    hub = start_hub({"feed": feed, "bad": Greedy()})
    task = hub.spawn("x", "--follow", "feed:a")
    assert hub.data("following", task=task)["follows"][0]["source"] == "feed"
    assert "claims feed:a, which feed reads" in health(hub)


def test_a_claim_that_raises_does_not_stop_other_follows(start_hub):
    class Raising(Bad):
        def claim(self, target):
            raise KeyError(target)

    hub = start_hub({"bad": Raising(), "feed": Feed()})
    hub.spawn("x", "--follow", "feed:a")
    assert "The plugin bad failed with KeyError" in hub.fails("follow", "--print", "other:a")


def test_a_bad_provider_fails_only_its_own_task(start_hub):
    class Broken(Provider):
        name, command = "broken", ("true",)

        async def start(self, launch, host, ctx):
            return None

        @hookimpl
        def zero_providers(self):
            return [self]

    hub = start_hub({"bad": Broken()})
    row = hub.row(hub.spawn("x", "--provider", "broken"))
    assert (row["state"], row["queued"]) == ("failed", 1)
    assert "The plugin bad" in row["detail"]
    assert hub.row(hub.spawn())["state"] == "waiting"


def test_a_plugin_that_hangs_on_import_is_set_aside(start_hub, stuck, monkeypatch):
    class Hanging:
        @hookimpl
        def zero_sources(self):
            stuck.wait()

    start_hub().stop()  # so that the installed plugins are imported, and quick to load
    monkeypatch.setattr("zero_hub.host.loader.IMPORT_SECONDS", 1)
    assert "loading took over" in health(start_hub({"bad": Hanging()}))


def test_a_plugin_for_another_api_is_set_aside(start_hub):
    bad = Bad()
    bad.ZERO_API = 2
    assert "API 2, and this hub has API 1; upgrade Zero Hub" in health(start_hub({"bad": bad}))
