import time
from email.utils import formatdate

import pytest

from zero_hub.api import parse_retry_after


@pytest.mark.parametrize(
    ("header", "seconds"),
    [("90", 90), ("0", 0), (formatdate(0, usegmt=True), 0), ("", None), ("-5", None), ("²", None)],
)
def test_retry_after(header, seconds):
    assert parse_retry_after(header) == seconds


def test_retry_after_as_a_date():
    header = formatdate(time.time() + 3600, usegmt=True)
    assert parse_retry_after(header) == pytest.approx(3600, abs=200)
