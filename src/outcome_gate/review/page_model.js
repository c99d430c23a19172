"use strict";
// The rows and the figures. page_data.py writes the data, and endings.py names the marks.
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const number = (count) => count.toLocaleString("en");
const plural = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const when = (time) => time.replace("T", " ");

const rows = data.rows.map(([run, sort, time, covers, work, ...timeline]) => {
  const [name, details, feedback] = work || [`Run ${run}`, {}, null];
  return { run, sort: data.sorts[sort], time, covers, name, details, feedback, timeline };
});

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children); // Strings become text, never markup.
  return made;
}

// Rounded down, so that 100% means all.
const share = (part, whole) => (whole ? `${part}/${whole} (${Math.floor((100 * part) / whole)}%)` : "0/0");
const counted = (mark) => (tally) => number(tally.count(mark));
const shareOf = (whole, part) => (tally) => share(tally.count(whole, part), tally.count(whole));
const caughtBy = (mark) => (tally) => `${number(tally.caught(mark))} in ${plural(tally.count(mark), "run")}`;

// By the mark that a figure filters the list for, its label and its value.
const FIGURES = new Map([
  ["person", ["Needs a person", counted("person")]],
  ["unchecked", ["Never checked", counted("unchecked")]],
  ["verified", ["Verified", shareOf("delivery", "verified")]],
  ["covered", ["Coverage", (tally) => share(tally.covered, tally.covered + tally.count("unchecked"))]],
  ["delivery", ["Deliveries", counted("delivery")]],
  ["first_time", ["Verified first time", counted("first_time")]],
  ["repaired", ["Verified after repair", counted("repaired")]],
  ["existence_only", ["Verified only to exist", counted("existence_only")]],
  ["users", ["Your checks, verified", shareOf("users", "verified")]],
  ["agents", ["The agent's checks, verified", shareOf("agents", "verified")]],
  ["caught", ["False completions", caughtBy("caught")]],
  ["guard", ["Guards that held", shareOf("guard", "held")]],
  ["guard_caught", ["Caught by guards", caughtBy("guard_caught")]],
  ["disclosed", ["Runs with a disclosure", counted("disclosed")]],
  ["no_contract", ["Tasks with no contract", counted("no_contract")]],
  ["nothing", ["Nothing to deliver", counted("nothing")]],
]);

function countSorts(chosen) {
  const counts = new Map();
  for (const row of chosen) counts.set(row.sort, (counts.get(row.sort) || 0) + 1);
  return counts;
}

// With no filter, the figures also count the rows that are too old to list.
function tallyOf(chosen, isWhole) {
  const counts = [...countSorts(chosen), ...(isWhole ? data.unlisted : [])];
  const having = (marks) => counts.filter(([sort]) => marks.every((mark) => sort.marks.includes(mark)));
  return {
    count: (...marks) => having(marks).reduce((sum, [, count]) => sum + count, 0),
    caught: (mark) => having([mark]).reduce((sum, [sort, count]) => sum + sort.caught * count, 0),
    covered: isWhole ? data.covered : chosen.reduce((sum, row) => sum + row.covers, 0),
  };
}

const hasMark = (row, mark) => (mark === "covered" ? row.covers > 0 : row.sort.marks.includes(mark));

function hasState({ sort }, state) {
  if (state !== "!") return sort.state === state;
  return !["verified", "held"].includes(sort.group);
}

function mentions(row, words) {
  row.text ??= [row.name, row.run, when(row.time), ...Object.values(row.details)].join("\n").toLowerCase();
  return row.text.includes(words);
}

function filtered({ contract, state, search }) {
  const words = search.trim().toLowerCase();
  return rows.filter(
    (row) =>
      (!contract || row.sort.contract === contract) &&
      (!state || hasState(row, state)) &&
      (!words || mentions(row, words)),
  );
}
