// The gate's reporter for Playwright.
"use strict";
const { Results } = require("./run.cjs");

module.exports = class {
  constructor() {
    this.results = new Results();
  }

  onBegin(config, root) {
    this.hasProjects = config.projects.length > 1;
    this.root = root;
  }

  // One file that does not load keeps all the others from running.
  onError({ message, value, stack, location }) {
    if (/^(Error: )?No tests found/.test(message)) return;
    const trace = location ? `${location.file}:${location.line}\n${stack}` : stack;
    const titles = location ? [] : ["error outside the tests"];
    const outcome = location ? "unloaded" : "failed";
    this.results.add(location && location.file, titles, outcome, message || value, trace);
    this.results.wasCutShort = true;
  }

  onEnd({ status }) {
    for (const test of this.root ? this.root.allTests() : []) this.addTest(test);
    if (status === "interrupted" || status === "timedout") this.results.wasCutShort = true;
    this.results.end();
  }

  addTest(test) {
    const [, project, , ...own] = test.titlePath();
    const titles = (this.hasProjects ? [project, ...own] : own).filter(Boolean);
    const file = fileOf(test);
    const outcome = test.outcome();
    if (outcome === "unexpected") {
      const { error = {}, status } = test.results[test.results.length - 1];
      const message = error.message || `expected to have ${test.expectedStatus}, and ${status}`;
      const trace = `${error.stack}\n${file}:${test.location.line}`;
      this.results.add(file, titles, "failed", message, trace);
    } else {
      const hasPassed = outcome !== "skipped" && test.expectedStatus === "passed";
      this.results.add(file, titles, hasPassed ? "passed" : "skipped");
    }
  }

  printsToStdio() {
    return false;
  }
};

// A helper may declare the test, and its own location is then the helper's.
function fileOf(test) {
  let outermost = test;
  while (outermost.parent && outermost.parent.location) outermost = outermost.parent;
  return outermost.location.file;
}
