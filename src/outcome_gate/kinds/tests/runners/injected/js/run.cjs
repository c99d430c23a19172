// One run of a runner: what the gate asks of it, and the report that `npm.py` reads.
"use strict";
const fs = require("fs");
const path = require("path");
const { fileURLToPath } = require("url");

const { env } = process;
const MESSAGE_CHARACTERS = 4000;
let asked;

function request() {
  asked = asked || JSON.parse(fs.readFileSync(env.OUTCOME_GATE_JS_REQUEST, "utf8"));
  return asked;
}

function wantedFiles() {
  return (request().files || []).map((file) => path.resolve(request().folder, file));
}

// The report stays empty if the runner never comes to its end.
function begin({ canBeNarrowed }) {
  const report = path.join(fs.mkdtempSync(path.join(request().reports, "run-")), "report.json");
  fs.writeFileSync(report, "");
  env.OUTCOME_GATE_JS_RUN = JSON.stringify({ report, canBeNarrowed });
}

function hasBegun() {
  return Boolean(env.OUTCOME_GATE_JS_RUN);
}

class Results {
  // Tests may replace the environment, the file system's functions or the working folder.
  constructor() {
    this.run = JSON.parse(env.OUTCOME_GATE_JS_RUN);
    this.request = request();
    this.write = fs.writeFileSync;
    this.tests = [];
    this.names = new Map();
    this.wasCutShort = false;
  }

  // `outcome` is passed, failed or skipped. With no titles it is unloaded or empty, of a file.
  add(file, titles, outcome, message = "", trace = "") {
    const id = [this.nameOf(file), titles.join(" > ")].filter(Boolean).join("::");
    this.tests.push([id, outcome, plain(message).slice(0, MESSAGE_CHARACTERS), plain(trace)]);
  }

  nameOf(file) {
    if (file && !this.names.has(file)) {
      const whole = file.startsWith("file:") ? fileURLToPath(file) : file;
      this.names.set(file, path.relative(this.request.folder, whole));
    }
    return this.names.get(file);
  }

  end() {
    const failed = this.tests.filter(([, outcome]) => /failed|unloaded/.test(outcome));
    const isExcused = failed.length > 0 && failed.every(([id]) => this.tolerates(id));
    const { tests, wasCutShort } = this;
    const { report, canBeNarrowed } = this.run;
    this.write(report, JSON.stringify({ tests, wasCutShort, canBeNarrowed, isExcused }));
    // A part of the suite must not start the script's later steps. A known failure must.
    if (this.request.isSecondTry && canBeNarrowed) exitWith(1);
    else if (isExcused && !wasCutShort) exitWith(0);
  }

  // The spelling is that of `names.dotted`.
  tolerates(id) {
    this.tolerated = this.tolerated || new RegExp(this.request.tolerated || "(?!)", "s");
    const dotted = id.replace(/^[^[]*/, (base) =>
      base.replace(/\.py(::|$)|::|\/| > /g, ".").replace(/^\.+|\.+$/g, ""),
    );
    return this.tolerated.test(`.${dotted}`);
  }
}

// Runners set their status in listeners of their own, so this comes after them all.
function exitWith(status) {
  const { emit } = process;
  process.emit = function (event, ...values) {
    const hadListeners = emit.call(this, event, ...values);
    if (event === "exit") process.exitCode = status;
    return hadListeners;
  };
}

function plain(text) {
  return String(text)
    .replace(/\u001b\[[\d;]*m/g, "")
    .replace(/file:\/\/(?=\/)/g, "")
    .replace(/\n\s*\n/g, "\n")
    .trim();
}

function withoutFrames(text) {
  return plain(text).replace(/\n\s+at .*/g, "");
}

module.exports = { Results, begin, hasBegun, plain, request, wantedFiles, withoutFrames };
