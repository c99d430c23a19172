// Draws the view that the address names. The controls only change the address.
const PAGE = 50; // Only this many rows are drawn at a time, so that the page stays quick.
const FIRST_OF_EACH = 8;
const HEADLINE_FIGURES = 4;
const CONTROLS = ["contract", "state", "search"];
const SIGNS = { verified: "✓", held: "=", unchecked: "○", failed: "✗", unknown: "?", open: "…" };
// A row stands in the first section whose mark it has.
const SECTIONS = new Map([
  ["person", "Needs a person"],
  ["unchecked", "Never checked"],
  ["delivery", "Deliveries"],
  ["guard", "Guards"],
  ["nothing", "Nothing to deliver"],
]);

function currentView() {
  const given = new URLSearchParams(location.hash.slice(1));
  const view = Object.fromEntries(CONTROLS.map((key) => [key, given.get(key) || ""]));
  return { ...view, show: FIGURES.has(given.get("show")) ? given.get("show") : "" };
}

function change(changes, replaces = false) {
  const chosen = Object.entries({ ...currentView(), ...changes }).filter(([, value]) => value);
  const address = `#${new URLSearchParams(chosen)}`;
  if (replaces) location.replace(address);
  else location.hash = address;
  draw();
}

const badge = ({ state, group }) => element("span", `state is-${group}`, `${SIGNS[group]} ${state}`);

function timeline(row) {
  const list = element("ol", "");
  for (let at = 0; at < row.timeline.length; at += 2) {
    const step = data.steps[row.timeline[at + 1]];
    const time = element("time", "", when(row.timeline[at]));
    list.append(element("li", "", time, ` ${step.what} `, step.state ? badge(step) : "", ` ${step.cause}`));
  }
  return list;
}

function entry(row) {
  const { sort } = row;
  const labelled = (label, content) => element("div", "detail", element("span", "faint", `${label}: `), content);
  const check = sort.marks.includes("guard") ? `${sort.contract}, a guard` : sort.contract;
  const summary = element(
    "summary",
    "",
    element("b", "", row.name),
    element("span", "standing", badge(sort), element("span", "faint", check), element("time", "", when(row.time.slice(0, 16)))),
    element("span", "cause", sort.cause),
  );
  const more = element("details", "", summary);
  more.append(...Object.entries(row.details).map(([label, text]) => labelled(label, text)), timeline(row));
  const next = [];
  if (row.feedback) next.push(labelled("The agent was last told", element("pre", "", row.feedback)));
  if (sort.command) next.push(labelled("Run this", element("code", "command", sort.command + row.run)));
  const article = element("article", "", more);
  (hasMark(row, "person") ? article : more).append(...next);
  return article;
}

function section(title, members, first) {
  const list = element("div", "");
  const more = element("button", "more");
  const show = (count) => {
    const shown = list.childElementCount;
    list.append(...members.slice(shown, shown + count).map(entry));
    const left = members.length - list.childElementCount;
    more.textContent = `Show more (${number(left)} left)`;
    more.hidden = !left;
  };
  more.addEventListener("click", () => show(PAGE));
  show(first);
  return element("section", "", element("h2", "", `${title}: ${number(members.length)}`), list, more);
}

function sections(listed, isWhole) {
  const marks = [...SECTIONS.keys()];
  const members = new Map(marks.map((mark) => [mark, []]));
  for (const row of listed) members.get(marks.find((mark) => hasMark(row, mark))).push(row);
  const shown = marks.filter((mark) => members.get(mark).length || (isWhole && mark === "person"));
  const title = (mark) => {
    const hasSomeAbove = mark !== "person" && members.get("person").some((row) => hasMark(row, mark));
    return hasSomeAbove ? `Other ${SECTIONS.get(mark).toLowerCase()}` : SECTIONS.get(mark);
  };
  return shown.map((mark) => section(title(mark), members.get(mark), shown.length > 1 ? FIRST_OF_EACH : PAGE));
}

function table(title, listed, namesOf) {
  const groups = new Map();
  for (const [sort, count] of countSorts(listed)) {
    for (const name of sort.marks.includes("delivery") ? namesOf(sort) : []) {
      const [verified, all] = groups.get(name) || [0, 0];
      groups.set(name, [verified + (sort.marks.includes("verified") ? count : 0), all + count]);
    }
  }
  const line = (name) => element("tr", "", element("td", "", name), element("td", "", share(...groups.get(name))));
  return groups.size ? [element("h2", "", title), element("table", "", ...[...groups.keys()].sort().map(line))] : [];
}

function drawControls(view) {
  for (const key of CONTROLS) {
    const control = byId(key);
    const isOffered = !control.options || [...control.options].some((option) => option.value === view[key]);
    if (!isOffered) control.add(new Option(view[key], view[key]));
    if (control.value !== view[key]) control.value = view[key];
  }
}

function drawFigures(tally, show) {
  for (const [mark, [, value]] of FIGURES) {
    const button = byId(`figure-${mark}`);
    button.lastChild.textContent = value(tally);
    button.setAttribute("aria-pressed", mark === show);
  }
}

function drawCount(listed, show, isWhole) {
  const unlisted = data.unlisted.reduce((sum, [, count]) => sum + count, 0);
  const figure = show ? `${FIGURES.get(show)[0]}: ` : "";
  const older = unlisted ? ` Only the unfiltered figures count ${number(unlisted)} older rows.` : "";
  byId("count").textContent = `${figure}${number(listed.length)} of ${plural(rows.length, "row")}, newest first.${older}`;
  byId("clear").hidden = isWhole;
}

let drawn;
function draw() {
  const view = currentView();
  drawControls(view);
  if (drawn === JSON.stringify(view)) return;
  drawn = JSON.stringify(view);
  const isUnfiltered = CONTROLS.every((key) => !view[key]);
  const isWhole = isUnfiltered && !view.show;
  const chosen = filtered(view);
  const listed = view.show ? chosen.filter((row) => hasMark(row, view.show)) : chosen;
  drawFigures(tallyOf(chosen, isUnfiltered), view.show);
  drawCount(listed, view.show, isWhole);
  byId("list").replaceChildren(...sections(listed, isWhole));
  byId("chart").replaceChildren(...chart(listed));
  byId("tables").replaceChildren(
    ...table("Verified, by contract", chosen, (sort) => [sort.contract]),
    ...table("Verified, by validator version", chosen, (sort) => sort.validators),
  );
}

[...FIGURES].forEach(([mark, [label]], index) => {
  const button = element("button", "figure", element("span", "", label), element("b", ""));
  button.id = `figure-${mark}`;
  button.addEventListener("click", () => {
    change({ show: currentView().show === mark ? "" : mark });
    byId("view").scrollIntoView({ block: "nearest" });
  });
  byId(index < HEADLINE_FIGURES ? "headline" : "figures").append(button);
});
for (const key of ["contract", "state"]) {
  for (const value of [...new Set(data.sorts.map((sort) => sort[key]))].sort()) byId(key).add(new Option(value, value));
}
byId("filters").addEventListener("input", ({ target }) => {
  const isStillTyping = target.id === "search" && Boolean(currentView().search); // One search is one step back.
  change({ [target.id]: target.value }, isStillTyping);
});
byId("filters").addEventListener("submit", (event) => event.preventDefault());
for (const event of ["hashchange", "pageshow"]) addEventListener(event, draw);
byId("review").hidden = false;
draw();
