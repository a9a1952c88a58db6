"""How far the real CLIs spend past a cap, with a scripted model that never ends its turn.

The model answers at once and each command is `true`, which leaves the least time to stop in.
Every request that reaches the model counts as paid for, even one that is cancelled. The cap lies
just above a whole number of calls, where the overshoot is largest. Needs `make tools`.
"""

from benchmarks.harness import report, scratch_hub
from tests.support import clis
from tests.support.model import ScriptedModel
from tests.support.spending import CALL_COST, subagent_call
from tests.support.steps import Shell

CAP_IN_CALLS = 8.01
ROUNDS = 2


def overspent(cli: str, *, subagent: bool) -> float:
    """In model calls."""
    model = ScriptedModel()
    try:
        with scratch_hub() as hub:
            model.install(hub, cli)
            model.default = Shell("true")
            model.script(*([subagent_call(cli)] if subagent else []))
            level = "approval-required" if cli == "claude" else "auto"
            cap = f"{CALL_COST[cli] * CAP_IN_CALLS:.8f}"
            hub.ok("spawn", "Go on for ever", "--budget", cap, "--permissions", level)
            assert hub.next_ask()["kind"] == "budget"
        return len(model.requests) - CAP_IN_CALLS
    finally:
        model.close()


def run() -> None:
    for cli in clis.NAMES:
        for subagent in (False, True):
            running = 2 if subagent else 1
            past = sorted(overspent(cli, subagent=subagent) for _ in range(ROUNDS))
            report(
                f"Spent past a budget: {cli}{', with a subagent' if subagent else ''}",
                f"{', '.join(f'{each:.2f}' for each in past)} model calls",
                f"{running}, one for each running agent",
                past[-1] <= running,
            )
