// Loads into each Node process on the way to a runner, and gives the runner its flags.
// So they arrive through any script, and each of several runs has a report of its own.
"use strict";
const { spawnSync } = require("child_process");
const fs = require("fs");
const path = require("path");
const { isMainThread } = require("worker_threads");
const run = require("./run.cjs");

const { env } = process;
const BIN = path.join(__dirname, "bin");
const PROGRAMS = [
  [/\/(jest|jest-cli)\/bin\/jest(\.js)?$/, jest],
  [/\/(react-scripts\/bin\/react-scripts|craco\/(dist\/)?bin\/craco)\.js$/, jest, "test"],
  [/\/react-app-rewired\/bin\/index\.js$/, jest, "test"],
  [/\/vitest\/vitest\.mjs$/, vitest],
  [/\/mocha\/bin\/_?mocha(\.js)?$/, mocha],
  [/\/(@playwright\/test|playwright)\/cli\.js$/, playwright, "test"],
];
const RUNS_NO_TEST = /^(--(version|help|clearCache|showConfig|listTests|list)|list|bench)$/;
const TAKES_VALUE = /^(-c|--(config|env|environment|maxWorkers|workers|reporter))$/;

function jest(args) {
  const own = without(args, /^(--(watch|watchAll|updateSnapshot|ci|no-ci)|-u)$/, /^(--bail|-b)$/);
  const flags = ["--ci", "--watchAll=false", "--bail=0", "--reporters=default"];
  return narrowed(own, [...flags, `--reporters=${beside("jest.cjs")}`], asPattern);
}

function vitest(args) {
  const afterCommand = /^(watch|dev|run)$/.test(args[0]) ? args.slice(1) : args;
  const own = without(afterCommand, /^(--(run|watch|ui|open|update)|-[uw])$/, /^--bail$/);
  const flags = ["--run", "--reporter=default", `--reporter=${beside("vitest.mjs")}`];
  return narrowed(own, flags, (file) => path.relative(".", file));
}

function mocha(args, program) {
  run.begin({ canBeNarrowed: true });
  const [major] = versionIn(path.join(program, "../.."));
  const overSettings = major >= 6 ? ["--no-watch"] : [];
  return [...overSettings, "--require", beside("mocha.cjs"), ...without(args, /^(--watch|-w)$/)];
}

function playwright(args, program) {
  const own = without(args, /^(--(ui|debug|update-snapshots)|-[ux])$/, /^--max-failures$/);
  const output = fs.mkdtempSync(path.join(run.request().scratch, "playwright-"));
  const flags = [`--reporter=line,${beside("playwright.cjs")}`, `--output=${output}`];
  const [major, minor] = versionIn(path.dirname(program));
  const hasSnapshotModes = major > 1 || minor >= 50;
  if (hasSnapshotModes) flags.push("--update-snapshots=none");
  return narrowed(own, [...flags, "--max-failures=0"], asPattern);
}

// Node has read its flags by now, so it must start again.
function nodeRunner() {
  const own = without(process.execArgv, /^--(watch|test-update-snapshots)$/);
  const named = (flag) => own.filter((word) => word.split("=")[0] === flag).length;
  const flags = named("--test-reporter") ? [] : ["--test-reporter=spec"];
  if (!named("--test-reporter-destination")) flags.push("--test-reporter-destination=stdout");
  const reporter = require("url").pathToFileURL(beside("node.cjs"));
  flags.push(`--test-reporter=${reporter}`, "--test-reporter-destination=stdout");
  flags.push("--require", beside("node-file.cjs"));
  const files = process.argv.slice(1);
  run.begin({ canBeNarrowed: !files.length });
  const wanted = files.length ? files : run.wantedFiles();
  const ended = spawnSync(process.execPath, [...own, ...flags, ...wanted], { stdio: "inherit" });
  if (ended.signal) process.kill(process.pid, ended.signal);
  process.exit(ended.status === null ? 1 : ended.status);
}

// A runner adds filters to those of its script, and would then run a file under the wrong script.
function narrowed(args, flags, asFilter) {
  const isFilter = (word, at) => !/^-./.test(word) && !TAKES_VALUE.test(args[at - 1]);
  const canBeNarrowed = !args.some(isFilter);
  run.begin({ canBeNarrowed });
  const filters = canBeNarrowed ? run.wantedFiles().map(asFilter) : [];
  const end = args.includes("--") ? args.indexOf("--") : args.length;
  return [...filters, ...args.slice(0, end), ...flags, ...args.slice(end)];
}

// Each of `counted` may have a number as its next word.
function without(args, switches, counted = /$^/) {
  return args.filter((word, at) => {
    const [name] = word.split("=");
    const isValue = /^(\d+|true|false)$/.test(word);
    const flag = isValue ? args[at - 1] : name;
    return !switches.test(flag) && !counted.test(flag);
  });
}

function asPattern(file) {
  return `${path.relative(".", file).replace(/[^\w/-]/g, ".")}$`;
}

function versionIn(folder) {
  return require(path.join(folder, "package.json")).version.split(".").map(Number);
}

function beside(name) {
  return path.join(__dirname, name);
}

function realPath(file) {
  try {
    return fs.realpathSync(file);
  } catch (error) {
    return file; // Yarn keeps programs in archives.
  }
}

// The tests get their usual environment, and a runner that one of them starts is not the suite.
function leave() {
  env.PATH = env.PATH.split(`${BIN}:`).join("");
  env.NODE_OPTIONS = (env.NODE_OPTIONS || "").replace(env.OUTCOME_GATE_JS_PRELOAD, "").trim();
  if (!env.NODE_OPTIONS) delete env.NODE_OPTIONS;
}

function stay(program) {
  env.PATH = `${BIN}:${env.PATH}`;
  env.OUTCOME_GATE_JS_NODE = process.execPath;
  // Yarn puts a `node` of its own first on PATH, which runs this.
  if (/\/yarn[^/]*$/.test(program)) process.execPath = path.join(BIN, "node");
}

function main() {
  if (process.execArgv.includes("--test")) {
    leave();
    nodeRunner();
  }
  const program = realPath(process.argv[1] || "");
  const [, withFlags, subcommand] = PROGRAMS.find(([pattern]) => pattern.test(program)) || [];
  const args = process.argv.slice(2);
  const isOtherJob = (subcommand && args[0] !== subcommand) || RUNS_NO_TEST.test(args[0]);
  if (!withFlags || isOtherJob) return stay(program);
  leave();
  const own = process.argv.splice(subcommand ? 3 : 2);
  process.argv.push(...withFlags(own, program));
}

if (isMainThread && !run.hasBegun()) main();
