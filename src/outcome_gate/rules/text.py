"""Text from users and programs, made safe to show."""

import re

COLOURS = r"\x1b\[[0-9;]{0,40}m"
CONTROLS = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"


def printable(text: str) -> str:
    """Nothing that is left can steer a terminal or fail to encode."""
    if text.replace("\n", "").isprintable():
        return text
    return re.sub(CONTROLS, "\ufffd", re.sub(COLOURS, "", text).replace("\r\n", "\n"))


def clip(text: str, most: int) -> str:
    """Keep the start, which says what it is, and the end, where programs sum up."""
    if len(text) <= most:
        return text
    start = max(most - 5, 0) * 2 // 5
    return f"{text[:start]} ... {text[len(text) - max(most - 5 - start, 0) :]}"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def quoted_command(command: str | list[str]) -> str:
    return f"`{command.strip() if isinstance(command, str) else ' '.join(command)}`"
