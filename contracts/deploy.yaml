params:
  site: http://localhost:8000
  version: required
artifacts:
  page:
    url: ${site}/
    identity: release ${version}
    browser: {visible: main, text: Welcome}
    observe_for: 2m
