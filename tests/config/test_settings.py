import asyncio
import os
import stat

import pytest

from zero_hub.api import Secret, Trouble, hookimpl
from zero_hub.config.file import Config

CLEAN = (
    "# Mine\nwake:\n  settle_seconds: 5  # slow\nproviders:\n  bot: {type: exec, command: [a, b]}\n"
)


def read(tmp_path, content):
    path = tmp_path / "config.yaml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return Config(path, {})


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.encode("utf-16"),
        CLEAN.rstrip(),
        f"---\n{CLEAN}asks:\n\n\n",
        CLEAN.replace(": 5", ': "5"'),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, saved):
    config = read(tmp_path, saved)
    assert config.problem is None
    assert (config.core.wake.settle_seconds, config.core.providers["bot"].command) == (
        5,
        ("a", "b"),
    )


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("\nwaek: {}", "line 2: `waek`: there is no such setting (did you mean `wake`?)"),
        ("wake:\n  settle: 1", "line 2: `wake.settle`: there is no such setting"),
        ("wake:\n\n  settle_seconds: -1", "line 3: `wake.settle_seconds`: expected a number >= 0"),
        ("providers:\n  a: {}\n  b:\n    comand: x\n  c: {}", "line 4: `providers.b.comand`"),
        ("providers:\n  a: {}\n  b:\n    env: 3", "line 4: `providers.b.env`: expected `name: v"),
        ("providers: {a: {comand: x}}", "no such setting (did you mean `command`?)"),
        ("tasks: {archive_done_minutes: Never}", "expected a number or `never`."),
        ("default_agent: [a]", "expected text, got a list."),
        ("wake:\n\tsettle_seconds: 1", "line 2: not valid YAML"),
        ("wake: {}\nwake: {}", "line 2: not valid YAML: found duplicate key"),
        ("wake: !!bool x", "not valid YAML"),
        ("wake: {{a: [1]}: 1}", "not valid YAML"),
        ("wake: !soon", "needs quotes"),
        ("- a", "expected `name: value` lines"),
        (b"# caf\xe9", "UTF-8"),
        ("a: " + "[" * 100, "not valid YAML"),
        ("#" * (2 << 20), "larger than"),
    ],
    ids=range(17),
)
def test_what_is_wrong_is_named_with_its_place(tmp_path, content, said):
    assert said in str(read(tmp_path, content).problem)


def test_set_keeps_comments_and_refuses_wrong_values(hub):
    path = hub.home / "config.yaml"
    path.write_text(CLEAN)
    hub.ok("config", "set", "wake.settle_seconds", "7")
    assert path.read_text() == CLEAN.replace("5", "7")
    for key, value in [
        ("wake.settle_seconds", "soon"),
        ("wake.nope", "1"),
        ("nope", "1"),
        ("wake", "["),
    ]:
        hub.fails("config", "set", key, value)
    assert path.read_text() == CLEAN.replace("5", "7")
    hub.ok("config", "set", "providers.bot.command", "[python, bot.py]")
    assert hub.data("config", "get", "providers.bot.command")["value"] == ["python", "bot.py"]
    assert "no setting" in hub.fails("config", "unset", "wake.nope")
    hub.ok("config", "unset", "wake.settle_seconds")
    assert hub.ok("config", "get", "wake.settle_seconds") == "2"
    for empty in ("# env: {}\n", "# env: {}", "# env: {}\n{}\n", "{} # env: {}\n"):
        path.write_text(empty)
        hub.ok("config", "set", "asks.expiry_minutes", "5")
        assert path.read_text() == "# env: {}\nasks:\n  expiry_minutes: 5\n"


