// A record: a line for each field, with its help beside it. Levels make it a tree.
import {withPlace} from "./address.js";
import {bar, gradeOf, isWords} from "./cells.js";
import {largest} from "./data.js";
import {fill, html, unbroken} from "./dom.js";
import {citedCells} from "./evidence.js";
import {capitalised, showFigure} from "./format.js";
import {columnHelp, withTip} from "./tip.js";

const CAUSE_PREFIX = "Low: ";

// In these, a detail is a line that does not apply to the run, such as one on MPI without MPI.
const ONLY_WHAT_APPLIES = ["efficiency", "speedups", "free_cores", "states", "wait_causes",
  "system", "memory"];

// The first sentence of the help. If that names the cause of a low value, only a low one gets it.
function gistOf(column, value) {
  const [first] = (column.help || "").split(". ");
  if (!first.startsWith(CAUSE_PREFIX)) return html("span", {class: "gist"}, first);
  return value != null && gradeOf(value) !== "good" &&
    html("span", {class: "gist cause"}, capitalised(first.slice(CAUSE_PREFIX.length)));
}

// Without a best speedup, speedups get no bars.
function recordLine(column, value, bestSpeedup, isCited) {
  const known = value != null;
  const share = column.kind === "speedup" ? (value - 1) / (bestSpeedup - 1) : value;
  const drawn = known && !isWords(column) &&
    (column.bar || (column.kind === "speedup" && bestSpeedup != null));
  const shown = known ? showFigure(column, value) : "not measured";
  // A state's key is also its tone.
  const tone = column.kind === "efficiency" ? gradeOf(value) : column.key;
  return html("div", {class: `line level-${column.level}`, "data-key": column.key},
    html("dt", {style: `--level:${column.level}`},
      withTip(html("span", {}, column.label), columnHelp(column))),
    html("dd", {class: `value ${isWords(column) ? "text" : ""} ${known ? "" : "unknown"}`},
      isCited ? html("mark", {class: "cited"}, shown) : unbroken(shown)),
    drawn && html("dd", {}, bar(share, tone)),
    html("dd", {class: "help"},
      gistOf(column, value), html("span", {class: "explained"}, column.help)));
}

export function recordView(section) {
  const [row] = section.rows;
  const columns = section.columns.filter(({key, nullBecause, list, detail}) =>
    (row[key] != null || nullBecause) && !(list && detail));
  const applies = ({detail}) => !detail || !ONLY_WHAT_APPLIES.includes(section.key);
  const speedups = columns.filter(({kind, list}) =>
    kind === "speedup" && !list && section.key !== "run");
  // Bars start at 1×. A floor on the scale keeps a gain of one percent from filling its bar.
  const bestSpeedup = speedups.length > 0 ? largest(speedups.map(({key}) => row[key]), 1.5) : null;
  const hasBars = speedups.length > 0 || columns.some((column) => column.bar);
  const look = hasBars ? "with-bars" : columns.some(isWords) && "wordy";
  const element = html("dl", {class: `record ${look || ""}`});
  const draw = (place) => {
    const {columns: cited, marked} = citedCells(section, place);
    fill(element, columns.filter((column) => applies(column) || cited.includes(column))
      .map((column) => recordLine(column, row[column.key], bestSpeedup, marked.includes(column))));
  };
  draw({});
  return withPlace(element, draw);
}
