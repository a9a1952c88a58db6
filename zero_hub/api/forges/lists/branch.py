"""Says when a branch turns red, and when it is green again. One red spell is one item."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

from msgspec import Struct

from zero_hub.api.forges.snapshot import CheckEvidence, CheckSnapshot
from zero_hub.api.forges.targets.items import commit_name
from zero_hub.api.forges.targets.lists import BranchTarget
from zero_hub.api.sources import NEVER, Batch, Event, Item
from zero_hub.api.text import shorten

_FORGET_SECONDS = 86400
"""A failed check that later commits do not run may be filtered by path, or may be gone."""
_REMEMBERED_COMMITS = 50


class BranchResult(Struct, array_like=True):
    """A check's latest result, on the newest commit that has one."""

    commit: int
    """Its commit's place among the heads that were seen."""
    failed: bool
    name: str
    at: float
    jobless: bool


class BranchHealth(Struct, omit_defaults=True):
    """Keep it in the cursor. Call `note` for each commit whose checks changed, then `events`."""

    MOST_COMMITS: ClassVar[int] = 5
    """On a busy branch the head's checks never end, so this many commits are still read."""
    results: dict[str, BranchResult] = {}
    red_since: str = ""
    """The commit at which it turned red."""
    serial: int = 0

    @property
    def failing(self) -> list[str]:
        """The names of the checks that keep it red."""
        return [each.name for each in self.results.values() if each.failed]

    def note(self, commit: int, checks: Sequence[CheckSnapshot], now: float) -> list[CheckSnapshot]:
        """Take all of one commit's checks, and give the failures that are news.

        `commit` counts the branch's heads, so that a slow result never replaces a newer one.
        """
        failed = {each.identity for each in checks if each.outcome == "failed"}
        news = []
        for check in checks:
            before, bad = self.results.get(check.identity), check.identity in failed
            if check.outcome not in (("failed",) if bad else ("passed", "neutral")):
                continue
            if not before or (
                before.commit <= commit and (before.commit, before.failed) != (commit, bad)
            ):
                result = BranchResult(commit, bad, check.name, now, not check.context)
                self.results[check.identity] = result
                news += [check] if bad else []
        clean = bool(checks) and all(c.outcome in ("passed", "neutral", "skipped") for c in checks)
        for identity, each in list(self.results.items()):
            lapsed = clean and (each.jobless or now - each.at > _FORGET_SECONDS)
            if each.commit < commit and (
                lapsed if each.failed else commit - each.commit > _REMEMBERED_COMMITS
            ):
                del self.results[identity]
        return news

    def events(
        self,
        name: str,
        url: str,
        failures: Sequence[tuple[str, CheckSnapshot]],
        evidence: Mapping[str, CheckEvidence],
        failed_before: Sequence[str],
    ) -> list[Event]:
        """`failures` has the commit of each that `note` gave. `evidence` is by check key.

        `name` is the branch's topic, and `failed_before` is `failing` from before this read.
        """
        events, title = [], f"{name} is red"
        for sha, check in failures:
            if not self.results.get(check.identity, _PASSED).failed:
                continue  # A later commit has mended it.
            self.red_since, self.serial = self.red_since or sha, self.serial + 1
            found, again = evidence.get(check.key, CheckEvidence()), check.name in failed_before
            listed = shorten(", ".join(self.failing), 500)
            about = f"It turned red at {self.red_since}. Failing: {listed}."
            details = [check.note, check.summary, found.findings, found.log]
            events.append(
                Event(
                    f"red/{self.serial}",
                    f"{check.name} {'still fails' if again else 'failed'} on {name}, at {sha[:7]}",
                    "" if again else "\n".join(filter(None, details)),
                    url=check.url,
                    subject=f"again/{check.identity}" if again else "",
                    patience=NEVER if again else 0,
                    item=Item(f"{name} {self.red_since}", title, about, url),
                )
            )
        if self.red_since and not self.failing:
            item = Item(f"{name} {self.red_since}", title, url=url, matches=False)
            self.red_since, self.serial = "", self.serial + 1
            events.append(
                Event(f"green/{self.serial}", f"{name} is green again", url=url, item=item)
            )
        return events

    def batch(
        self,
        target: BranchTarget,
        events: Sequence[Event],
        cursor: str,
        commits: Sequence[str],
        *,
        first: bool,
    ) -> Batch:
        """The result of a read. `commits` are those whose checks are still read."""
        failing = ", ".join(self.failing)
        return Batch(
            () if first else events,
            cursor,
            f"It is red. Failing: {failing}." if failing else "No check is failing.",
            withdraw=() if failing else ["again"],
            aliases=[commit_name(target.host, target.repo, sha) for sha in commits],
            matching=events[:1] if first else (),
        )


_PASSED = BranchResult(0, False, "", 0, False)
