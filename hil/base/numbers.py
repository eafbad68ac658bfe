"""Numbers for people to read: rounded, and with no exponent."""

import math
from decimal import Decimal

NO_VALUE = "–"
MAX_DIGITS = 15
LIMIT_DIGITS = 6
_MIN_PLAIN, _MAX_PLAIN = 1e-12, 1e15  # beyond these, the zeros could not be counted


def decimal(value: float, digits: int = 3) -> str:
    """Rounded to significant digits, but never within its whole part."""
    if not _is_plain(value):
        return f"{value:.{digits}g}"
    digits = max(digits, len(f"{abs(value):.0f}"))
    return f"{Decimal(f'{value + 0.0:.{digits}g}'):f}"


def distinct(value: float, limit: float, limit_digits: int = LIMIT_DIGITS) -> tuple[str, str]:
    """Both, with enough digits to show which is the larger."""
    for count in range(3, MAX_DIGITS):
        texts = decimal(value, count), decimal(limit, max(count, limit_digits))
        shown, shown_limit = map(float, texts)
        if (shown < shown_limit, shown > shown_limit) == (value < limit, value > limit):
            break
    return texts


def number(value: float | None, digits: int = 4) -> str:
    """For a page: with spaces between the thousands, and a true minus sign."""
    if value is None or math.isnan(value):
        return NO_VALUE
    text = decimal(value, digits)
    if _is_plain(value):
        text = f"{Decimal(text):,f}"
    return text.replace(",", "\N{NARROW NO-BREAK SPACE}").replace("-", "−")


def _is_plain(value: float) -> bool:
    return value == 0 or _MIN_PLAIN <= abs(value) < _MAX_PLAIN
