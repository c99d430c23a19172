// The gate's reporter for jest.
"use strict";
const { Results, plain, withoutFrames } = require("./run.cjs");

// Before a syntax error, jest gives a page of general advice.
const PREAMBLE = /^.*Test suite failed to run\n([^]*\n\s*Details:\n)?/;

module.exports = class {
  constructor() {
    this.results = new Results();
  }

  onRunComplete(_, whole) {
    const { results } = this;
    for (const { testFilePath, testResults, testExecError, failureMessage } of whole.testResults) {
      for (const test of testResults) addTest(results, testFilePath, test);
      if (testExecError) {
        const text = plain(failureMessage || testExecError.message).replace(PREAMBLE, "");
        results.add(testFilePath, [], "unloaded", withoutFrames(text), text);
      }
    }
    results.wasCutShort = whole.wasInterrupted || Boolean(whole.runExecError);
    results.end();
  }

  getLastError() {}
};

function addTest(results, file, test) {
  const titles = [...test.ancestorTitles, test.title];
  if (test.status === "failed") {
    const text = test.failureMessages.join("\n");
    results.add(file, titles, "failed", withoutFrames(text).replace(/^Error: /, ""), text);
  } else {
    results.add(file, titles, test.status === "passed" && !test.failing ? "passed" : "skipped");
  }
}
