import pytest
from hypothesis import given
from hypothesis import strategies as st

from zero_hub.api import InvalidInput, format_duration, parse_duration, plain


@pytest.mark.parametrize(
    ("typed", "seconds"),
    [
        ("45s", 45),
        ("90m", 5400),
        ("1h30m", 5400),
        (" 1H 30 min", 5400),
        ("1.5 hours", 5400),
        ("2d", 172800),
        ("2", 120),
    ],
)
def test_durations(typed, seconds):
    assert parse_duration(typed, 60) == seconds


@pytest.mark.parametrize(
    "typed",
    ["", "-5", "-5m", "soon", "5 months", "1h30", "nan", "1e9", "9999999d", "1s" * 500 + "x"],
)
def test_what_is_not_a_duration(typed):
    with pytest.raises(InvalidInput):
        parse_duration(typed, 60)


@given(st.integers(0, 10**8))
def test_a_written_duration_reads_back_to_within_its_smaller_unit(seconds):
    assert seconds * 0.95 <= parse_duration(format_duration(seconds)) <= seconds


@given(st.text() | st.text("a\x1b[]0;m\x07\r\n\x9b"))
def test_plain_text_has_no_controls_and_stays_as_it_is(text):
    cleaned = plain(text)
    assert not [c for c in cleaned if (c < " " and c not in "\n\t") or "\x7f" <= c <= "\x9f"]
    assert plain(cleaned) == cleaned
