"""Models' list prices, for a CLI that gives tokens and no cost."""

import contextlib
import hashlib
import sys
from pathlib import Path

import msgspec

from zero_hub.api.agents.launch import Program
from zero_hub.api.agents.processes import output_of
from zero_hub.api.context import Context

# A model with no known price is most often a new one, and a budget must still hold for it.
_PRICED_LIKE = "gpt-5.5"


class Prices(msgspec.Struct, frozen=True):
    """Dollars for a million tokens, each after the size of prompt above which it applies."""

    input: list[tuple[int, float]]
    cache_read: list[tuple[int, float]]
    cache_write: list[tuple[int, float]]
    output: list[tuple[int, float]]

    def cost(self, prompt_size: int, *, uncached: int, read: int, written: int, out: int) -> float:
        """In dollars. `read` and `written` are the cache's tokens, and `out` includes reasoning."""

        def rate(steps: list[tuple[int, float]]) -> float:
            return next((each for above, each in steps[::-1] if prompt_size > above), steps[0][1])

        total = uncached * rate(self.input) + out * rate(self.output)
        return (total + read * rate(self.cache_read) + written * rate(self.cache_write)) / 1_000_000


async def list_prices(model: str, ctx: Context, *, guess: bool = False) -> Prices | None:
    """Look them up offline in `genai-prices`. An unknown model has None, or a `guess`."""
    from importlib.metadata import version

    or_like = _PRICED_LIKE if guess else ""
    key = hashlib.sha256(f"{version('genai-prices')} {model} {or_like}".encode()).hexdigest()[:16]
    saved, decoder = ctx.folder / f"prices-{key}.json", msgspec.json.Decoder(Prices | None)
    found: Prices | None
    try:
        found = decoder.decode(saved.read_bytes())
    except (OSError, msgspec.DecodeError):
        script = str(Path(__file__).with_name("price_lookup.py"))
        printed = await output_of(Program((sys.executable, "-P", script), {}), model, or_like)
        with contextlib.suppress(OSError):
            saved.write_text(printed, "utf-8")
        found = decoder.decode(printed)
    return found
