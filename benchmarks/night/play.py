"""Plays a night, a minute at a time."""

import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks.night.agent import Memory, ScriptedProvider
from benchmarks.night.plan import BUDGET, MINUTES, NightPlan
from benchmarks.night.project import Project
from benchmarks.night.stepped_hub import SteppedHub
from benchmarks.night.tools import AgentTools
from tests.support.github_standin.lists import SearchStandIn

_LULL = 5
"""After this many minutes in which nothing has happened, the hub's clock moves as many at once."""


@dataclass
class Morning:
    hub: SteppedHub
    project: Project
    memories: dict[str, Memory]
    """By session."""
    while_token_expired: str = ""
    """What `zero summary` said just before the token was renewed."""


@contextmanager
def play(plan: NightPlan, minutes: int = MINUTES):
    with tempfile.TemporaryDirectory() as root, SearchStandIn() as github:
        hub = SteppedHub(Path(root))
        hub.configure(default_provider="scripted", github=github.settings | {"poll_seconds": 60})
        github.now = hub.now
        project = Project(plan, github, hub)
        tools = AgentTools(hub, project, plan.usage_limit)
        provider = hub.plugins["scripted"] = ScriptedProvider(plan.issues, tools)
        morning = Morning(hub, project, provider.memories)
        hub.start()
        try:
            _sign_in(hub, github)
            count = len(plan.issues)
            hub.ok(
                *("rule", "add", "fix", "Fix this, and open a pull request"),
                *("--on", "acme/app label:agent", "--permissions", "auto", "--budget", BUDGET),
                *("--max", max(count // 12, 2), "--per-day", count),
            )
            forge, last_change = None, 0
            for minute in range(1, minutes + 1):
                hub.move_to(minute)
                before, forge = forge, project.catch_up()
                _upset(plan, morning, minute)
                if tools.wake_due() or forge != before:
                    last_change = minute
                if hub.is_up and (minute - last_change < _LULL or minute % _LULL == 0):
                    hub.settle(tools.asleep)
                github.requests.clear()
            yield morning
        finally:
            hub.stop()


def _upset(plan, morning, minute):
    hub, github = morning.hub, morning.project.github
    if minute == plan.token_expired.start:
        github.tokens.clear()
        morning.project.mishaps["expired tokens"] += 1
    if any(minute in spell for spell in plan.hub_down):
        if hub.is_up:
            hub.crash()
            morning.project.mishaps["crashes of the hub"] += 1
    elif not hub.is_up:
        hub.start()
    elif minute >= plan.token_expired.stop and not github.tokens:
        # As an agent, since what the person has looked at counts as seen.
        morning.while_token_expired = hub.ok("summary", env={"ZERO_AGENT": "judge"})
        _sign_in(hub, github)


def _sign_in(hub, github):
    token = f"stand-in-token-{hub.minute}"
    github.tokens = {token: "alice"}
    hub.ok("auth", "github", stdin=token)
