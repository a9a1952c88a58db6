"""Parses a team's issues by label, state or assignee, such as `linear:ENG label:agent`."""

import re
from dataclasses import dataclass

from zero_hub.api import InvalidInput

_TEAM = re.compile(r"linear:([a-z][a-z0-9]{0,9})(?:\s+(.*))?", re.IGNORECASE | re.ASCII | re.DOTALL)
_TERM = re.compile(r'(?:"[^"]*"?|[^\s"])+')
_VALUE = r'(?:"[^"]+"|[^\s",]+)'
_KNOWN = re.compile(rf"(?:label|state|assignee):{_VALUE}(?:,{_VALUE})*")


@dataclass(frozen=True)
class TeamTarget:
    team: str
    terms: tuple[str, ...]

    @property
    def topic(self) -> str:
        return " ".join([f"linear:{self.team}", *self.terms])

    def filters(self) -> list[tuple[str, tuple[str, ...]]]:
        """Each qualifier, with the values of which any will do."""
        if unknown := [term for term in self.terms if not _KNOWN.fullmatch(term)]:
            raise InvalidInput(
                f"A team's issues cannot be chosen by `{unknown[0]}`.",
                'Use label, state or assignee, as in `label:bug state:"In Review" assignee:@me`.',
            )
        parts = (term.partition(":") for term in self.terms)
        return [
            (name, tuple(v.strip('"') for v in re.findall(_VALUE, of))) for name, _, of in parts
        ]


def parse_team(target: str) -> TeamTarget | None:
    if not (found := _TEAM.fullmatch(target.strip())):
        return None
    terms = _TERM.findall((found[2] or "").lower())
    spelt = {re.sub(r'"([\w@.-]+)"', r"\1", re.sub("^status:", "state:", term)) for term in terms}
    return TeamTarget(found[1].upper(), tuple(sorted(spelt)))
