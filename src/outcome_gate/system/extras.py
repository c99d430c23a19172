"""The optional parts of an installation."""

import os
import sys

from outcome_gate.rules.errors import Unmet
from outcome_gate.rules.states import Reason


def extra_missing(extra: str) -> Unmet:
    advice = f"In outcome-gate's checkout, run: {_install_command(extra)}"
    return Unmet(Reason.EXTRA_MISSING, f"this needs outcome-gate[{extra}]. {advice}")


def _install_command(extra: str) -> str:
    installed_by_script = os.path.exists(os.path.join(sys.prefix, "extras"))
    if installed_by_script:
        return f"OUTCOME_GATE_EXTRAS={extra} ./install.sh"
    return f"{sys.executable} -m pip install '.[{extra}]'"
