"""The toolkit as a forge's plugin uses it, with no forge."""

import pytest
from msgspec import structs

from zero_hub.api import forges

HEAD, MERGE = "a" * 40, "b" * 40
ITEM = forges.ItemSnapshot(
    node="1",
    url="https://forge.example/acme/app/pulls/12",
    repo="acme/app",
    number=12,
    state="open",
    title="Add a thing",
    body="",
    author="alice",
    trusted=True,
    updated=1000,
    stamp="",
    head=HEAD,
    base="main",
    pull=forges.PullDetails(head_branch="topic", merge_commit=MERGE),
)


@pytest.fixture
def cursor():
    return forges.ForgeCursor(forges.seen_item(ITEM), checks=forges.SeenChecks(HEAD))


def read(cursor, now, outcome, *, complete=True):
    check = forges.CheckSnapshot(key="s1", identity="ci", name="ci", outcome=outcome, attempt="1")
    news = forges.update_item(cursor, ITEM, None, "alice", now)
    news.add(forges.update_merge(cursor, forges.MergeSnapshot(state="clear"), [], {}))
    news.add(forges.update_checks(cursor, {"s": [check]}, {}, now, 5))
    news.add(forges.update_verdict(cursor, now, complete=complete))
    cursor.serial += 1
    return [event.text for event in news.events]


def test_it_is_ready_only_when_a_whole_read_has_confirmed_the_checks(cursor):
    assert read(cursor, 1000, "running") == []
    assert read(cursor, 1010, "passed") == ["All checks passed on aaaaaaa (1)"]
    assert forges.next_change(cursor) == 1010
    assert read(cursor, 1020, "passed", complete=False) == []
    assert not forges.pull_status(cursor).ready
    assert read(cursor, 1030, "passed") == ["Ready to merge at aaaaaaa: checks: 1 passed"]
    assert read(cursor, 1040, "passed", complete=False) == []
    status = forges.pull_status(cursor)
    assert (status.ready, status.waits_for, status.waiting_since) == (True, "maintainer", 1030)
    assert forges.next_change(cursor) is None


def test_a_rerun_that_passes_again_makes_it_ready_again(cursor):
    for now, outcome in enumerate(["running", "passed", "passed"]):
        read(cursor, 1000 + 10 * now, outcome)
    assert read(cursor, 1030, "running") == [
        "No longer ready to merge at aaaaaaa: 1 check pending: ci"
    ]
    assert read(cursor, 1040, "passed") == ["All checks passed on aaaaaaa (1)"]
    assert read(cursor, 1050, "passed") == ["Ready to merge at aaaaaaa: checks: 1 passed"]


@pytest.mark.parametrize(
    ("message", "reverts"),
    [
        (f"Undo it\n\nThis reverts commit {MERGE}.", True),
        (f"Undo it\n\nThis reverts commit {HEAD[:10]}.", True),
        ("Undo it (#13)\n\nReverts acme/app#12", True),
        ('Revert "Add a thing (#12)" (#13)', True),
        ('Revert "Revert "Add a thing (#12)" (#13)"', False),
        ("Undo it\n\nReverts acme/app#123", False),
        ("Undo it\n\nReverts acme/other#12", False),
        (f"Undo it\n\nThis reverts commit {'c' * 40}.", False),
        ("Build on #12", False),
    ],
)
def test_what_counts_as_a_revert(cursor, message, reverts):
    cursor.item = structs.replace(cursor.item, state="merged")
    found = forges.revert_events(cursor, [forges.CommitSnapshot("d" * 40, message)])
    assert len(found.events) == reverts
