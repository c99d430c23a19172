"""A test suite as evidence: its report, and the tests that it had when the run started."""
