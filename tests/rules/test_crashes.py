import pytest

from benchmarks.rules import through_kills


@pytest.mark.slow
def test_through_kills_no_item_starts_twice_and_none_is_missed(daemon):
    found = through_kills(daemon, items=60, kills=4)
    assert (found["twice"], found["missed"]) == (0, 0)
