"""How times are written, and how exact a file's time is."""

import time

_DATE = "%Y-%m-%d"
_NOON = 12


def timestamp(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def clock_slack(time_ns: int) -> float:
    """How far, in seconds, a file's time can lag the wall clock. Some file systems round to 2 s."""
    return 0.02 if time_ns % 10**7 else 2.0


def latest_moment(time_ns: int) -> float:
    """When, at the latest, a file was given this time. The kernel's clock ticks every 10 ms."""
    return time_ns / 1e9 + (0.01 if time_ns % 10**7 else 2.0)


def dates_at(moment: float) -> dict[str, str]:
    """Local ones. A day may have 23 or 25 hours, so yesterday is found by the calendar."""
    today = time.localtime(moment)
    noon_before = (today.tm_year, today.tm_mon, today.tm_mday - 1, _NOON, 0, 0, 0, 0, -1)
    yesterday = time.localtime(time.mktime(noon_before))
    return {"today": time.strftime(_DATE, today), "yesterday": time.strftime(_DATE, yesterday)}
