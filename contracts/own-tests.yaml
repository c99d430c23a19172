description: This repository's own tests pass. tests/run installs what they need.
when:
  changed: [/src/, /tests/, /pyproject.toml]
artifacts:
  suite:
    tests: pytest -q -n auto -m "not slow"
    min_passed: 300
