- id: outcome-gate
  name: outcome-gate
  description: Judges the branch that is pushed by its base's contracts.
  entry: outcome-gate verify
  args: [--base=origin/HEAD]
  language: python
  stages: [pre-push]
  always_run: true
  pass_filenames: false
  verbose: true
  minimum_pre_commit_version: 3.2.0
