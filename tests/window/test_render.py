import io

from hypothesis import example, given
from hypothesis import strategies as st
from rich.console import Console
from rich.text import Text

from zero_hub.window.model import (
    AskData,
    EntryData,
    FollowData,
    IssueData,
    MessageData,
    TableData,
    TaskData,
    ToolCallData,
)
from zero_hub.window.render import cards, tasks, transcript
from zero_hub.window.render.primitives import VerbatimCode
from zero_hub.window.sanitize import sanitize

MARKDOWN = [
    *(
        "\n",
        "\n\n",
        " ",
        "    ",
        "\t",
        "# ",
        "> ",
        "- ",
        "1. ",
        "999999999. ",
        "```",
        "`",
        "**",
        "~~",
    ),
    *(
        "|",
        "|-|",
        "|a|\n|-|\n",
        "---",
        "[",
        "](",
        ")",
        "![",
        "<",
        ">",
        "http://",
        "http://[",
        "a",
        "漢",
    ),
    *("&#27;", "&#x202e;", "&#155;", "\\", "[b]", "[/]", "<b>", "[a]: http://b", "[a]"),
]


def rows(picture, width):
    console = Console(file=io.StringIO(), width=width)
    return ["".join(s.text for s in row) for row in console.render_lines(picture, pad=False)]


@given(st.lists(st.sampled_from(MARKDOWN), max_size=30).map("".join), st.integers(4, 60))
@example("> " * 3000 + "deep", 20)
def test_any_markdown_is_drawn_with_no_control_character(text, width):
    assert all(row.isprintable() for row in rows(transcript.render_markdown(text), width))


@given(st.text("ab 漢\n", min_size=1), st.integers(4, 12))
def test_code_keeps_every_character_at_any_width(code, width):
    drawn = "".join(
        ("\n" if row[0] == "│" else "") + row[2:] for row in rows(VerbatimCode(code), width)
    )
    assert drawn == f"\n{code}"


def test_code_hides_nothing_in_characters_that_take_no_room():
    assert rows(VerbatimCode("é\u200b\U000e0041"), 40) == ["│ é⟨U+200B⟩⟨U+E0041⟩"]


@given(
    st.lists(st.sampled_from([*MARKDOWN, "\r", "\x1b[2J", "\u0301", "👩‍💻"]), max_size=8).map(
        "".join
    ),
    st.sampled_from(["run", "plan", "held", "breaker", "of a newer hub"]),
    st.integers(4, 60),
)
def test_any_text_in_any_field_is_drawn_with_no_control_character(given, kind, width):
    odd = sanitize(given)
    ask = AskData("a", kind, odd, odd, odd, odd, odd, agent=odd, ticket=odd)
    task = TaskData(
        "t", odd, odd, odd, issues=(IssueData(odd, odd, odd),), attrs={odd: odd}, note=odd
    )
    said = [
        EntryData(1, kind, odd),
        EntryData(1, "tool", odd, call=ToolCallData(odd, odd, odd)),
        EntryData(1, "table", odd, table=TableData(odd, (odd, odd), ((odd,), (odd,) * 3))),
        EntryData(1, "wake-up", odd, causes=(MessageData("m", "event", odd, odd, odd),)),
    ]
    pictures = [
        *(draw(ask, odd, Text()) for draw in (cards.row, cards.card)),
        tasks.row(task, 3, True, 0),
        tasks.details(task, odd, odd, odd, (FollowData("t", odd, odd, trouble=odd),)),
        *(transcript.entry(each, unfolded, False) for each in said for unfolded in (False, True)),
    ]
    drawn = "".join(row for picture in pictures for row in rows(picture, width))
    assert drawn.replace("\u200d", "").isprintable()


def test_what_is_huge_is_folded_and_counted():
    wide = TableData("T", ("c",) * 100, (("x",) * 100,) * 100)
    table = "\n".join(
        rows(transcript.entry(EntryData(1, "table", "", table=wide), False, False), 120)
    )
    assert "70 more rows" in table
    assert "84 more columns" in table
    long = EntryData(1, "said", "word " * 200_000)
    assert rows(transcript.entry(long, False, False), 80)[-1] == "▸ 992,000 more characters"


def test_details_mark_a_cost_that_is_an_estimate():
    for estimated in (False, True):
        task = TaskData("t", "cache", cost=1.55, cost_estimated=estimated)
        drawn = "".join(rows(tasks.details(task, "", "", "", ()), 60))
        assert ("$1.55" in drawn, "$1.55, estimated" in drawn) == (True, estimated)
