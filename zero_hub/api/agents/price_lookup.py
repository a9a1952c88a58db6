"""Prints a model's list prices as JSON. It is a program so that the hub never holds the library."""

import contextlib
import json
import sys
from decimal import Decimal

from genai_prices import Usage, calc_price
from genai_prices.types import ModelPrice, TieredPrices


def _list_price(model: str) -> ModelPrice | None:
    for provider in ("openai", None):
        with contextlib.suppress(LookupError):
            return calc_price(Usage(), model.rpartition("/")[2], provider_id=provider).model_price
    return None


def _steps(price: Decimal | TieredPrices | None) -> list[tuple[int, float]]:
    if not isinstance(price, TieredPrices):
        return [(0, float(price or 0))]
    return [(0, float(price.base)), *((tier.start, float(tier.price)) for tier in price.tiers)]


def _rates(found: ModelPrice) -> dict[str, list[tuple[int, float]]]:
    return {
        "input": _steps(found.input_mtok),
        "cache_read": _steps(found.cache_read_mtok or found.input_mtok),
        "cache_write": _steps(found.cache_write_mtok or found.input_mtok),
        "output": _steps(found.output_mtok),
    }


if __name__ == "__main__":
    known = next(filter(None, map(_list_price, filter(None, sys.argv[1:]))), None)
    json.dump(_rates(known) if known else None, sys.stdout)
