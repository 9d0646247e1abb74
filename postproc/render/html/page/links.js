// Links between tables. An address such as #loops?function=solve shows just those rows of a table,
// so the browser's Back button and bookmarks work.
import {columnOf, groupBy, sectionOf} from "./data.js";
import {html} from "./dom.js";

// Where a function's name leads, besides its own row.
const PLACES_OF_A_FUNCTION = [["loops", "loops"], ["lines", "lines"]];

const rowsByFunction = new Map();

// The column that names a function of the program. Beside "caller", "function" is MPI's.
export function functionKey(section) {
  if (["functions", "imbalanced_functions", "symbols"].includes(section.key)) return "name";
  return ["caller", "function"].find((key) => section.key !== "mpi" && columnOf(section, key));
}

function rowsOfFunction(section, name) {
  if (!rowsByFunction.has(section)) {
    const key = functionKey(section);
    rowsByFunction.set(section, groupBy(section.rows, (row) => row[key]));
  }
  return rowsByFunction.get(section).get(name) || [];
}

// A loop holds every line from its first to its last.
function holdsLine(row, line) {
  return row.line <= line && line <= (row.last_line || row.line);
}

export function rowsAt(section, place) {
  const rows = rowsOfFunction(section, place.function);
  return place.line ? rows.filter((row) => holdsLine(row, Number(place.line))) : rows;
}

// Null if no row of that table is at the place.
export function linkTo(key, place, ...label) {
  const section = sectionOf(key);
  if (!section || !place.function || rowsAt(section, place).length === 0) return null;
  return html("a", {href: `#${key}?${new URLSearchParams(place)}`}, label);
}

export function functionLinks(section, name) {
  const own = section.key !== "functions" && linkTo("functions", {function: name}, name);
  const places = ["functions", "loops"].includes(section.key) ? PLACES_OF_A_FUNCTION : [];
  return [
    html("span", {class: "name"}, own || name),
    places.filter(([key]) => key !== section.key).map(([key, label]) => {
      const link = linkTo(key, {function: name}, label);
      return link && html("span", {class: "onward"}, link);
    }),
  ];
}

export function addressedPlace() {
  const [key, query] = window.location.hash.slice(1).split("?");
  return {key, place: query ? Object.fromEntries(new URLSearchParams(query)) : null};
}
