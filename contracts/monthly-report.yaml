when:
  task: write*monthly report
  prompt: write*monthly report
artifacts:
  report:
    file: out/report.json
    identity: {/kind: monthly}
    validator: report-schema-v3
