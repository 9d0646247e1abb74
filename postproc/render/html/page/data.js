// The document that data.c wrote into the page, with each row as an object by column key.

function withNamedCells(section) {
  const named = (cells) => Object.fromEntries(section.columns.map(({key}, i) => [key, cells[i]]));
  return {...section, rows: section.rows.map(named)};
}

// Such as the rows on MPI in the efficiency tree of runs without it.
function withRowsThatApply(section) {
  if (!columnOf(section, "applies")) return section;
  const rows = section.rows.filter(({applies}) => applies);
  const columns = section.columns.filter(({key}) => key !== "applies");
  return {...section, columns, rows, rowCount: rows.length};
}

const embedded = JSON.parse(document.getElementById("data").textContent);

export const report =
  {...embedded, sections: embedded.sections.map(withNamedCells).map(withRowsThatApply)};

// Undefined unless the section is there and has rows.
export function sectionOf(key) {
  return report.sections.find((section) => section.key === key && section.rows.length > 0);
}

// With one row, these say again what another section does.
const PARTS_OF_A_WHOLE = ["late_nodes", "system_ranks", "memory_nodes", "machines"];

// Beside the counts themselves, only these have figures after `headroom count`.
const PARTS_OF_A_COUNT = ["findings", "efficiency", "run", "functions", "loops", "loop_profiles",
  "experiment"];

// Whether this is the whole report of such a run.
export function isCounted() {
  return recordOf("run").kind === "count" && report.sections.some(({view}) => view === "counts");
}

// Whether the section gets a panel.
export function isShown({key, view, rows, notes, dataOnly, shape}) {
  if (["flame_paths", "incomplete"].includes(key)) return false;
  if (key === "accounts" && rows.every(({account}) => account == null)) return false;
  if (isCounted() && view !== "counts" && !PARTS_OF_A_COUNT.includes(key)) return false;
  const addsNothing = shape === "record" || (PARTS_OF_A_WHOLE.includes(key) && rows.length === 1);
  return notes.length > 0 || (rows.length > 0 && !(dataOnly && addsNothing));
}

export function rowsOf(key) {
  return (sectionOf(key) || {rows: []}).rows;
}

export function recordOf(key) {
  return rowsOf(key)[0] || {};
}

// Where waits were not measured, all time passes for useful, which a picture must not claim.
export function statesAreKnown() {
  return recordOf("states").useful !== null;
}

export function columnOf(section, key) {
  return section.columns.find((column) => column.key === key);
}

export function isThinned(section) {
  return section.rows.length < section.rowCount;
}

// A Map from each key to its items, in the order of first appearance.
export function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

export function sumOf(values) {
  return values.reduce((total, value) => total + (value || 0), 0);
}

export function largest(values, least = -Infinity) {
  return values.reduce((most, value) => (value != null && value > most ? value : most), least);
}

export function smallest(values, most = Infinity) {
  return values.reduce((least, value) => (value != null && value < least ? value : least), most);
}

// The source files that a table's rows name, each once.
export function filesOf({rows}) {
  return [...new Set(rows.map(({file}) => file).filter(Boolean))];
}
