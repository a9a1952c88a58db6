import pytest
from hypothesis import given
from hypothesis import strategies as st

from zero_github.text import log_excerpt, visible


@pytest.mark.parametrize(
    ("written", "seen"),
    [
        ("a<!-- x\n\ny -->b", "ab"),
        ("a<!-- x <!-- y -->b", "ab"),
        ("a<!-->b<!--->c", "abc"),
        ("a<!\u200b-- x -->b", "ab"),
        ("a\n<!-- never closed\nx", "a"),
        ("<div>a <!-- never closed", "<div>a"),
        ("Open it with <!-- and go on", "Open it with <!-- and go on"),
        ("a\r\n\r\n[//]: # (x)\r\nb", "a\n\n\nb"),
        ("Remove `<!-- this -->`", "Remove `<!-- this -->`"),
        ("```html\n<!-- shown -->\n```\n<!-- x -->", "```html\n<!-- shown -->\n```"),
        ("\\`<!-- x -->`", "\\``"),
        ("<!-- x ` -->a`", "a`"),
        ("\ufeffa\u202eb\x1b[31m", "ab"),
        ("名前 naïve 🙂", "名前 naïve 🙂"),
    ],
)
def test_only_what_a_reader_sees_is_kept(written, seen):
    assert visible(written) == seen


@given(st.lists(st.sampled_from(["word ", "\n", "<b>", "<!-- HIDDEN -->", "<!--\nHIDDEN\n-->"])))
def test_comments_go_and_words_stay(pieces):
    seen = visible("".join(pieces))
    assert "HIDDEN" not in seen
    assert seen.count("word") == pieces.count("word ")


@given(
    st.lists(st.sampled_from(["##[error]", "##[group]Run x", "\n", "Error", "y" * 900, "\x1b[1m"]))
)
def test_a_logs_excerpt_is_bounded_and_plain(pieces):
    part = log_excerpt("".join(pieces * 20))
    assert len(part) < 3200
    assert "\x1b" not in part


def test_the_cause_leads_when_it_is_far_from_the_end():
    log = "##[group]Run make\na.c:1: error: no b\n" + "note\n" * 200 + "##[error]exit code 2\n"
    assert log_excerpt(log + "##[group]Run clean\n##[error]later").startswith(
        "a.c:1: error: no b\n…"
    )