@pytest.mark.parametrize("heading", ["", "# Mine\n", "---\n", "# Mine\n\n---\n# More\n"])
@pytest.mark.parametrize(("step", "dash"), [(2, 0), (2, 2), (4, 0), (4, 2), (4, 4)])
def test_set_keeps_the_layout(tmp_path, heading, step, dash):
    text = (
        "{}wake:\n>settle_seconds: 5    # quick\n\n># Enough\n>max_rounds: 9\n"
        "remote:\n>roots:\n><- /a   # work\n><- '/b'\n"
    )
    text = text.format(heading).replace(">", " " * step).replace("<", " " * dash)
    config = read(tmp_path, text.encode())
    config.change(["wake", "settle_seconds"], 7)
    assert config.path.read_text() == text.replace("5", "7")
    assert (config.core.wake.settle_seconds, config.problem) == (7, None)


def test_set_leaves_a_block_of_text_as_it_reads(tmp_path):
    config = read(tmp_path, b"agent:\n    a:\n        prompt: |\n\n            Text\n")
    config.change(["wake", "max_rounds"], 3)
    assert config.core.agent == {"a": {"prompt": "\nText\n"}}


def test_a_file_broken_overnight_does_not_stop_the_tasks(hub):
    task = hub.spawn()
    (hub.home / "config.yaml").write_text("wake: [")
    assert hub.zero("note", "fine", task=task).stderr == ""
    reply = hub.zero("send", task, "fine")
    assert reply.code == 0
    assert "earlier settings stay in force" in reply.stderr
    assert "config.yaml, line" in hub.fails("spawn", "x")


def test_auth_checks_a_token_then_stores_it_privately(start_hub):
    async def check(token, ctx):
        if token != "right-token":
            raise Trouble(f"{token} was refused.")
        return "It is Ann's."

    class Plugin:
        @hookimpl
        def zero_secrets(self):
            return [Secret("mine", ["MINE_TOKEN"], "Get it there.", check)]

    hub = start_hub({"mine": Plugin()})
    assert (
        hub.fails("auth", "mine", stdin="wrong-token\n")
        == "Get it there.\nzero: [token] was refused.\n"
    )
    assert "This shell has MINE_TOKEN" in hub.zero("doctor", env={"MINE_TOKEN": "x"}).stdout
    assert "It is Ann's." in hub.ok("auth", "mine", stdin=" right-token\r\n")
    hub.restart()
    assert hub.data("auth")["tokens"]["mine"] == "stored"
    assert stat.S_IMODE((hub.home / "data/tokens.json").stat().st_mode) == 0o600
    hub.ok("auth", "mine", "--remove")
    assert hub.data("auth")["tokens"]["mine"] == "not set"


def test_an_emoji_as_json_writes_it(tmp_path):
    assert read(tmp_path, '{"default_provider": "\\ud83d\\ude00"}').core.default_provider == "😀"


def empty_with_the_old_time(path):
    """ext4 shows a truncated file's size before its time."""
    path.write_text("")
    os.utime(path, (1, 1))


def move_aside(path):
    path.rename(path.with_suffix(".yaml~"))


def write_another_section(path):
    path.write_text("budget: {day: 5}\n")


SAVES_BEGUN = [empty_with_the_old_time, move_aside, write_another_section]


@pytest.mark.parametrize("begin", SAVES_BEGUN)
@pytest.mark.parametrize(("saved", "seconds"), [("wake: [", 5), (CLEAN.replace("5", "7"), 7)])
def test_the_middle_of_a_save_never_brings_the_defaults(tmp_path, begin, saved, seconds):
    config = read(tmp_path, CLEAN)

    async def save_during_a_refresh():
        begin(config.path)
        refreshing = asyncio.create_task(config.refresh())
        await asyncio.sleep(0)
        assert config.core.wake.settle_seconds == 5
        config.path.write_text(saved)
        assert await refreshing

    asyncio.run(save_during_a_refresh())
    assert config.core.wake.settle_seconds == seconds
    assert bool(config.problem) == (seconds == 5)


@pytest.mark.parametrize("clear", SAVES_BEGUN)
def test_a_section_that_stays_away_gives_the_next_command_its_defaults(hub, clear):
    hub.ok("config", "set", "wake.max_rounds", "7")
    clear(hub.home / "config.yaml")
    assert hub.ok("config", "get", "wake.max_rounds") == "20"
