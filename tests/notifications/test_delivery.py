import time

import pytest

from tests.support.mishaps import Notices, at_rest, run
from tests.support.phone import labels
from zero_hub.api import InvalidInput, TryLater
from zero_hub.api.agents import Ending, Outcome
from zero_hub.notifications.time_of_day import is_quiet
from zero_hub.testing import wait_for


def status(hub):
    return next(row for row in hub.data("phone")["channels"] if row["name"] == "pager")


def time_in(hub, minutes):
    return time.strftime("%H:%M", time.localtime(hub.now() + minutes * 60))


def test_a_released_notifier_gets_the_command_and_is_retried(start_hub):
    class Flaky(Notices):
        failures = 1

        async def notify(self, notice, ctx):
            self.failures -= 1
            if self.failures >= 0:
                raise OSError("no display")
            await super().notify(notice, ctx)

    flaky = Flaky()
    hub = start_hub({"flaky": flaky})
    hub.ok("run", "--why", "To try", "--async", "--agent", "bot", "rm -r build")
    assert wait_for(lambda: hub.advance(1) or flaky.sent) == [
        ("bot asks", "Allow this command? rm -r build")
    ]


def test_an_outage_and_a_restart_lose_nothing_and_repeat_nothing(hub, pager):
    early = hub.ok("ask", "Early?", "--async")
    shown = pager.notice("Early?")
    pager.error = TryLater("It is down.")
    hub.ok("answer", early, "Fine")
    hub.ok("answer", hub.ok("ask", "Moot?", "--async"), "Yes")
    hub.ok("ask", "Late?", "--async")
    hub.agent.script = lambda turn: hub.ok("note", "up", "--needs", "Merge it", task=turn.task)
    hub.spawn("Ship")
    wait_for(lambda: status(hub)["trouble"] == "It is down.")
    hub.stop()
    pager.error = None
    hub.start()
    assert pager.ending(shown).outcome == "Answered: Fine"
    hub.restart()
    hub.ok("ask", "Last?", "--async")
    pager.notice("Last?")
    assert [n.text.split("\n")[0] for n in pager.sent] == ["Early?", "Late?", "Merge it", "Last?"]
    assert len(pager.ended) == 1


def test_a_notice_that_the_service_refuses_blocks_no_other(hub, pager):
    pager.error = InvalidInput("It is too long.")
    hub.ok("ask", "Refused?", "--async")
    wait_for(lambda: status(hub)["trouble"])
    pager.error = None
    hub.ok("ask", "Taken?", "--async")
    wait_for(lambda: hub.advance(1) or pager.sent)
    assert [notice.card.question for notice in pager.sent] == ["Taken?"]


def test_a_flood_is_one_message_whose_cards_can_be_called_for(hub, pager):
    pager.error = TryLater("It is down.")
    for number in range(25):
        hub.ok("ask", f"Question {number}?", "--async", "--agent", "bot")
    pager.error = None
    hub.advance(61)
    flood = pager.notice("20 cards")
    assert len(pager.sent) == 6
    assert flood.text.startswith("bot asks: Question 5?\n")
    assert "And 5 more." in flood.text
    assert pager.tap(flood, "Send the next cards") == "Sending 5 of 20."
    assert pager.type("Nine", on=pager.notice("Question 9?\n\nReply")) == "Answered: Nine"
    assert len(pager.sent) == 11


def test_cards_that_are_answered_make_no_flood(hub, pager):
    for number in range(8):
        hub.ok("ask", f"Question {number}?", "--async")
        pager.type("Yes", on=pager.notice(f"Question {number}?"))
    assert all(notice.card for notice in pager.sent)


def test_quiet_hours_hold_the_phone_alone_until_they_end(start_hub, pager):
    desk = Notices()
    hub = start_hub({"pager": pager, "desk": desk})
    hub.configure(phone={"quiet_hours": f"{time_in(hub, -5)}-{time_in(hub, 120)}"})
    pager.pair(hub)
    hub.ok("ask", "At night?", "--async", "--agent", "bot")
    wait_for(lambda: desk.sent)
    hub.advance(90 * 60)
    hub.ok("ask", "At dawn?", "--async")
    assert (status(hub)["quiet"], status(hub)["waiting"], pager.sent) == (True, 2, [])
    hub.advance(31 * 60)
    assert labels(pager.notice("At dawn?")) == ["Decline"]
    missed = pager.notice("At night?\n\nExpired with no answer.")
    assert pager.type("Better late", on=missed) == "Answered: Better late"


@pytest.mark.parametrize(("hour", "quiet"), [(21, False), (22, True), (3, True), (7, False)])
def test_quiet_hours_cross_midnight(hour, quiet):
    assert is_quiet("22:00-7:00", time.mktime((2026, 3, 3, hour, 0, 0, 0, 0, -1))) is quiet


def test_a_wrong_time_is_refused(hub):
    assert "like 22:00-07:00" in hub.fails("config", "set", "phone.quiet_hours", "10pm")
    assert "like 07:30" in hub.fails("config", "set", "phone.summary_at", "25:00")


def test_the_summary_comes_once_a_day(hub, pager):
    hub.ok("config", "set", "phone.summary_at", time_in(hub, 60))
    hub.advance(3660)
    assert pager.notice("Summary").text.startswith("In the last 24 hours: 0 merged")
    hub.restart()
    hub.ok("phone", "test")
    assert [notice.title for notice in pager.sent] == ["Summary", "Test card from Zero"]
    hub.advance(86400)
    assert wait_for(lambda: pager.sent[2:])[0].title == "Summary"


def test_a_stall_a_failure_and_an_end_are_told(hub, pager):
    def finish(turn):
        refusal = hub.fails("done", "Shipped", task=turn.task)
        return hub.ok("done", "Shipped", "--confirm", refusal.split()[-1], task=turn.task)

    hub.agent.script = finish
    hub.spawn("Ship")
    run(hub, "Which one?", "--label", "Pick")
    wait_for(lambda: hub.advance(1) or pager.sent[1:])
    assert {(notice.title, notice.text) for notice in pager.sent} == {
        ("Ship is done", "Shipped"),
        ("Pick has stalled", "Which one?"),
    }
    build = run(hub, Outcome(Ending.FAILED, "It broke."), "--label", "Build")

    def skip_to_the_retry():
        at_rest(hub, build)  # Time that passed in a turn would count as its silence.
        hub.advance(600)

    failed = wait_for(lambda: skip_to_the_retry() or pager.sent[2:])[0]
    assert failed.title == "Build failed"
    assert "It broke." in failed.text
    pager.type("Try again", on=failed)
    assert wait_for(lambda: skip_to_the_retry() or pager.sent[3:])[0].title == "Build failed"
