"""Registers the gate in a project, and checks that it works there."""
