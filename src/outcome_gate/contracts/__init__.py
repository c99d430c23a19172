"""Reads contracts and config, strictly. Only `catalog` is on the hot path."""
