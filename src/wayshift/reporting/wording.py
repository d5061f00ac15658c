"""Numbers and lists as a reader would write them."""

from collections.abc import Sequence

import numpy as np


def amount(value: float, unit: str = "", signed: bool = False) -> str:
    """Three significant digits, or a whole number from 100 up."""
    size = abs(value)
    digits = (
        f"{size:,.0f}"
        if size >= 100
        else np.format_float_positional(size, 3, fractional=False, trim="-")
    )
    sign = "\N{MINUS SIGN}" if value < 0 else "+" if signed and value else ""
    return f"{sign}{digits} {unit}".rstrip()


def percent(share: float, signed: bool = False) -> str:
    if 0 < abs(share) < 1e-4:
        return "under 0.01%"
    return amount(round(100 * share, 1 if abs(share) >= 0.01 else 2), signed=signed) + "%"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(words: Sequence[str], most: int = 3) -> str:
    """ "a, b and c", or "a, b and 5 more"."""
    if len(words) > most:
        words = [*words[: most - 1], f"{len(words) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
