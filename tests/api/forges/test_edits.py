import pytest

from zero_hub.api.forges.edits import describe_edit, marks_addressed

NUMBERS = " ".join(map(str, range(60)))


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        ("Please do merge this", "Please do not merge this", "Please do {+not+} merge this"),
        ("Call `a()` here", "Call `b()` here", "Call [-`a()`-]{+`b()`+} here"),
        (
            NUMBERS,
            NUMBERS.replace(" 20 ", " x ").replace(" 22 ", " ").replace(" 57 ", " y "),
            "… 14 15 16 17 18 19 [-20-]{+x+} 21 [-22-] 23 24 25 26 27 28 …\n"
            "… 51 52 53 54 55 56 [-57-]{+y+} 58 59",
        ),
        ("```\nif a:\nb\n```", "```\nif a:\n    b\n```", "```diff\n-b\n+    b\n```"),
        ("Split on `a b`", "Split on `a  b`", "```diff\n-Split on `a b`\n+Split on `a  b`\n```"),
        ("All of it goes", "Something else entirely", ""),
    ],
)
def test_an_edit_is_told_as_its_change(old, new, told):
    assert describe_edit(old, new) == told


def test_one_word_is_found_in_a_long_text_that_repeats_itself():
    half = "the same " * 5000
    assert "[-a-]{+b+}" in describe_edit(f"{half} a {half}", f"{half} b {half}")


@pytest.mark.parametrize(
    ("new", "only_marked"),
    [
        ("It leaks.\n\n✅ Addressed in commit 2d692cf", True),
        ("It leaks.\n\n✅ Addressed in commits 44b30a6 to 25e6101", True),
        ("✅ **Resolved** \nIt leaks.", True),
        ("It leaks.\n✅ Confirmed as addressed by @alice", True),
        ("~~It leaks.~~", True),
        ("It leaks.\nNot fixed", False),
        ("It leaks.\nFixed?", False),
        ("It leaks.\nFixed in part, but see the loop", False),
        ("It leaks twice.\n✅ Addressed in commit 2d692cf", False),
    ],
)
def test_a_mark_of_addressed(new, only_marked):
    assert marks_addressed("It leaks.", new) is only_marked


def test_taking_the_mark_away_is_news():
    assert not marks_addressed("It leaks.\n✅ Addressed in commit 2d692cf", "It leaks.")
