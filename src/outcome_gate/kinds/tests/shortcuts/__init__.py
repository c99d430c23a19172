"""Finds code that stands in for work: hard-coded answers, and stubs."""
