// The gate's reporter for vitest.
import { createRequire } from "node:module";

const { Results } = createRequire(import.meta.url)("./run.cjs");

export default class {
  results = new Results();
  hasEnded = false;

  // No flag does the first in every version, and `CI` would change more than this.
  onInit(vitest) {
    this.vitest = vitest;
    for (const { config } of [vitest, ...(vitest.projects ?? [])]) {
      if (config.snapshotOptions) config.snapshotOptions.updateSnapshot = "none";
      config.bail = 0;
    }
  }

  onTestRunEnd(_, errors, reason) {
    this.results.wasCutShort = reason === "interrupted";
    this.onFinished(_, errors);
  }

  // Until version 3.
  onFinished(_, errors = []) {
    if (this.hasEnded) return;
    this.hasEnded = true;
    for (const file of this.vitest.state.getFiles()) this.addFile(file);
    for (const error of errors) {
      this.fail(error.VITEST_TEST_PATH, ["unhandled error"], "failed", [error]);
    }
    this.results.end();
  }

  addFile({ filepath, tasks, result }) {
    if (result?.errors?.length) this.fail(filepath, [], "unloaded", result.errors);
    else if (!tasks.length) this.results.add(filepath, [], "empty");
    for (const task of tasks) this.addTask(filepath, [task.name], task);
  }

  addTask(file, titles, task) {
    const { state, errors } = task.result ?? {};
    if (task.tasks) {
      if (errors?.length) this.fail(file, titles, "failed", errors);
      for (const inner of task.tasks) this.addTask(file, [...titles, inner.name], inner);
    } else if (state === "fail") {
      this.fail(file, titles, "failed", errors ?? []);
    } else {
      // A worker that dies leaves its tests in this state.
      if (state === "run") this.results.wasCutShort = true;
      this.results.add(file, titles, state === "pass" && !task.fails ? "passed" : "skipped");
    }
  }

  fail(file, titles, outcome, errors) {
    const message = errors.map((error) => error.message ?? error).join("\n");
    const frames = errors.flatMap((error) => error.stacks ?? []);
    const places = frames.map((frame) => `${frame.file}:${frame.line}`);
    const trace = [...places, ...errors.map((error) => error.stack)].join("\n");
    this.results.add(file, titles, outcome, message, trace);
  }
}
