"""Reads a table in batches of rows, whatever its format. `opening.py` starts that."""
