// The gate's plugin for mocha. A reporter would see no file that fails to load, and no `only`.
"use strict";
const { Results, wantedFiles } = require("./run.cjs");

const isMocha = (value) => typeof value === "function" && "loadFiles" in (value.prototype || {});
const loaded = Object.values(require.cache).filter((each) => /\/mocha\/lib\//.test(each.filename));
const Mocha = loaded.map((each) => each.exports).find(isMocha);
const results = new Results();
const wanted = wantedFiles();
let unloaded = 0;

// One file at a time, so that one which fails does not take the others with it.
function patchLoading() {
  const { loadFilesAsync } = Mocha.prototype;
  if (!loadFilesAsync) return;
  Mocha.prototype.loadFilesAsync = async function (...options) {
    const { files } = this;
    for (const file of files) {
      this.files = [file];
      await loadFilesAsync.apply(this, options).catch((error) => {
        unloaded += 1;
        console.error(error);
        results.add(file, [], "unloaded", headOf(error), error.stack);
      });
    }
    this.files = files;
  };
}

function patchRun() {
  const { run } = Mocha.prototype;
  Mocha.prototype.run = function (done) {
    Mocha.prototype.run = run; // A test may run a mocha of its own.
    if (wanted.length) narrow(this.suite);
    const waiting = new Set(testsIn(this.suite));
    for (const suite of suitesIn(this.suite)) suite.bail(false);
    this.options.bail = false;
    const runner = run.call(this, (failures) => done(failures + unloaded));
    listen(runner, waiting);
    return runner;
  };
}

function listen(runner, waiting) {
  const settle = (test, outcome, error) => {
    waiting.delete(original(test));
    const details = error ? [error.message || error, error.stack] : [];
    results.add(fileOf(test), titlesOf(test), outcome, ...details);
  };
  runner.on("pass", (test) => settle(test, "passed"));
  runner.on("pending", (test) => settle(test, "skipped"));
  runner.on("fail", (failed, error) => {
    // A hook's failure is that of the tests which it keeps from running.
    const kept = failed.type === "hook" ? testsIn(failed.parent).filter((t) => waiting.has(t)) : [];
    for (const test of kept.length ? kept : [failed]) settle(test, "failed", error);
  });
  runner.on("end", () => {
    for (const test of waiting) settle(test, "skipped");
    results.wasCutShort = Boolean(runner._abort);
    results.end();
  });
}

// Every file is still loaded, since any of them may hold hooks for all.
function narrow(root) {
  root.suites = root.suites.filter((suite) => wanted.includes(suite.file));
  root.tests = root.tests.filter((test) => wanted.includes(test.file));
}

function suitesIn(suite) {
  return [suite, ...(suite.suites || []).flatMap(suitesIn)];
}

function testsIn(suite) {
  return suitesIn(suite).flatMap((each) => each.tests || []);
}

// A retry is a copy.
function original(test) {
  return (test.retriedTest && test.retriedTest()) || test;
}

// Mocha has this method since version 4.
function titlesOf(test) {
  if (test.titlePath) return test.titlePath();
  return test.root ? [] : [...titlesOf(test.parent), test.title];
}

function fileOf(test) {
  return test.file || (test.parent && test.parent.file);
}

function headOf(error) {
  return String(error.stack || error).split(/\n\s+at /)[0];
}

// In a parallel run, the workers' results reach the main process.
if (Mocha && !process.env.MOCHA_WORKER_ID) {
  patchLoading();
  patchRun();
}
