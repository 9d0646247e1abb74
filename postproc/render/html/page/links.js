// Links between sections. A link's place is {function, id, line}, or for source text {file, line}.
// The id tells functions of one name apart. Where there is none, {module, benchmark} do.
import {addressOf} from "./address.js";
import {columnOf, filesOf, groupBy, report, sectionOf} from "./data.js";
import {html} from "./dom.js";
import {fileName, shortFile} from "./format.js";

// Where a function's name leads, besides its own row.
const PLACES_OF_A_FUNCTION = {loops: "loops", lines: "lines", source_lines: "source",
  flames: "paths"};

const TABLES_OF_FUNCTIONS = ["functions", "imbalanced_functions", "symbols", "flames", "call_tree",
  "callers", "call_paths"];

const SUMS_OF_RUNS = ["users", "accounts", "programs"];

const PLACE_KEYS = ["source", "site", "place", "called_from", "region"];

const rowIndexes = new Map();

// The column that names a function of the program. Beside "caller", "function" is MPI's, unless the
// table identifies it.
export function functionKey(section) {
  if (TABLES_OF_FUNCTIONS.includes(section.key)) return "name";
  const keys = columnOf(section, "function_id") ? ["function", "caller"] : ["caller", "function"];
  return keys.find((key) => section.key !== "mpi" && columnOf(section, key));
}

function rowsWith(section, key, value) {
  const index = `${section.key}.${key}`;
  if (!rowIndexes.has(index)) {
    rowIndexes.set(index, groupBy(section.rows.filter((row) => row[key] != null),
      (row) => String(row[key])));
  }
  return rowIndexes.get(index).get(String(value)) || [];
}

function functionsWith(key, value) {
  return ["functions", "flames"].map(sectionOf).filter(Boolean)
    .flatMap((section) => rowsWith(section, key, value));
}

// A row without an id has that of the one function with its name, file and module, or null.
function idOfFunction(name, row) {
  if (row.function_id != null) return row.function_id;
  let namesakes = functionsWith("name", name);
  for (const key of ["module", "file"]) {
    const closer = namesakes.filter((other) => other[key] === row[key]);
    if (closer.length > 0) namesakes = closer;
  }
  const ids = new Set(namesakes.map(({function_id: id}) => id));
  return ids.size === 1 ? [...ids][0] : null;
}

// A table may shorten the name, so the place takes it from the function's own row.
export function placeOfFunction(name, row) {
  const id = idOfFunction(name, row);
  const [own = {name}] = functionsWith("function_id", id);
  return id == null ? {function: name, module: row.module, benchmark: row.benchmark}
    : {function: own.name, id};
}

// What is unknown may be anything. An address has numbers as strings.
function agree(one, other) {
  return one == null || other == null || String(one) === String(other);
}

function rowsOfSubject(section, place) {
  if (place.file) return rowsWith(section, "file", place.file);
  if (place.id != null && columnOf(section, "function_id")) {
    return rowsWith(section, "function_id", place.id);
  }
  return rowsWith(section, functionKey(section), place.function).filter((row) => {
    const id = idOfFunction(place.function, row);
    return agree(id, place.id) && agree(row.module, place.module) &&
      agree(row.benchmark, place.benchmark);
  });
}

// A loop holds every line from its first to its last.
function holdsLine(row, line) {
  return row.line <= line && line <= (row.last_line || row.line);
}

// Tables spell a name with or without its parameters.
export function isAtPlaceOf(finding, row) {
  const {source_file: file = row.file} = row;
  const isNamed = (name) => name && finding.function?.split("(")[0] === name.split("(")[0];
  return [row.caller, row.function, row.name].some(isNamed) && agree(file, finding.file) &&
    agree(row.module, finding.module) &&
    (!row.line || !finding.line || holdsLine(row, finding.line));
}

// Null unless the place names a function or a file.
export function rowsAt(section, place) {
  if (!place.function && !place.file) return null;
  const rows = rowsOfSubject(section, place);
  return place.line ? rows.filter((row) => holdsLine(row, Number(place.line))) : rows;
}

function anchorTo(key, place, label) {
  return html("a", {href: addressOf(key, new Map([[key, place]]))}, label);
}

// Null if no row of that table is at the place.
export function linkTo(key, place, ...label) {
  const rows = sectionOf(key) && rowsAt(sectionOf(key), place);
  return rows && rows.length > 0 ? anchorTo(key, place, label) : null;
}

// Null unless the page has the text of the row's line.
export function linkToText({file, line}, label) {
  return file && line ? linkTo("source_lines", {file, line}, label) : null;
}

// From a sum to its runs, if the page has them all and a filter finds just those.
function linkToRuns(section, key, row, label) {
  const runs = sectionOf("jobs");
  if (!runs || !SUMS_OF_RUNS.includes(section.key) || key !== section.columns[0].key) return null;
  const name = row[key].toLowerCase();
  const found = runs.rows.filter((run) => run[key]?.toLowerCase() === name);
  return found.length === row.runs && !/\s/.test(name)
    ? anchorTo("jobs", {filter: `${key}=${row[key]}`}, label) : null;
}

// Where the text of a cell leads, or null.
export function linkOfCell(section, {key}, row, label) {
  if (report.command === "jobs") return linkToRuns(section, key, row, label);
  if (key === functionKey(section) || (section.key === "late_functions" && key === "function")) {
    const place = placeOfFunction(row[key], row);
    return section.key === "functions" ? null
      : linkTo("functions", place, label) || linkTo("flames", place, label);
  }
  if (report.command === "compare" && section.key === "paths" && key === "name") {
    return sectionOf("flames") ? anchorTo("flames", {path: row.id}, label) : null;
  }
  const {source_file: file = row.file, line} = row;
  const namesLine = PLACE_KEYS.includes(key) && file &&
    row[key].includes(`${fileName(file)}:${line}`);
  return namesLine ? linkToText({file, line}, label) : null;
}

// The file that tells a function from another of its name, such as a static one, or null.
export function fileOfNamesake(section, {key}, row) {
  if (key !== "name" || key !== functionKey(section)) return null;
  const namesakes = functionsWith("name", row[key]).filter(({file}) => file);
  const own = namesakes.find(({function_id: id}) => id === row.function_id);
  return own && namesakes.some(({file}) => file !== own.file)
    ? shortFile(own.file, filesOf({rows: namesakes})) : null;
}

// What follows a function's name in its own row, and in those of its loops.
export function onwardLinks(section, {key}, row) {
  if (key !== functionKey(section) || !["functions", "loops"].includes(section.key)) return [];
  const place = placeOfFunction(row[key], row);
  return Object.entries(PLACES_OF_A_FUNCTION).filter(([other]) => other !== section.key)
    .map(([other, label]) => linkTo(other, place, label)).filter(Boolean);
}

export function linksFromFrame({name, kind, function_id: id}) {
  const labels = {functions: "Function", loops: "Loops", lines: "Lines", source_lines: "Source"};
  return ["user", "library"].includes(kind) && id != null &&
    Object.entries(labels).map(([key, label]) => linkTo(key, {function: name, id}, label));
}
