"""Estimates what each of Codex's model calls cost, since it reports only tokens."""

import contextlib
import hashlib
import sys
from collections import Counter
from importlib.metadata import version
from pathlib import Path

import msgspec

from zero_hub.api import Context
from zero_hub.api.agents import Json, Program, Spent, output_of

Steps = list[tuple[int, float]]
"""Dollars for a million tokens, each with the size of prompt above which it applies."""


class Prices(msgspec.Struct, frozen=True):
    input: Steps
    cache_read: Steps
    cache_write: Steps
    output: Steps


async def prices_of(model: str, ctx: Context) -> Prices:
    """They are looked up offline, once for each model and version of the library."""
    key = hashlib.sha256(f"{version('genai-prices')} {model}".encode()).hexdigest()[:16]
    saved = ctx.folder / f"prices-{key}.json"
    with contextlib.suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode(saved.read_bytes(), type=Prices)
    lookup = Program((sys.executable, "-P", str(Path(__file__).with_name("price_lookup.py"))), {})
    printed = await output_of(lookup, model)
    with contextlib.suppress(OSError):
        saved.write_text(printed, "utf-8")
    return msgspec.json.decode(printed, type=Prices)


def cost_of(tokens: Counter[str], prompt_size: int, prices: Prices) -> float:
    """Codex counts cached tokens within the input, and reasoning within the output."""
    read, written = tokens["cachedInputTokens"], tokens["cacheWriteInputTokens"]
    parts = [
        (max(tokens["inputTokens"] - read - written, 0), prices.input),
        (read, prices.cache_read),
        (written, prices.cache_write),
        (tokens["outputTokens"], prices.output),
    ]
    return sum(count * _rate(steps, prompt_size) for count, steps in parts) / 1_000_000


def _rate(steps: Steps, prompt_size: int) -> float:
    return next((rate for above, rate in reversed(steps) if prompt_size > above), steps[0][1])


class CodexCostMeter:
    """Follows the token totals of a thread and of its subagents' threads."""

    def __init__(self, ctx: Context) -> None:
        self._ctx = ctx
        self._prices: dict[str, Prices] = {}
        self._totals: dict[str, Counter[str]] = {}

    async def use_model(self, thread: str, model: str) -> None:
        self._prices[thread] = await prices_of(model, self._ctx)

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
