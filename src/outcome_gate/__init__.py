"""outcome-gate checks an agent's "done" against evidence outside the agent's words."""

__version__ = "0.1.0"
