"""Prints a model's list prices as JSON. It is a program so that the hub never holds the library."""

import json
import sys
from decimal import Decimal

from genai_prices import Usage, calc_price
from genai_prices.types import ModelPrice, TieredPrices

# A model that the library lacks is most often a new one, and a budget must still hold for it.
_PRICED_LIKE = "gpt-5.5"


def _list_price(model: str) -> ModelPrice:
    try:
        return calc_price(Usage(), model.rpartition("/")[2], provider_id="openai").model_price
    except LookupError:
        return calc_price(Usage(), _PRICED_LIKE, provider_id="openai").model_price


def _steps(price: Decimal | TieredPrices | None) -> list[tuple[int, float]]:
    if not isinstance(price, TieredPrices):
        return [(0, float(price or 0))]
    return [(0, float(price.base)), *((tier.start, float(tier.price)) for tier in price.tiers)]


if __name__ == "__main__":
    found = _list_price(sys.argv[1])
    prices = {
        "input": found.input_mtok,
        "cache_read": found.cache_read_mtok or found.input_mtok,
        "cache_write": found.cache_write_mtok or found.input_mtok,
        "output": found.output_mtok,
    }
    json.dump({kind: _steps(price) for kind, price in prices.items()}, sys.stdout)
