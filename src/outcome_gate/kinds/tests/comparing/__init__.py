"""Runs old and new tests on old and new code, and judges what became of each old test."""
