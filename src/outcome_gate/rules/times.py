"""How times are written, and how exact a file's time is."""

import time


def timestamp(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def clock_slack(time_ns: int) -> float:
    """How far, in seconds, a file's time can lag the wall clock. Some file systems round to 2 s."""
    return 0.02 if time_ns % 10**7 else 2.0


def latest_moment(time_ns: int) -> float:
    """When, at the latest, a file was given this time. The kernel's clock ticks every 10 ms."""
    return time_ns / 1e9 + (0.01 if time_ns % 10**7 else 2.0)
