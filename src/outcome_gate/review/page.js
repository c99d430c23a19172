"use strict";
const PAGE = 50; // Only this many runs are drawn at a time, so that the page stays quick.
const MARKS = { verified: "✓", failed: "✗", unknown: "?", open: "…" };
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const groups = new Map(Object.entries(data.groups));
const when = (time) => (time || "").replace("T", " ");
let matching = [];

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children); // Strings become text, never markup.
  return made;
}

function badge(state) {
  const group = groups.get(state) || "unknown";
  return element("span", `state is-${group}`, `${MARKS[group]} ${state}`);
}

function step(time, [kind, trigger, state, reason, decision, artifacts]) {
  const what = kind === "outcome" ? `${trigger} → ${decision}` : kind === "decision" ? decision : kind;
  const details = [reason, artifacts].filter(Boolean).join(" · ");
  return element("li", "", element("time", "", when(time)), ` ${what} `, state ? badge(state) : "", ` ${details}`);
}

function row([id, contract, state, ...timeline]) {
  const list = element("ol", "");
  for (let at = 0; at < timeline.length; at += 2) list.append(step(timeline[at], data.steps[timeline[at + 1]]));
  const title = [badge(state), element("b", "", contract), element("time", "", when(timeline[0])), element("code", "", id)];
  const feedback = element("p", "", "What the agent was told: ", element("code", "", `outcome-gate receipts --run ${id}`));
  return element("details", "", element("summary", "", ...title), list, feedback);
}

function showMore() {
  const shown = byId("runs").childElementCount;
  byId("runs").append(...matching.slice(shown, shown + PAGE).map(row));
  byId("more").hidden = shown + PAGE >= matching.length;
}

function filter() {
  const [contract, state, search] = ["contract", "state", "search"].map((id) => byId(id).value.trim());
  matching = data.runs.filter(
    (run) =>
      (!contract || run[1] === contract) &&
      (!state || (state === "!" ? run[2] !== "verified" : run[2] === state)) &&
      (!search || run[0].includes(search) || when(run[3]).includes(search)),
  );
  const [found, listed, total] = [matching.length, data.runs.length, data.total].map((n) => n.toLocaleString("en"));
  const scope = listed === total ? `${total} runs` : `the latest ${listed} of ${total} runs`;
  byId("count").textContent = `${found} of ${scope}, newest first. Times are UTC.`;
  byId("runs").replaceChildren();
  showMore();
}

for (const [id, column] of [["contract", 1], ["state", 2]]) {
  for (const value of [...new Set(data.runs.map((run) => run[column]))].sort()) byId(id).add(new Option(value, value));
}
document.querySelector(".filters").addEventListener("input", filter);
byId("more").addEventListener("click", showMore);
filter();
