description: This repository's quick tests pass. `tests/run --quick` installs what they need.
when:
  changed: [/src/, /tests/, /pyproject.toml]
artifacts:
  suite:
    tests: pytest -q -n auto -m quick
    min_passed: 100
