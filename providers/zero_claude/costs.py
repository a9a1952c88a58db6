"""Turns the running totals of one Claude Code process into what it has newly spent."""

from zero_hub.api.agents import Json, Spent, Usage

_TOKENS = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")


def totals_in_result(result: Json) -> Usage:
    return _totals(result.get("total_cost_usd"), result.get("modelUsage"))


def totals_in_reply(reply: Json) -> Usage | None:
    """Those in the answer to `get_usage`, or None if it was refused."""
    match reply:
        case {"response": {"session": {"total_cost_usd": int() | float() as cost} as session}}:
            return _totals(cost, session.get("model_usage"))
    return None


def _totals(cost: float | None, by_model: Json | None) -> Usage:
    used = (by_model or {}).values()
    return Usage(cost, sum(each.get(kind) or 0 for each in used for kind in _TOKENS))


class ClaudeCostMeter:
    """A resumed or forked process starts from the totals last saved, which a kill leaves behind."""

    def __init__(self, start: Usage | None) -> None:
        self._seen = start
        """None if the start is not known. The hub then has to work with the totals."""

    def count(self, totals: Usage, *, is_final: bool) -> Spent | Usage:
        seen = self._seen
        if seen is None:
            return totals if is_final else Spent()
        if (totals.tokens or 0) < (seen.tokens or 0):  # a later reading overtook it
            return Spent()
        self._seen = totals
        return totals.since(seen)
