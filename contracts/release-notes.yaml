artifacts:
  notes:
    file: RELEASE.md
    contains: "## Upgrading"
  sign-off:
    approval: [notes]
