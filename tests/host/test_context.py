"""What a plugin gets from its `Context`."""

from zero_hub.api import Context, Effect, Result, Settings, command, hookimpl
from zero_hub.testing import Website


class Mine(Settings, frozen=True):
    size: int = 3


class Plugin:
    def __init__(self, work):
        self.work = work

    @hookimpl
    def zero_settings(self):
        return Mine

    @hookimpl
    def zero_commands(self):
        async def run(ctx: Context) -> Result:
            return Result(await self.work(ctx))

        return [command("mine", Effect.READ)(run)]


def test_typed_settings_which_outlast_their_plugin(start_hub):
    async def work(ctx):
        return ctx.settings(Mine).size

    hub = start_hub({"mine": Plugin(work)})
    assert hub.data("mine") == 3
    hub.ok("config", "set", "mine.size", "4")
    assert hub.data("mine") == 4
    assert "`mine.size`: expected a whole number" in hub.fails("config", "set", "mine.size", "big")
    del hub.plugins["mine"]
    hub.restart()
    assert hub.zero("tasks").stderr == ""


def test_its_own_database_migrates_and_refuses_a_newer_one(start_hub):
    migrations = ["CREATE TABLE t (a); INSERT INTO t VALUES (1);"]

    async def work(ctx):
        return ctx.database(migrations).execute("SELECT * FROM t").fetchall()

    hub = start_hub({"mine": Plugin(work)})
    assert hub.data("mine") == [[1]]
    migrations.append("ALTER TABLE t ADD COLUMN b DEFAULT 2;")
    hub.restart()
    assert hub.data("mine") == [[1, 2]]
    migrations.pop()
    hub.restart()
    assert "newer version" in hub.fails("mine")


def test_get_is_conditional_and_failures_are_errors(start_hub, website):
    page = {"v": 1}
    urls = [website.serve("/page", page)]

    async def work(ctx):
        response = await ctx.get(urls[-1])
        return [response.json()["v"], response.unchanged]

    hub = start_hub({"mine": Plugin(work)})
    assert [hub.data("mine"), hub.data("mine")] == [[1, False], [1, True]]
    page["v"] = 2
    assert hub.data("mine") == [2, False]
    assert website.statuses == [200, 304, 200]

    def code(url):
        urls.append(url)
        return hub.zero("mine", "--json").envelope["error"]["code"]

    with website.outage():
        assert code(urls[0]) == "try_later"
    assert code(website.serve("/html", "<html>")) == "try_later"
    assert code(f"{urls[0]}/missing") == code("not a url") == "trouble"
    urls.append(website.serve("/large", "x" * ((20 << 20) + 1)))
    assert "more than 20,971,520 bytes" in hub.fails("mine")
    gone = Website()
    gone.close()
    assert code(gone.serve("/", "")) == "try_later"
