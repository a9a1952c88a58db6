import asyncio
import threading

from tests.support.nats_server import in_team
from zero_hub.api import Batch, Event, Source, hookimpl
from zero_hub.testing import wait_for


class News(Source):
    """Never due by itself, so only a hint has it read."""

    interval = 1e6

    def __init__(self, lines):
        self.lines, self.reads, self.ctx = lines, 0, None

    def claim(self, target):
        return target if target.startswith("news:") else None

    def poll(self, topic, cursor, ctx):
        self.reads += 1
        return Batch([Event(line, line) for line in self.lines], "read")

    async def listen(self, ctx):
        self.ctx = ctx
        try:
            await asyncio.Event().wait()
        finally:
            self.ctx = None

    @hookimpl
    def zero_sources(self):
        return [self]


def member(start_hub, server, lines, **settings):
    news = News(lines)
    hub = in_team(start_hub(plugins={"news": news}), server, share=["news"], **settings)
    wait_for(lambda: news.ctx)  # it listens once the team is there to hear it
    return hub, news


def test_a_push_to_one_hub_wakes_tasks_on_the_others(start_hub, start_server):
    server, lines = start_server(jetstream=False), []
    _, front = member(start_hub, server, lines)
    followers = [member(start_hub, server, lines)[0] for _ in range(2)]
    tasks = [hub.spawn("Wait", "--follow", "news:a") for hub in followers]
    lines.append("the build broke")
    front.ctx.hint("news:a")
    for hub, task in zip(followers, tasks, strict=True):
        assert "the build broke" in hub.agent.turn(task, 2).text
    assert front.reads == 0
    assert "no JetStream" in followers[0].zero("team").stderr
    assert "no JetStream" in followers[0].fails("spawn", "Work", "--pool", "ci")


def test_a_hint_is_its_topic_alone_goes_round_once_and_stays_in_its_team(start_hub, server):
    (_, front), (other, back) = (member(start_hub, server, []) for _ in range(2))
    outsider, apart = member(start_hub, server, [], team="apart")
    private = News([])
    quiet = in_team(start_hub(plugins={"news": private}), server)
    for hub in (other, outsider, quiet):
        hub.spawn("Wait", "--follow", "news:a")

    async def overhear(connection):
        heard = await connection.subscribe("zero.default.>")
        await connection.flush()
        wait_for(lambda: private.ctx).hint("news:private")
        front.ctx.hint("news:a")
        await asyncio.to_thread(wait_for, lambda: back.reads == private.reads == 2)
        back.ctx.hint("news:last")
        messages = [await heard.next_msg(30) for _ in range(2)]
        return [(each.data, each.headers) for each in messages]

    assert server.client(overhear) == [(b"news:a", None), (b"news:last", None)]
    assert apart.reads == 1


def test_hubs_poll_while_the_server_is_down_and_share_again_when_it_is_back(start_hub, server):
    lines = []
    (_, front), (hub, back) = (member(start_hub, server, lines) for _ in range(2))
    task = hub.spawn("Wait", "--follow", "news:a")
    server.kill()
    wait_for(lambda: front.ctx is None)
    lines.append("during")
    hub.advance(News.interval)
    assert "during" in hub.agent.turn(task, 2).text
    assert "Connection refused" in hub.fails("team")
    server.start()
    reads = back.reads
    wait_for(lambda: (front.ctx and front.ctx.hint("news:a")) or back.reads > reads)


def test_two_plugins_that_pass_hints_on_do_not_echo(start_hub):
    class Relay:
        def __init__(self):
            self.seen, self.ready = [], threading.Event()

        async def serve(self, ctx):
            asyncio.get_running_loop().call_soon(self.ready.set)
            async for topic in ctx.hints(["news", "one", "two"]):
                self.seen.append(topic)
                ctx.hint(topic)

        @hookimpl
        def zero_services(self):
            return [self.serve]

    news, relays = News([]), {"one": Relay(), "two": Relay()}
    start_hub(plugins={"news": news, **relays})
    wait_for(lambda: news.ctx and all(each.ready.is_set() for each in relays.values()))
    for topic in ("news:a", "news:b"):
        news.ctx.hint(topic)
        wait_for(lambda topic=topic: all(topic in each.seen for each in relays.values()))
    assert [each.seen for each in relays.values()] == [["news:a", "news:b"]] * 2
