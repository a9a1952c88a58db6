"""docs/limits.md, held against the code. A limit with a story of its own is tested beside that."""

import json
from pathlib import Path

import pytest

from tests.support.feed import Feed
from zero_browser import pool
from zero_hub import limits
from zero_hub.api import Event, InvalidInput, ToolCall
from zero_hub.config.documents import YamlDocument
from zero_hub.follows import poller
from zero_hub.profiles.definitions import from_markdown
from zero_hub.transcripts.markdown_export import excerpt
from zero_hub.transcripts.transcript import Transcript

PAGE = (Path(__file__).parents[1] / "docs/limits.md").read_text()


def many(option, count, form="{}"):
    return [f"{option}={form.format(n)}" for n in range(count)]


def table(cells):
    given = {"title": "T", "column": ["A"], "row": ["1"] * (cells - 1)}
    return ["table", f"--input-json={json.dumps(given)}"]


# The start of a row of the page, one of its figures, and a task's call of a given size.
REFUSED = [
    ("A message", 1_000_000, lambda n: ["notify", "mine", "x" * n]),
    ("A question", 140, lambda n: ["ask", "--async", "x" * n]),
    ("A question", 140, lambda n: ["ask", "--async", "Q", "--title", "x" * n]),
    ("A question", 280, lambda n: ["ask", "--async", "Q", "--body", "x" * n]),
    ("A question", 280, lambda n: ["ask", "--async", "Q", "--option=A", "--option", "x" * n]),
    ("A question", 20_000, lambda n: ["ask", "--async", "Q", "--code", "x" * n]),
    ("A question", 20_000, lambda n: ["run", "--async", "--why=W", "x" * n]),
    ("Options", 20, lambda n: ["ask", "--async", "Q", *many("--option", n)]),
    ("A label", 200, lambda n: ["spawn", "--label", "x" * n]),
    ("A label", 200, lambda n: ["spawn", "--ticket", "x" * n]),
    ("A label", 200, lambda n: ["spawn", "--effort", "x" * n]),
    ("A label", 200, lambda n: ["set", "mine", "--model", "x" * n]),
    ("A label", 200, lambda n: ["label", "--ticket", "x" * n]),
    ("A label", 200, lambda n: ["attr", "x" * n, "Value"]),
    ("A label", 200, lambda n: ["note", "Words", "--idempotency-key", "x" * n]),
    ("A note", 2_000, lambda n: ["note", "x" * n]),
    ("A note", 2_000, lambda n: ["attr", "Name", "x" * n]),
    ("A table", 20_000, table),
    ("A target", 2_000, lambda n: ["follow", "feed:".ljust(n, "x")]),
    ("`--about`", 100, lambda n: ["follow", "feed:a", *many("--about", n)]),
    ("`--about`", 200, lambda n: ["follow", "feed:a", "--about", "x" * n]),
    ("A Later item", 200, lambda n: ["later", "save", "--asked", "x" * n]),
    ("A Later item", 50, lambda n: ["later", "save", "N", *many("--link", n, "https://a.test/{}")]),
    (
        "A Later item",
        2_000,
        lambda n: ["later", "save", "N", "--link=" + "https://a".ljust(n, "a")],
    ),
    ("A search", 1_000, lambda n: ["later", "list", "x" * n]),
    ("A scratchpad", 200, lambda n: ["pad", "write", "x" * n, "Words"]),
    ("A watch", 50, lambda n: ["watch", "--file=log", *many("--alert", n)]),
    ("A watch", 1_000, lambda n: ["watch", "--file=log", "--alert", "x" * n]),
    ("A schedule", 20_000, lambda n: ["schedule", "--in=1h", "x" * n]),
]


def stated(row, figure):
    lines = [line for line in PAGE.splitlines() if line.startswith(f"| {row}")]
    return f"{figure:,}" in lines[0].replace(";", " ").split()


@pytest.fixture
def feed():
    return Feed()


@pytest.fixture
def hub(start_hub, feed):
    return start_hub({"feed": feed})


