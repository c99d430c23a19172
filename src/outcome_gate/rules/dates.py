"""`${today}` and `${yesterday}`."""

from __future__ import annotations

import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from outcome_gate.rules.contract import Params

NAMES = ("today", "yesterday")
_ISO = "%Y-%m-%d"
_NOON = 12


def at(moment: float) -> Params:
    """Local dates. A day may have 23 or 25 hours, so yesterday is found by the calendar."""
    today = time.localtime(moment)
    noon_before = (today.tm_year, today.tm_mon, today.tm_mday - 1, _NOON, 0, 0, 0, 0, -1)
    yesterday = time.localtime(time.mktime(noon_before))
    return {"today": time.strftime(_ISO, today), "yesterday": time.strftime(_ISO, yesterday)}


def around(dates: Params, params: Params) -> Params:
    """Both together. A param may be set to a date, and wins over one of its own name."""
    by_placeholder = {f"${{{name}}}": date for name, date in dates.items()}
    return dates | {name: by_placeholder.get(value, value) for name, value in params.items()}
