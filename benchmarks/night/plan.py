"""What will go wrong in a night, drawn from a seed before it begins. Times are in minutes."""

from dataclasses import dataclass
from enum import StrEnum
from random import Random

MINUTES = 8 * 60
BUDGET = 5.0
CALL_COST = 0.06


class Flaw(StrEnum):
    """What is wrong with an issue's agent."""

    NONE = ""
    FORGETS_PULL = "forgets to open a pull request"
    FORGETS_PUSH = "forgets to push a fix"
    FORGETS_DONE = "forgets to say that it is done"
    LEAVES_QUESTION = "leaves a question in its answer"
    ASKS = "asks its person"
    HANGS = "hangs in a turn"
    DAWDLES = "always has a next step"
    LOOPS = "pushes wrong fixes"
    RUNS_AWAY = "never ends its turn"
    CRASHES_ONCE = "crashes as it opens its pull request"
    CRASHES_ALWAYS = "crashes in every turn"


@dataclass(frozen=True)
class IssuePlan:
    flaw: Flaw
    labelled_at: int
    work: int
    checks: int
    review: int
    """How often the reviewer looks. 0 is never."""
    fails_test: bool
    flaky: bool
    bots: bool
    bot_finds_fault: bool
    """Whether one of those bots has a finding, which only its plain comment tells."""
    changes_requested: bool
    reviewer_merges: bool
    """Otherwise it is left for the person, who is asleep."""
    closes_late: bool
    """Whether a poll falls between the merge and the closing of the issue."""
    conflict_after: int
    stranger_after: int
    strangers_issue: bool


@dataclass(frozen=True)
class NightPlan:
    seed: int
    issues: list[IssuePlan]
    red_base: range
    usage_limit: range
    token_expired: range
    hub_down: list[range]


def draw(count: int, seed: int) -> NightPlan:
    """Four in ten agents have a flaw, and the flaws are dealt in turn so that all come up."""
    dice = Random(f"{count}/{seed}")
    deck = dice.sample([flaw for flaw in Flaw if flaw], len(Flaw) - 1)
    flaws = [deck[n % len(deck)] if n < count * 0.4 else Flaw.NONE for n in range(count)]
    dice.shuffle(flaws)

    def spell(earliest: int, latest: int, shortest: int, longest: int) -> range:
        start = dice.randint(earliest, latest)
        return range(start, start + dice.randint(shortest, longest))

    return NightPlan(
        seed,
        [_issue(dice, flaw) for flaw in flaws],
        red_base=spell(20, 150, 30, 60),
        usage_limit=spell(30, 240, 30, 60),
        token_expired=spell(30, 240, 20, 45),
        hub_down=[spell(10, 100, 1, 10), spell(120, 300, 1, 10)],
    )


def _issue(dice: Random, flaw: Flaw) -> IssuePlan:
    def chance(share: float) -> bool:
        return dice.random() < share

    return IssuePlan(
        flaw,
        labelled_at=dice.randint(1, 180),
        work=dice.randint(2, 8),
        checks=dice.randint(35, 60) if chance(0.1) else dice.randint(3, 8),
        review=0 if chance(0.08) else dice.randint(10, 40),
        fails_test=chance(0.35) or flaw in (Flaw.FORGETS_PUSH, Flaw.LOOPS),
        flaky=chance(0.2),
        bots=chance(0.5),
        bot_finds_fault=chance(0.2),
        changes_requested=chance(0.3),
        reviewer_merges=chance(0.6) or flaw is Flaw.FORGETS_DONE,
        closes_late=chance(0.5),
        conflict_after=dice.randint(2, 30) if chance(0.15) else 0,
        stranger_after=dice.randint(2, 30) if chance(0.1) else 0,
        strangers_issue=chance(0.04),
    )
