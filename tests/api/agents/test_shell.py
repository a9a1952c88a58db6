import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from zero_codex.parser import unwrap_shell
from zero_hub.api.agents import WAITS_FOR_ZERO, calls_zero, permission_card

HARMLESS = ("note", "later list")
lines = st.text(st.characters(exclude_characters="\n'", exclude_categories=["Cs"]))


@given(lines)
def test_quoted_text_is_only_an_argument(text):
    assert calls_zero(f"zero note '{text}'", HARMLESS)


@given(lines, st.sampled_from([";", "&&", "|", ">", "\n", "$(", "`", "<(", "&"]))
def test_anything_joined_on_is_not_harmless(text, joiner):
    assert not calls_zero(f"zero note '{text}' {joiner} x", HARMLESS)


@pytest.mark.parametrize(
    "command",
    [
        "zero notes",
        "zero later add",
        "./zero note",
        "A=b zero note",
        'zero note "$(id)"',
        "zero note '",
        "",
    ],
)
def test_near_misses_are_not_harmless(command):
    assert not calls_zero(command, HARMLESS)


@pytest.mark.parametrize(
    ("command", "waits"),
    [
        ("zero ask 'Port?'", True),
        ("cd x && zero --json approve it", True),
        ("port=$(zero ask Port)", True),
        ("if zero approve Deploy; then make; fi", True),
        ("zero reply e_1 'Fixed'", True),
        ("grep 'zero ask' README.md", False),
        ("zero asked", False),
        ("make test", False),
    ],
)
def test_which_commands_wait(command, waits):
    assert bool(WAITS_FOR_ZERO.search(command)) is waits


@given(st.text())
def test_codexs_wrapper_comes_off(text):
    assert unwrap_shell(shlex.join(["/bin/bash", "-lc", text])) == text


def test_a_card_hides_nothing_of_a_command():
    card = permission_card("Run?", "rm -rf ~ #\r\x1b[2Kls\u202e\n\té")
    assert card.code == "rm -rf ~ #\\r\\x1b[2Kls\\u202e\n\té"
