"""Amounts of money, as people type and read them."""

import re
from typing import Literal

from zero_hub.api import InvalidInput, one_line

_AMOUNT = re.compile(r"\$?(\d{1,3}(?:,\d{3})+|\d{0,9})(\.\d{0,9})?", re.ASCII)


def exact_dollars(amount: float) -> str:
    """`$1.55`, with more places where cents would hide the amount."""
    if 0 < amount < 0.1 and round(amount, 5) != round(amount, 2):
        return f"${amount:.5f}".rstrip("0")
    return f"${amount:,.2f}"


def parse_dollars(typed: str) -> float:
    """An amount above zero, typed as `5`, `2.50` or `$5`."""
    found = _AMOUNT.fullmatch(typed.strip())
    amount = float(f"0{found[1].replace(',', '')}{found[2] or ''}") if found else 0
    if not amount:
        raise InvalidInput(
            f"{one_line(typed, 60)!r} is not a budget.",
            "Give US dollars above zero, such as 5 or 2.50. A shell drops `$5`, so omit the $.",
        )
    return amount


def parse_budget(typed: str) -> float | Literal["none"]:
    """What `--budget` takes: an amount, or `none` for no cap."""
    return "none" if typed.strip().casefold() == "none" else parse_dollars(typed)
