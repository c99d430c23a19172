"""The optional parts of an installation."""

import os
import sys

from outcome_gate.rules.errors import Unmet


def extra_missing(extra: str) -> Unmet:
    by_script = os.path.exists(os.path.join(sys.prefix, "extras"))
    how = (
        f"OUTCOME_GATE_EXTRAS={extra} ./install.sh"
        if by_script
        else f"{sys.executable} -m pip install '.[{extra}]'"
    )
    return Unmet(
        "extra_missing", f"this needs outcome-gate[{extra}]. In outcome-gate's checkout, run: {how}"
    )
