import pytest

from zero_hub.api.forges.edits import describe_edit, marks_addressed, only_restamps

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


@pytest.mark.parametrize(
    ("old", "new", "same"),
    [
        ("Ready: [1a2b3c4](https://a.example/1)", "Ready: [5d6e7f8](https://a.example/2)", True),
        ("| Ready | Jan 3, 2027 9:05am |", "| Ready | Jan 4, 2027 11:40pm |", True),
        ("Built at 2027-01-03T09:05:00Z", "Built at 2027-01-04T10:00:00Z", True),
        ("Building 1a2b3c4", "Ready 1a2b3c4", False),
        ("Coverage is 91% at 1a2b3c4", "Coverage is 60% at 5d6e7f8", False),
        ("The bundle has 1200000 bytes", "The bundle has 9900000 bytes", False),
        ("See a.py:10:15", "See a.py:12:15", False),
        ("The build of 1a2b3c4 failed", "The build of 5d6e7f8 failed", False),
    ],
)
def test_only_restamps(old, new, same):
    assert only_restamps(old, new) is same
