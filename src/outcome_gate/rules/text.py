"""Text from users and programs, made safe to show and to compare."""

from __future__ import annotations

import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Literal

_COLOURS = r"\x1b\[[0-9;]{0,40}m"
_CONTROLS = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
_GAP = " ... "


def printable(text: str) -> str:
    """Nothing that is left can steer a terminal or fail to encode."""
    if text.replace("\n", "").isprintable():
        return text
    uncoloured = re.sub(_COLOURS, "", text).replace("\r\n", "\n")
    return re.sub(_CONTROLS, "\ufffd", uncoloured)


def clip(text: str, most: int) -> str:
    """Keep the start, which says what it is, and the end, where programs sum up."""
    if len(text) <= most:
        return text
    room = max(most - len(_GAP), 0)
    start_length = room * 2 // 5
    end_length = room - start_length
    return text[:start_length] + _GAP + text[len(text) - end_length :]


def normalized(text: str, form: Literal["NFC", "NFKC"]) -> str:
    if text.isascii():
        return text
    import unicodedata  # Most events are spared loading it.

    return unicodedata.normalize(form, text)


def plural(count: int, noun: str) -> str:
    ending = "" if count == 1 else "s"
    return f"{count:,} {noun}{ending}"


def first_few(
    names: Sequence[str], most: int, before_rest: str = ", and ", separator: str = ", "
) -> str:
    shown = separator.join(names[:most])
    if len(names) <= most:
        return shown
    return f"{shown}{before_rest}{len(names) - most} more"


def quoted_command(command: str | list[str]) -> str:
    text = command.strip() if isinstance(command, str) else " ".join(command)
    return f"`{text}`"
