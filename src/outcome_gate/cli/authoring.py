"""Commands for those who write contracts."""

from __future__ import annotations

from argparse import Namespace

from .. import digests
from ..contracts import catalog
from ..text import plural
from . import FINE, USAGE
from .common import here, say, say_json


def lint(arguments: Namespace) -> int:
    place = here()
    found = catalog.load(place, digests.Cache(place["tree"]))
    errors = [item["problem"] for item in (found["config"], *found["contracts"].values()) if item["problem"]]
    if arguments.json:
        say_json({"contracts": list(found["contracts"]), "errors": errors})
    else:
        for error in errors:
            say(f"error: {error}")
        say(f"{plural(len(found['contracts']), 'contract')}, {plural(len(errors), 'error')}")
    return USAGE if errors else FINE
