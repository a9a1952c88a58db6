"""What a source says of a pull request is checked before it is stored."""

import asyncio
from types import SimpleNamespace

import pytest

from zero_hub.api import Batch, Blocker, CheckSummary, PullStatus
from zero_hub.follows import batch_checks


def checked(pull):
    source = SimpleNamespace(poll=lambda topic, cursor, ctx: Batch(pull=pull))
    read = batch_checks.read(source, "t", None, None, lambda text: text.replace("s3cret", "***"))
    return asyncio.run(read).pull


def test_its_text_is_made_safe():
    given = PullStatus(
        url="u", number=1, title="\x1b[31mA\nB", checks=CheckSummary(failing=["s3cret"])
    )
    pull = checked(given)
    assert (pull.title, pull.checks.failing) == ("A B", ("***",))


@pytest.mark.parametrize(
    ("pull", "cause"),
    [
        ({"number": 1}, "must be a PullStatus, not dict"),
        (PullStatus(url="u", number="1"), r"\$.number"),
        (PullStatus(url="u", number=1, state="opened"), r"\$.state"),
        (PullStatus(url="u", number=1, ready=True, state="merged"), "must be open"),
        (
            PullStatus(url="u", number=1, ready=True, blockers=(Blocker("draft", ""),)),
            "no blockers",
        ),
    ],
)
def test_a_wrong_one_is_refused_with_the_cause(pull, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        checked(pull)
