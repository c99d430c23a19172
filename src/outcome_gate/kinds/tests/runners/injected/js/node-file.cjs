// Loads into each file's process under Node's runner, which takes a status of 0 for success
// even if the file exited in the middle of its tests.
"use strict";
const { writeSync } = require("fs");

let hasDrained = false;
process.once("beforeExit", () => (hasDrained = true));
process.on("exit", (status) => {
  const hasTests = process.moduleLoadList.some((name) => name.endsWith("test_runner/harness"));
  const isMeantTo = process.execArgv.includes("--test-force-exit");
  if (status || hasDrained || isMeantTo || !hasTests || !process.env.NODE_TEST_CONTEXT) return;
  writeSync(2, "process.exit() was called before the tests of this file had ended\n");
  process.exitCode = 1;
});
