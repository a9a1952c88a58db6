"""Estimates what each of Codex's model calls cost, since it reports only tokens."""

from collections import Counter

from zero_hub.api import Context
from zero_hub.api.agents import Json, Prices, Spent, list_prices


def cost_of(tokens: Counter[str], prompt_size: int, prices: Prices) -> float:
    """Codex counts cached tokens within the input, and reasoning within the output."""
    read, written = tokens["cachedInputTokens"], tokens["cacheWriteInputTokens"]
    uncached, out = max(tokens["inputTokens"] - read - written, 0), tokens["outputTokens"]
    return prices.cost(prompt_size, uncached=uncached, read=read, written=written, out=out)


class CodexCostMeter:
    """Follows the token totals of a thread and of its subagents' threads."""

    def __init__(self, ctx: Context) -> None:
        self._ctx = ctx
        self._prices: dict[str, Prices] = {}
        self._totals: dict[str, Counter[str]] = {}

    async def use_model(self, thread: str, model: str) -> None:
        if prices := await list_prices(model, self._ctx, guess=True):
            self._prices[thread] = prices

    def count(self, thread: str, usage: Json, *, in_turn: bool) -> Spent:
        """What is new in a report. A thread's first total may hold its past, or its source's."""
        total, last = _tokens(usage["total"]), _tokens(usage["last"])
        before, self._totals[thread] = self._totals.get(thread), total
        first = last if in_turn else Counter()
        new = first if before is None else total - before
        prices = self._prices.get(thread) or next(iter(self._prices.values()), None)
        cost = cost_of(new, last["inputTokens"], prices) if prices else 0
        return Spent(cost, new["inputTokens"] + new["outputTokens"], estimated=True)


def _tokens(counts: Json) -> Counter[str]:
    return Counter({kind: count for kind, count in counts.items() if isinstance(count, int)})
