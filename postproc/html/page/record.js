// A record: a line for each field, with its help beside it. Levels make it a tree.
import {bar, gradeOf} from "./cells.js";
import {largest} from "./data.js";
import {html} from "./dom.js";
import {showFigure} from "./format.js";

function recordLine(column, value, bestSpeedup) {
  const known = value != null;
  const share = column.kind === "speedup" ? (value - 1) / (bestSpeedup - 1) : value;
  const drawn = known && !column.list && (column.bar || column.kind === "speedup");
  const isText = column.kind === "text" || column.list || column.map;
  return html("div", {class: `line level-${column.level}`, "data-key": column.key},
    html("dt", {style: `--level:${column.level}`}, column.label),
    html("dd", {class: `value ${isText ? "text" : ""} ${known ? "" : "unknown"}`},
      known ? showFigure(column, value) : "not measured"),
    drawn && html("dd", {class: "drawn"},
      bar(share, column.kind === "efficiency" ? gradeOf(value) : "")),
    html("dd", {class: "help"}, column.help));
}

export function recordView(section) {
  const [row] = section.rows;
  const columns = section.columns.filter(({key, nullBecause, list, detail}) =>
    (row[key] != null || nullBecause) && !(list && detail));
  const speedups = columns.filter(({kind, list}) => kind === "speedup" && !list);
  // Bars start at 1×. A floor on the scale keeps a gain of one percent from filling its bar.
  const bestSpeedup = largest(speedups.map(({key}) => row[key]), 1.5);
  const hasBars = speedups.length > 0 || columns.some((column) => column.bar);
  return html("dl", {class: `record ${hasBars ? "with-bars" : ""}`},
    columns.map((column) => recordLine(column, row[column.key], bestSpeedup)));
}
