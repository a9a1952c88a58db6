"""Short nights of `make bench ARGS=night`, so that it keeps working and its judge can fail."""

from dataclasses import replace

import pytest

from benchmarks.night.judge import Verdict, rulings
from benchmarks.night.plan import Flaw, IssuePlan, NightPlan
from benchmarks.night.play import play
from zero_hub.operations.survey import Survey
from zero_hub.turns import prompt_builder

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]
LATER = range(900, 901)
ISSUE = IssuePlan(
    Flaw.NONE,
    labelled_at=1,
    work=1,
    checks=2,
    review=3,
    fails_test=True,
    flaky=False,
    bots=False,
    bot_finds_fault=False,
    changes_requested=False,
    reviewer_merges=False,
    closes_late=True,
    conflict_after=0,
    stranger_after=0,
    strangers_issue=False,
)


def test_by_morning_each_issue_is_merged_ready_or_shown_with_its_reason():
    issues = [
        replace(ISSUE, flaky=True, changes_requested=True, reviewer_merges=True),
        replace(ISSUE, bots=True, bot_finds_fault=True, conflict_after=3),
        replace(ISSUE, flaw=Flaw.FORGETS_PULL),
    ]
    night = NightPlan(1, issues, range(4, 12), range(18, 21), range(27, 33), [range(37, 39)])
    with play(night, minutes=120) as morning:
        ruled = rulings(morning)
    wanted = [Verdict.MERGED, Verdict.READY, Verdict.SHOWN]
    assert [each.verdict for each in ruled] == wanted, ruled
    assert "refused the token" in morning.while_token_expired


def test_the_judge_fails_a_hub_that_leaves_out_a_log_or_hides_a_stall(monkeypatch):
    event_item, around = prompt_builder.event_item, Survey.around
    monkeypatch.setattr(prompt_builder, "event_item", lambda e: replace(event_item(e), body=""))
    monkeypatch.setattr(Survey, "around", lambda *given: around(*given)._replace(waker="luck"))
    issues = [ISSUE, replace(ISSUE, flaw=Flaw.LEAVES_QUESTION)]
    with play(NightPlan(1, issues, LATER, LATER, LATER, []), minutes=20) as morning:
        assert [(each.verdict, each.truth) for each in rulings(morning)] == [
            (Verdict.HIDDEN, "its agent was not told what to do"),
            (Verdict.HIDDEN, Flaw.LEAVES_QUESTION),
        ]