def test_the_page_has_every_limit_of_the_hubs():
    halved = {"TOOL_TEXT_CHARACTERS": "10,000", "RUN_OUTPUT_BYTES": "50 kB"}
    for name, value in vars(limits).items():
        if name.isupper():
            forms = [f" {value:,}", f" {value / 1024:g} KiB", f" {value / 1024**2:g} MiB"]
            assert any(form in PAGE for form in ([halved[name]] if name in halved else forms)), name


def test_each_size_is_taken_up_to_its_limit_and_no_further(hub):
    task = hub.spawn("x", "--label=mine")
    hub.ok("pause", task)
    for row, limit, call in REFUSED:
        assert stated(row, limit), row
        refusal = hub.fails(*call(limit + 1), task=task)
        assert f"{limit:,}" in refusal, refusal
        hub.ok(*call(limit), task=task)


def test_too_many_targets_are_refused_before_any_is_read(hub, feed, monkeypatch):
    task = hub.spawn()
    assert "1,000" in hub.fails("follow", *(f"feed:{n}" for n in range(1001)), task=task)
    assert feed.reads == 0
    monkeypatch.setattr(limits, "FOLLOWS_FOR_A_TASK", 2)
    hub.ok("follow", "feed:a", "feed:b", "feed:a", task=task)
    assert "2 things" in hub.fails("follow", "feed:c", task=task)
    hub.ok("follow", "feed:b", task=task)


def test_rows_on_a_task(hub, monkeypatch):
    monkeypatch.setattr(limits, "ROWS_ON_A_TASK", 1)
    task = hub.spawn()
    for kind, *rest in (["attr", "Value"], ["issue", "working", "Words"]):
        for _ in range(2):
            hub.ok(kind, "A-1", *rest, task=task)
        assert "at most" in hub.fails(kind, "A-2", *rest, task=task)


def test_files_past_their_limits(hub):
    def file(name, size):
        with (hub.folder / name).open("wb") as opened:
            opened.truncate(size + 1)
        return name

    (hub.home / "loops").mkdir()
    for argv, size in [
        (["spawn", "x", "--attach", file("a.png", 10 << 20)], 10 << 20),
        (["spawn", f"--input-json=@{file('a.json', 4 << 20)}"], 4 << 20),
        (["later", "save", "N", "--file", file("a.md", 1 << 20)], 1 << 20),
        (["loop", file(hub.home / "loops/a.md", 1_000_000).stem], 1_000_000),
        (["agent", "create", "a", "--description", "x " * (1 << 18)], 256 << 10),
        (["config", "set", "default_agent", "x" * 100_000], 100_000),
    ]:
        assert f"{size:,}" in hub.fails(*argv)
    assert "63 characters" in hub.fails("computer", "add", "x" * 64, "wss://127.0.0.1:1")


def test_a_change_cannot_make_the_settings_too_large_to_read(hub, monkeypatch):
    before = (hub.home / "config.yaml").read_bytes()
    monkeypatch.setattr(limits, "CONFIG_BYTES", len(before) + 100)
    assert "would be larger" in hub.fails("config", "set", "default_agent", "x" * 200)
    assert "depth" in hub.fails("config", "set", "default_agent", "[" * 51 + "]" * 51)
    assert (hub.home / "config.yaml").read_bytes() == before


def test_yaml_that_is_small_and_means_much():
    def profile(rules):
        lines = "".join(f"    a{n}: deny\n" for n in range(rules))
        return from_markdown("It", f"---\npermission:\n  bash:\n{lines}---\n".encode(), "~")

    profile(1000)
    with pytest.raises(InvalidInput, match="1000 rules"):
        profile(1001)
    doubling = "".join(f"- &a{n + 1} [*a{n}, *a{n}]\n" for n in range(20))
    with pytest.raises(InvalidInput, match="100,000 values"):
        YamlDocument("It", f"a:\n- &a0 x\n{doubling}".encode()).convert(["a"], dict)


