"""outcome-gate checks an agent's "done" against evidence outside the agent's words."""

__version__ = "0.2.0"
__all__ = [
    "BadInput",
    "Finding",
    "Gate",
    "GateError",
    "NotVerified",
    "Result",
    "Run",
    "start",
    "start_async",
    "verify",
    "verify_async",
]

# What `python -c` is given to start the command. `-m` would import runpy on every event.
ENTRY = "from outcome_gate.__main__ import main; main()"

TYPE_CHECKING = False
if TYPE_CHECKING:
    from outcome_gate.api import (
        Finding,
        Gate,
        NotVerified,
        Result,
        Run,
        start,
        start_async,
        verify,
        verify_async,
    )
    from outcome_gate.rules.errors import BadInput, GateError
else:

    def __getattr__(name: str) -> object:
        """The hook imports this package on every event, and needs none of the API."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from outcome_gate import api

        return getattr(api, name)
