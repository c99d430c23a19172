// The bar chart of the listed rows. A bar tells its numbers when it is touched, pointed at or focused.
const GROUPS = {
  verified: "verified",
  held: "held by a guard",
  unchecked: "never checked",
  failed: "failed",
  unknown: "unknown",
  open: "waiting or other",
};
const HOUR = 3600e3;
const MOST_BARS = 24;
const BAR_HOURS = [1, 3, 6, 24, 48, 7 * 24, 30 * 24, 365 * 24, 36500 * 24, 1e7]; // The last spans any two dates.

// The axis spans every row, so that a filter changes only the bars' heights.
const axis = (() => {
  let [first, last] = [Infinity, -Infinity];
  for (const row of rows) {
    row.at = Date.parse(`${row.time}Z`);
    if (row.at < first) first = row.at;
    if (row.at > last) last = row.at;
  }
  if (first > last) return null;
  const hours = BAR_HOURS.find((each) => each * HOUR * MOST_BARS > last - first);
  const unit = Math.min(hours, 24) * HOUR;
  const start = Math.floor(first / unit) * unit;
  const indexOf = (at) => Math.floor((at - start) / (hours * HOUR));
  const label = (index) => when(new Date(start + index * hours * HOUR).toISOString().slice(0, hours < 24 ? 16 : 10));
  const width = hours < 24 ? plural(hours, "hour") : plural(hours / 24, "day");
  return { indexOf, label, width, length: indexOf(last) + 1 };
})();

const sumOf = (counts) => Object.values(counts).reduce((sum, count) => sum + count, 0);
const groupsIn = (counts) => Object.keys(GROUPS).filter((group) => counts[group]);

function bar(counts, index, tallest, readout) {
  const numbers = groupsIn(counts).map((group) => `${number(counts[group])} ${GROUPS[group]}`);
  const text = `${axis.label(index)}: ${numbers.join(", ") || "nothing"}`;
  const button = element("button", "bar");
  for (const group of groupsIn(counts)) {
    button.appendChild(element("i", group)).style.height = `${(100 * counts[group]) / tallest}%`;
  }
  button.setAttribute("aria-label", text);
  for (const event of ["focus", "click", "pointerenter"]) {
    button.addEventListener(event, () => (readout.textContent = text));
  }
  return button;
}

function chart(listed) {
  if (!axis || !listed.length) return [element("p", "faint", "Nothing to show.")];
  const bars = Array.from({ length: axis.length }, () => ({}));
  const totals = {};
  for (const { at, sort } of listed) {
    // A row whose time cannot be read has no bar.
    for (const counts of [totals, bars[axis.indexOf(at)] || {}]) counts[sort.group] = (counts[sort.group] || 0) + 1;
  }
  const tallest = Math.max(1, ...bars.map(sumOf));
  const readout = element("p", "readout", `Each bar is ${axis.width}. Touch one, or tab to it, for its numbers.`);
  const key = (group) => element("span", "", element("i", group), `${number(totals[group])} ${GROUPS[group]}`);
  const ends = [...new Set([0, axis.length - 1])].map((index) => element("span", "", axis.label(index)));
  return [
    element("p", "legend", ...groupsIn(totals).map(key)),
    element("p", "axis", number(tallest)),
    element("div", "chart", ...bars.map((counts, index) => bar(counts, index, tallest, readout))),
    element("p", "axis", ...ends),
    readout,
  ];
}