def test_a_long_answer_keeps_both_ends_and_a_summary_is_given_the_purpose(hub):
    talk = ["sh", "-c", "echo first; yes | head -c 2000000; echo last"]
    hub.configure(providers={"talker": {"type": "exec", "command": talk}})
    task = hub.spawn("The purpose", "--provider=talker")
    answer = hub.ok("result", task)
    assert (answer[:5], answer[-4:], round(len(answer) / 1024)) == ("first", "last", 1024)
    room = limits.ERRAND_CHARACTERS
    told = hub.inside(lambda s: excerpt(s[Transcript], task, s[Transcript].end(task), room))
    assert ("The purpose" in told, room / 2 < len(told) < room + 100) == (True, True)


def test_a_long_page_in_the_browser_goes_to_a_file(tmp_path):
    shown = pool._truncate("x" * 50_001, tmp_path)
    [whole] = tmp_path.iterdir()
    assert shown == f"{'x' * 50_000}\n[1 more characters: see {whole}]"
    assert len(whole.read_text()) == 50_001


def test_what_is_shortened(hub, feed):
    def ends(size):
        return "<" + "x" * size + ">"

    def work(turn):
        turn.host.report(ToolCall("1", "Bash", ends(30_000), ends(30_000)))
        return "ok"

    hub.agent.script = work
    task = hub.spawn("x", "--follow", "feed:a")
    cut = f"<{'x' * 9_999}\n[…]\n{'x' * 9_999}>"
    assert json.dumps(hub.data("read", task)).count(json.dumps(cut)) == 2

    feed.events["feed:a"] = [Event("k", "Long", ends(200_000))]
    hub.poll()
    assert 99_990 < hub.ok("why", "e_1").count("x") < 100_010

    error = hub.fails("spawn", "--prompt-file", ends(100_000))
    assert (len(error) < 20_100, "Cannot read <" in error, "x>: " in error) == (True, True, True)

    ask = hub.ok("ask", "Q", "--async", "--agent", ends(300), "--ticket", ends(300))
    hub.ok("withdraw", ask, "--reason", ends(300))
    shown = hub.data("status", ask)
    sizes = [len(shown["agent"]), len(shown["ticket"]), len(shown["answer"]["text"])]
    assert sizes == [200, 200, 280]
    cell = hub.data("table", "T", "--column", ends(3000), task=task)["table"]["columns"][0]
    assert len(cell) == 2000


def test_a_source_that_asks_for_no_wait_is_read_a_hundred_times_a_second(hub, feed):
    hub.spawn("x", "--follow", "feed:a")
    feed.extra = {"wait": 0}
    hub.poll()

    def gap(services):
        health = services[poller.Poller].health("feed:a")
        return health.next_read - health.last_read

    assert hub.inside(gap) == pytest.approx(0.01, abs=0.001)


def test_old_keys_and_revisions_go(hub):
    first = hub.ok("spawn", "--idempotency-key=k")
    for days, same in [(29, True), (2, False)]:
        hub.advance(days * 86400)
        hub.ok("spawn", f"--idempotency-key={days}")
        assert (hub.ok("spawn", "--idempotency-key=k") == first) == same
    for revision in range(1, 52):
        hub.ok("pad", "write", "notes", revision)
    assert hub.ok("pad", "read", "notes", "--revision=2") == "2"
    hub.fails("pad", "read", "notes", "--revision=1")


def test_a_runaway_script_or_agent_is_refused_and_the_person_is_not(hub, monkeypatch):
    for name in ("TASKS_IN_USE", "WAITING_MESSAGES", "OPEN_ASKS"):
        monkeypatch.setattr(limits, name, 2)
    task, other = hub.spawn(), hub.spawn()
    hub.ok("pause", task)
    for _ in range(2):
        hub.ok("notify", task, "news")
        hub.ok("ask", "Which?", "--async", task=task)
    assert "2 messages waiting" in hub.fails("notify", task, "news")
    assert "2 messages waiting" in hub.fails("send", task, "news", task=other)
    assert "2 open asks" in hub.fails("ask", "Which?", "--async", task=task)
    assert "2 tasks" in hub.fails("spawn", "x")
    hub.ok("send", task, "from the person")
    hub.ok("ask", "Mine?", "--async", task=other)
    hub.ok("archive", other)
    hub.ok("spawn", "x")
