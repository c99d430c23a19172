artifacts:
  commit:
    git: {pushed: true, touches: [src/, tests/]}
