"""Numbers and lists as a reader would write them."""

import math
from collections.abc import Sequence
from decimal import ROUND_HALF_UP, Decimal


def rounded(number: float) -> str:
    """To the unit, or if it is small to three digits. The report's numbers.js does the same."""
    if not abs(number) < 1e15:
        return f"{number:,.0f}"
    # Sums that differ only in the order of their terms must not fall on both sides of a half.
    exact = Decimal(f"{number:.10g}" if abs(number) < 1e9 else number)
    step = Decimal(1).scaleb(min(exact.adjusted() - 2, 0))
    return f"{exact.quantize(step, ROUND_HALF_UP).normalize() + 0:,f}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def amount(value: float, unit: str = "", signed: bool = False) -> str:
    """Three significant digits, or a whole number from 100 up."""
    sign = "\N{MINUS SIGN}" if value < 0 else "+" if signed and value else ""
    return f"{sign}{rounded(abs(float(value)))} {unit}".rstrip()


def percent(share: float, signed: bool = False) -> str:
    """Only none is 0%, and only all is 100%."""
    if 0 < abs(share) < 1e-4:
        return "under 0.01%"
    if 0.999 < share < 1 and not signed:
        return "over 99.9%"
    if not math.isfinite(share):
        return amount(share, signed=signed) + "%"
    steps = 1 if abs(share) >= 1 else 10 if abs(share) >= 0.01 else 100  # to one per cent
    size = math.floor(abs(share) * 100 * steps + 0.5 + 1e-7) / steps
    return amount(math.copysign(size, share), signed=signed) + "%"


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def listed(words: Sequence[str], most: int | None = 3, joint: str = "and") -> str:
    """ "a, b and c", or "a, b and 5 more"."""
    if most and len(words) > most:
        words = [*words[: most - 1], f"{len(words) - most + 1:,} more"]
    return f" {joint} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
