"""What the scripted model's answers cost, and how each CLI starts a subagent."""

from tests.support.steps import Tool

CALL_COST = {"claude": 0.00054, "codex": 0.00071, "opencode": 0.000114}
"""Dollars for 100 tokens in and 7 out, at the price of the model that each CLI is set up with."""


def subagent_call(cli):
    brief = {"description": "Look", "prompt": "Look around"}
    if cli == "claude":
        return Tool(
            "Agent", {**brief, "subagent_type": "general-purpose", "run_in_background": False}
        )
    if cli == "codex":
        return Tool("spawn_agent", {"message": brief["prompt"]}, "multi_agent_v1")
    return Tool("task", {**brief, "subagent_type": "general"})
