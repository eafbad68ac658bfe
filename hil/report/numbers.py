"""Numbers for people to read: rounded, and with no exponent."""

import math
from decimal import Decimal

NO_VALUE = "–"
MAX_DIGITS = 15
LIMIT_DIGITS = 6
_MAX_DECIMALS = 9  # anything smaller is a rounding error
_MAX_PLAIN = 1e15  # only a model that has diverged gets here


def decimal(value: float, digits: int = 3) -> str:
    """Rounded to significant digits, but never within its whole part."""
    if not abs(value) < _MAX_PLAIN:
        return f"{value:.{digits}g}"
    digits = max(digits, len(f"{abs(value):.0f}"))
    return f"{Decimal(f'{round(value, _MAX_DECIMALS) + 0.0:.{digits}g}'):f}"


def distinct(value: float, limit: float, digits: int = 3) -> tuple[str, str]:
    """Both, with enough digits to show which is the larger."""
    for count in range(digits, MAX_DIGITS):
        texts = decimal(value, count), decimal(limit, max(count, LIMIT_DIGITS))
        shown, shown_limit = map(float, texts)
        if (shown < shown_limit, shown > shown_limit) == (value < limit, value > limit):
            break
    return texts


def number(value: float | None, digits: int = 4) -> str:
    """For a page: with spaces between the thousands, and a true minus sign."""
    if value is None or math.isnan(value):
        return NO_VALUE
    text = decimal(value, digits)
    if abs(value) < _MAX_PLAIN:
        text = f"{Decimal(text):,f}"
    return text.replace(",", "\N{NARROW NO-BREAK SPACE}").replace("-", "−")
