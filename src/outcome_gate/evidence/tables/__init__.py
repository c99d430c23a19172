"""The checks on a table. `check.py` starts them."""
