from contextlib import nullcontext

import pytest

from tests.support.mishaps import Notices
from zero_hub.testing import check_notifier, notifier_contract


def test_a_notifier_that_hides_its_failures_breaks_the_contract(start_hub, monkeypatch):
    notices = Notices()
    hub = start_hub({"mine": notices})
    check_notifier(hub, "mine", lambda: str(notices.sent))

    def outage():
        monkeypatch.setattr(notifier_contract, "_SECONDS", 0.1)
        return nullcontext()

    with pytest.raises(AssertionError, match="a send that fails raises"):
        check_notifier(hub, "mine", lambda: str(notices.sent), outage)
