artifacts:
  summary:
    file: out/summary.md
    validator: no-placeholders-v1
  opinion:
    judge: summary
    rubric: summary-rubric-v1
    model: sonnet
    run: [claude, -p, --tools, ""]
