"""The life of a run: its start, its verification and a person's decisions on it."""
