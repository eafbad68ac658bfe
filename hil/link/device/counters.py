"""Signals from the autopilot that show a restart: `uptime` and `boot_count`."""

import math

UPTIME, BOOT_COUNT = "uptime", "boot_count"

_RANGES = (2**8, 2**15, 2**16, 2**31, 2**32)
_SCALES = (0.1, 0.01, 1e-3, 1e-6)


class BootCount:
    def __init__(self) -> None:
        self._last = math.nan

    def restart_shown(self, value: float, now: float) -> str:
        """The evidence in words, if this reading shows one."""
        last, self._last = self._last, value
        changed = value != last and not math.isnan(last)
        return f"its {BOOT_COUNT} went from {last:.10g} to {value:.10g}" if changed else ""


class Uptime:
    """In any unit. A counter that wraps round is no restart."""

    def __init__(self) -> None:
        self._last = self._changed_at = math.nan
        self._largest_step = self._risen = self._risen_s = 0.0

    def restart_shown(self, value: float, now: float) -> str:
        """The evidence in words, if this reading shows one."""
        last, passed_s = self._last, now - self._changed_at
        if value == last:
            return ""
        self._last, self._changed_at = value, now
        if value > last:
            self._largest_step = max(self._largest_step, value - last)
            self._risen, self._risen_s = self._risen + value - last, self._risen_s + passed_s
        if not 0 <= value < last:  # a signed counter wraps to below 0
            return ""
        could_rise = 2 * self._largest_step + 1.5 * passed_s * self._risen / (self._risen_s or 1)
        is_whole = float(last).is_integer() and float(value).is_integer()
        ends = [size * scale for size in _RANGES for scale in ((1,) if is_whole else _SCALES)]
        wrapped = any(last < end <= last - value + (could_rise or last / 100) for end in ends)
        out_of_order = value > max(last / 2, could_rise)  # as datagrams may come
        if wrapped or out_of_order:
            return ""
        return f"its {UPTIME} fell from {last:.10g} to {value:.10g}"
