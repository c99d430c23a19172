"""Makes what a check saw fit to show: secrets masked first, then control characters removed, then cut."""

from __future__ import annotations

import json
import os
import re
from urllib.parse import quote, unquote

from ..text import clip, printable
from .scene import CREDENTIALS

SECRET_NAME = re.compile(r"(?i)(^|_)(API_?KEY|KEY|TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIALS?)($|_)")
URL_PASSWORD = re.compile(r"(?<=://)([^/\s:@]{0,200}):([^/\s@]{1,500})@")
SHORTEST_GUESS = 8  # A value that only its name marks as secret might be "1" or "true".
LINE_CHARACTERS = 400
TEXT_CHARACTERS = 2500


def masked(text: str, secrets: set[str]) -> str:
    guessed = (value for name, value in os.environ.items() if name in CREDENTIALS or SECRET_NAME.search(name))
    values = secrets | {value for value in guessed if len(value) >= SHORTEST_GUESS}
    values |= {unquote(password) for value in values for _, password in URL_PASSWORD.findall(value)}
    spellings = {form for value in values for form in (value, quote(value, safe=""), json.dumps(value)[1:-1])}
    for spelling in sorted(spellings, key=len, reverse=True):
        text = text.replace(spelling, "***")
    text = URL_PASSWORD.sub(r"\1:***@", clip(text, 100 * TEXT_CHARACTERS))
    return clip("\n".join(clip(line, LINE_CHARACTERS) for line in printable(text).split("\n")), TEXT_CHARACTERS)
