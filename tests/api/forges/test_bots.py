import pytest
from hypothesis import given
from hypothesis import strategies as st

from zero_hub.api.forges.bots import fold_bot_text, is_all_clear


def details(title, content):
    return f"<details>\n<summary>{title}</summary>\n\n{content}\n\n</details>\n\n"


def test_working_is_folded_and_findings_stay():
    script = details("Output", "```shell\nrg '</details>'\n```\n" + "noise\n" * 500)
    fix = "```suggestion\n<p>a</p>\n\n\n\n  b\n```"
    in_file = details("a.py (1)", "`4-5`: It overflows." + details("🧰 Tools", "noise"))
    written = (
        details("🧩 Analysis chain", script)
        + "**It leaks.**\n\n"
        + details("📝 Committable suggestion", fix)
        + details("⚠️ Outside diff range comments (1)", in_file)
        + details("🤖 Prompt for AI Agents", "noise")
    )
    assert fold_bot_text(written) == (
        "[Folded: 🧩 Analysis chain]\n\n**It leaks.**\n\n"
        f"📝 Committable suggestion:\n{fix}\n\n"
        "⚠️ Outside diff range comments (1):\na.py (1):\n`4-5`: It overflows.[Folded: 🧰 Tools]\n\n"
        "[Folded: 🤖 Prompt for AI Agents]"
    )


def test_a_long_section_of_an_unknown_sort_is_kept_and_hides_nothing():
    plan = "resource " * 200
    assert fold_bot_text(details("The plan", plan) + "It leaks.") == (
        f"It leaks.\nThe plan:\n{plan}".strip()
    )


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        (
            'A<div><a href="https://x.example/?j=1"><picture><source srcset="d.png">'
            '<img alt="Fix it" src="l.png"></picture></a>&nbsp;</div>',
            "A",
        ),
        ("A [![Open](https://x.example/b.svg)](https://x.example/open)", "A"),
        ("<sub>![P1 Badge](https://x.example/p1.svg)</sub> It leaks", "P1 Badge It leaks"),
        ('See <a href="u">this</a> and [that](u)', 'See <a href="u">this</a> and [that](u)'),
        ("Drop `<img src=a>`, in List<T>", "Drop `<img src=a>`, in List<T>"),
    ],
)
def test_buttons_go(written, shown):
    assert fold_bot_text(written) == shown


@given(
    st.lists(
        st.sampled_from(["<details>", "</details>", "<summary>x</summary>", "word", "`", "\n"])
    )
)
def test_broken_markup_loses_no_words(pieces):
    assert fold_bot_text("".join(pieces * 30)).count("word") == pieces.count("word") * 30


@pytest.mark.parametrize(
    ("text", "clear"),
    [
        ("[Report](https://a.example/?x=1)\nAll modified and coverable lines are covered", True),
        ("| Name | Status |\n| shop | ![Ready](https://a.example/r.svg) [Ready](x) |", True),
        ("| shop | ✅ Ready |\n| docs | ❌ Failed |", False),
        ("✅ Deploy Preview for *shop* ready!", True),
        ("The preview of 1a2b3c4 is not ready", False),
        ("**Quality Gate passed**\n0 New issues", True),
        ("**Quality Gate passed**\n3 New issues", False),
        ("**Quality Gate passed**\n10 New issues", False),
        ("No actionable comments were generated.", True),
        ("No bugs in the parser, but the lock is never released.", False),
        ("No issues. Consider a test for the empty list.", False),
        ("No changeset found", False),
        ("The lock is never released.", False),
    ],
)
def test_is_all_clear(text, clear):
    assert is_all_clear(fold_bot_text(text)) is clear
