// The document that data.c wrote into the page, with each row as an object by column key.

function withNamedCells(section) {
  const named = (cells) => Object.fromEntries(section.columns.map(({key}, i) => [key, cells[i]]));
  return {...section, rows: section.rows.map(named)};
}

// The efficiency tree of several runs has a branch for MPI even if none of them spent time there.
function withoutUnusedMpi(section) {
  const mpi = ["efficiency_tree", "metrics"].includes(section.key) &&
    section.rows.find(({key}) => key === "mpi");
  if (!mpi) return section;
  const values = mpi.values ||
    section.columns.filter(({kind}) => kind === "efficiency").map(({key}) => mpi[key]);
  if (values.some((value) => value !== 1)) return section;
  const rows = section.rows.filter(({key}) => key.split("_")[0] !== "mpi");
  return {...section, rows, rowCount: rows.length};
}

const embedded = JSON.parse(document.getElementById("data").textContent);

export const report =
  {...embedded, sections: embedded.sections.map(withNamedCells).map(withoutUnusedMpi)};

// Undefined unless the section is there and has rows.
export function sectionOf(key) {
  return report.sections.find((section) => section.key === key && section.rows.length > 0);
}

// With one row, these say again what another section does.
const PARTS_OF_A_WHOLE = ["late_nodes", "system_ranks", "memory_nodes", "machines"];

// Whether the section gets a panel.
export function isShown({key, rows, notes, dataOnly, shape}) {
  if (["flame_paths", "incomplete"].includes(key)) return false;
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
