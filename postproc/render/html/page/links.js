// Links between sections. An address such as #loops?function=solve&id=7 shows just those rows of a
// table, so the browser's Back button and bookmarks work.
//
// A place is {function, id, line}, or for source text {file, line}. The id tells functions of one
// name apart.
import {columnOf, groupBy, sectionOf} from "./data.js";
import {html} from "./dom.js";

// Where a function's name leads, besides its own row.
const PLACES_OF_A_FUNCTION = {loops: "loops", lines: "lines", source_lines: "source",
  flames: "paths"};

const TABLES_OF_FUNCTIONS = ["functions", "imbalanced_functions", "symbols", "flames"];

// By the key of a section, what has a showPlace() that takes a place, or null for none.
export const placeListeners = new Map();

const rowIndexes = new Map();

// The column that names a function of the program. Beside "caller", "function" is MPI's.
export function functionKey(section) {
  if (TABLES_OF_FUNCTIONS.includes(section.key)) return "name";
  return ["caller", "function"].find((key) => section.key !== "mpi" && columnOf(section, key));
}

function rowsWith(section, key, value) {
  const index = `${section.key}.${key}`;
  if (!rowIndexes.has(index)) {
    rowIndexes.set(index, groupBy(section.rows.filter((row) => row[key] != null),
      (row) => String(row[key])));
  }
  return rowIndexes.get(index).get(String(value)) || [];
}

// A row without an id has that of the one function with its name, file and module, or null.
function idOfFunction(name, row) {
  if (row.function_id != null) return row.function_id;
  let namesakes = ["functions", "flames"].map(sectionOf).filter(Boolean)
    .flatMap((section) => rowsWith(section, "name", name));
  for (const key of ["module", "file"]) {
    const closer = namesakes.filter((other) => other[key] === row[key]);
    if (closer.length > 0) namesakes = closer;
  }
  const ids = new Set(namesakes.map(({function_id: id}) => id));
  return ids.size === 1 ? [...ids][0] : null;
}

export function placeOfFunction(name, row) {
  return {function: name, id: idOfFunction(name, row)};
}

function rowsOfSubject(section, place) {
  if (place.file) return rowsWith(section, "file", place.file);
  return rowsWith(section, functionKey(section), place.function).filter((row) => {
    const id = idOfFunction(place.function, row);
    return id == null || place.id == null || id === Number(place.id);
  });
}

// A loop holds every line from its first to its last.
function holdsLine(row, line) {
  return row.line <= line && line <= (row.last_line || row.line);
}

export function rowsAt(section, place) {
  const rows = rowsOfSubject(section, place);
  return place.line ? rows.filter((row) => holdsLine(row, Number(place.line))) : rows;
}

function addressOf(key, place) {
  const given = Object.entries(place).filter(([, value]) => value != null && value !== "");
  return given.length > 0 ? `#${key}?${new URLSearchParams(given)}` : `#${key}`;
}

// Null if no row of that table is at the place.
export function linkTo(key, place, ...label) {
  const section = sectionOf(key);
  if (!section || !(place.function || place.file) || rowsAt(section, place).length === 0) {
    return null;
  }
  return html("a", {href: addressOf(key, place)}, label);
}

// Null unless the page has the text of the row's line.
export function linkToText({file, line}, ...label) {
  return file && line ? linkTo("source_lines", {file, line}, label) : null;
}

export function functionLinks(section, row) {
  const name = row[functionKey(section)];
  const place = placeOfFunction(name, row);
  const own = section.key !== "functions" && linkTo("functions", place, name);
  const onward = ["functions", "loops"].includes(section.key) ? PLACES_OF_A_FUNCTION : {};
  return [
    html("span", {class: "name"}, own || name),
    Object.entries(onward).filter(([key]) => key !== section.key).map(([key, label]) => {
      const link = linkTo(key, place, label);
      return link && html("span", {class: "onward"}, link);
    }),
  ];
}

export function linksFromFrame({name, kind, function_id: id}) {
  const labels = {functions: "Function", loops: "Loops", lines: "Lines", source_lines: "Source"};
  return ["user", "library"].includes(kind) &&
    Object.entries(labels).map(([key, label]) => linkTo(key, {function: name, id}, label));
}

export function addressedPlace() {
  const [key, query] = window.location.hash.slice(1).split("?");
  return {key, place: query ? Object.fromEntries(new URLSearchParams(query)) : null};
}

// Puts into the address what a section shows already, so nothing scrolls and the focus stays.
export function recordPlace(key, place, replacesStep) {
  const address = addressOf(key, place);
  if (address === window.location.hash) return;
  window.history[replacesStep ? "replaceState" : "pushState"](null, "", address);
}
