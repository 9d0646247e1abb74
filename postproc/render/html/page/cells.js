// One value of a table or a record.
import {filesOf, groupBy, report} from "./data.js";
import {html, percent, svg} from "./dom.js";
import {fileName, shortFile, showCell} from "./format.js";
import {fileOfNamesake, linkOfCell, onwardLinks} from "./links.js";
import {SHORT_NAME, shortenerOf} from "./names.js";
import {withTip} from "./tip.js";

// A module is repeated in many rows, and says less than what stands beside it.
const MOST_OF_MODULE = 30;

const shorteners = new WeakMap();
const filesByName = new WeakMap();

export function isWords(column) {
  return column.kind === "text" || Boolean(column.list || column.map);
}

// As in the terminal: from what reads 0.90, and from what reads 0.70.
export function gradeOf(efficiency) {
  if (efficiency >= 0.895) return "good";
  return efficiency >= 0.695 ? "fair" : "poor";
}

export function bar(share, tone = "") {
  return html("span", {class: `bar ${tone}`, "aria-hidden": "true"},
    html("span", {style: `width:${percent(share)}`}));
}

// A list of shares, as a column for each.
function sparkline(column, shares) {
  const height = (share) => Math.min(Math.max(share, 0.03), 1).toFixed(2);
  const outline = shares.map((share, i) => (share == null ? "" : `M${i} 1v-${height(share)}h1V1z`));
  return svg("svg", {class: "spark", viewBox: `0 0 ${shares.length} 1`, preserveAspectRatio: "none",
    role: "img", "aria-label": showCell(column, shares)}, svg("path", {d: outline.join("")}));
}

function unknownCell(section, column) {
  const mark = html("span", {class: "unknown"}, section.nullText || showCell(column, null));
  return column.nullBecause ? withTip(mark, ["Not measured", column.nullBecause]) : mark;
}

// A file keeps the folders that tell it from others. A profile or a device keeps them all.
function briefOf(section, column, text) {
  if (column.key !== "file" || report.command === "jobs" || text.startsWith("/dev/")) return text;
  if (!filesByName.has(section)) filesByName.set(section, groupBy(filesOf(section), fileName));
  return shortFile(text, filesByName.get(section).get(fileName(text)) || []);
}

function shortenerOfColumn(section, column) {
  if (!shorteners.has(column)) {
    const textOf = (row) => briefOf(section, column, showCell(column, row[column.key]));
    shorteners.set(column, shortenerOf(section.rows.map(textOf),
      column.key === "module" ? MOST_OF_MODULE : undefined));
  }
  return shorteners.get(column);
}

// A name that may be cut takes the focus, so that the keyboard gets its tip too.
function wordsCell(section, column, row) {
  const text = showCell(column, row[column.key]);
  const brief = briefOf(section, column, text);
  const isLong = brief.length > SHORT_NAME;
  const label = html("span", {}, isLong ? shortenerOfColumn(section, column)(brief) : brief);
  const hasTip = brief !== text || Boolean(label.querySelector(".cut"));
  const name = linkOfCell(section, column, row, label) ||
    html("span", {tabindex: hasTip && 0}, label);
  name.classList.add("name");
  const onward = onwardLinks(section, column, row);
  const file = fileOfNamesake(section, column, row);
  const cell = html("span", {class: `words ${isLong ? "long" : ""}`}, name,
    file && html("small", {class: "namesake"}, file),
    onward.length > 0 && html("span", {class: "onward"}, onward));
  return hasTip ? withTip(cell, [column.label, text]) : cell;
}

// The tone of what got slower, or of a benchmark that did not succeed on some side; else null.
export function troubleOf(key, value) {
  if (key === "verdict") return ["slower", "regression"].includes(value) ? "poor" : null;
  if (!key.startsWith("status.") || value === "success") return null;
  return value === "missing" ? "fair" : "poor";
}

export function cellContent(section, column, row) {
  const value = row[column.key];
  if (value == null) return unknownCell(section, column);
  if (column.key === "metric" && row.help) {
    return [withTip(html("span", {tabindex: 0}, value), [value, row.help]),
      html("small", {class: "explained"}, row.help)];
  }
  const trouble = troubleOf(column.key, value);
  if (trouble) return html("b", {class: `graded trouble ${trouble}`}, value);
  if (column.list && column.bar) return sparkline(column, value);
  if (isWords(column)) return wordsCell(section, column, row);
  const tone = column.kind === "efficiency" ? gradeOf(value) : "";
  if (column.key.startsWith("at.")) {
    return html("span", {class: `graded ${tone}`}, showCell(column, value));
  }
  return [showCell(column, value), column.bar && bar(value, tone)];
}
