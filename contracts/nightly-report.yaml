params: [day]
artifacts:
  report:
    file: out/${day}.json
    identity: {/day: "${day}"}
    validator: report-schema-v3
