"""The `tests` kind: a suite's reports, and the tests that it had when the run started."""
