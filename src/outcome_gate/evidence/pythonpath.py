"""What the gate adds to the PYTHONPATH of a check. It is never a folder of the project's."""

from __future__ import annotations

import os

_INJECTED = os.path.join(os.path.dirname(__file__), "injected")


def put_first(env: dict[str, str], folder: str) -> None:
    env["PYTHONPATH"] = os.pathsep.join(filter(None, [folder, env.get("PYTHONPATH")]))


def redirect(env: dict[str, str], installed: str, tested: str) -> None:
    """An editable install of the tree `installed` then imports the tree `tested`."""
    env["OUTCOME_GATE_INSTALLED_TREE"] = installed
    env["OUTCOME_GATE_TESTED_TREE"] = tested
    put_first(env, _INJECTED)
