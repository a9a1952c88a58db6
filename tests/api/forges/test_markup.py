import pytest
from hypothesis import given
from hypothesis import strategies as st

from zero_hub.api.forges import visible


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
