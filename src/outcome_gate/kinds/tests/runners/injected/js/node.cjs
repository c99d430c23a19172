// The gate's reporter for Node's runner. Its JUnit reporter names no file.
"use strict";
const path = require("path");
const { Results, withoutFrames } = require("./run.cjs");

const results = new Results();
const OUTPUT_CHARACTERS = 4000;

module.exports = async function* (events) {
  const titles = [];
  const errorOutput = new Map();
  for await (const { type, data } of events) {
    if (type === "test:start") {
      titles.splice(data.nesting, Infinity, data);
    } else if (type === "test:stderr") {
      const file = path.resolve(data.file);
      const output = `${errorOutput.get(file) || ""}${data.message}`;
      errorOutput.set(file, output.slice(-OUTPUT_CHARACTERS));
    } else if (type === "test:pass" || type === "test:fail") {
      const around = [...titles.slice(0, data.nesting), data];
      const { file } = around[0];
      const isFile = !data.nesting && path.resolve(data.name) === file;
      if (isFile) addFile(file, data.details.error, errorOutput.get(file));
      else addTest(file, around.map((each) => each.name), data);
    }
  }
  results.end();
};

// A file is listed if it ran no test, or if it failed outside its tests.
function addFile(file, error, output) {
  if (!error) return results.add(file, [], "empty");
  const text = output || error.message;
  results.add(file, [], "unloaded", withoutFrames(text), text);
}

function addTest(file, titles, test) {
  const { error, type } = test.details;
  const isSkipped = [test.skip, test.todo, test.expectFailure].some((why) => why || why === "");
  const hasOwnError = error && error.failureType !== "subtestsFailed";
  if (isSkipped) {
    results.add(file, titles, "skipped");
  } else if (hasOwnError) {
    const cause = error.cause || error;
    const trace = `${cause.stack}\n${test.file}:${test.line}`;
    results.add(file, titles, "failed", cause.message || cause, trace);
  } else if (type !== "suite") {
    results.add(file, titles, error ? "failed" : "passed", error ? error.message : "");
  }
}
