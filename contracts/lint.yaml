artifacts:
  lint:
    command: ruff check .
