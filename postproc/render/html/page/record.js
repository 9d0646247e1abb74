// A record: a line for each field, with its help beside it. Levels make it a tree.
import {bar, gradeOf, isWords} from "./cells.js";
import {largest} from "./data.js";
import {html} from "./dom.js";
import {capitalised, showFigure} from "./format.js";
import {columnHelp, withTip} from "./tip.js";

const CAUSE_PREFIX = "Low: ";

// The first sentence of the help. If that names the cause of a low value, only a low one gets it.
function gistOf(column, value) {
  const [first] = (column.help || "").split(". ");
  if (!first.startsWith(CAUSE_PREFIX)) return html("span", {class: "gist"}, first);
  return value != null && gradeOf(value) !== "good" &&
    html("span", {class: "gist cause"}, capitalised(first.slice(CAUSE_PREFIX.length)));
}

function recordLine(column, value, bestSpeedup) {
  const known = value != null;
  const share = column.kind === "speedup" ? (value - 1) / (bestSpeedup - 1) : value;
  const drawn = known && !isWords(column) && (column.bar || column.kind === "speedup");
  // A state's key is also its tone.
  const tone = column.kind === "efficiency" ? gradeOf(value) : column.key;
  return html("div", {class: `line level-${column.level}`, "data-key": column.key},
    html("dt", {style: `--level:${column.level}`},
      withTip(html("span", {}, column.label), columnHelp(column))),
    html("dd", {class: `value ${isWords(column) ? "text" : ""} ${known ? "" : "unknown"}`},
      known ? showFigure(column, value) : "not measured"),
    drawn && html("dd", {}, bar(share, tone)),
    html("dd", {class: "help"},
      gistOf(column, value), html("span", {class: "explained"}, column.help)));
}

export function recordView(section) {
  const [row] = section.rows;
  const columns = section.columns.filter(({key, nullBecause, list, detail}) =>
    (row[key] != null || nullBecause) && !(list && detail));
  const speedups = columns.filter(({kind, list}) => kind === "speedup" && !list);
  // Bars start at 1×. A floor on the scale keeps a gain of one percent from filling its bar.
  const bestSpeedup = largest(speedups.map(({key}) => row[key]), 1.5);
  const hasBars = speedups.length > 0 || columns.some((column) => column.bar);
  const look = hasBars ? "with-bars" : columns.some(isWords) && "wordy";
  return html("dl", {class: `record ${look || ""}`},
    columns.map((column) => recordLine(column, row[column.key], bestSpeedup)));
}
