// Changes to either side of zero, each over the band of its noise.
import {columnOf, largest} from "../data.js";
import {html, percent} from "../dom.js";
import {show, showCell} from "../format.js";
import {barLabelsOf} from "../names.js";
import {asMark, figure, legend} from "./figure.js";

const MOST_DIFFERENCES = 20;
const VERDICT_TONES = {slower: "poor", faster: "good", new: "fair"};

function nameOfChange(section, row) {
  return ["benchmark", "name", "run"]
    .filter((key) => columnOf(section, key) && !columnOf(section, key).detail)
    .map((key) => row[key]).join(" · ");
}

// What is new has no time before, of which its change could be a share.
function isNew(row) {
  return row.before_s === 0 && row.after_s > 0;
}

// Rows with a verdict come before those that are only large.
function rowsToDraw(known) {
  const hasVerdict = (row) => row.verdict in VERDICT_TONES;
  const chosen = new Set([...known]
    .sort((a, b) => hasVerdict(b) - hasVerdict(a) ||
      Math.abs(b.difference_s) - Math.abs(a.difference_s))
    .slice(0, MOST_DIFFERENCES));
  return known.filter((row) => chosen.has(row));
}

export function differencesPicture(section) {
  const known = section.rows.filter((row) => row.relative != null || isNew(row));
  const rows = rowsToDraw(known);
  if (rows.length === 0) return null;
  // A band of noise may be cut off, so that a wide one does not shrink every bar.
  const longest = largest(rows.map((row) => Math.abs(row.relative)), 0.1);
  const reach = 1.05 * Math.min(largest(rows.map((row) => row.noise), longest), 2 * longest);
  const span = (tone, from, to) => html("span", {class: tone,
    style: `left:${percent((1 + from / reach) / 2)};width:${percent((to - from) / reach / 2)}`});
  const barLabel = barLabelsOf(rows.map((row) => nameOfChange(section, row)));
  const line = (row) => {
    const name = nameOfChange(section, row);
    const key = isNew(row) ? "difference_s" : "relative";
    const length = isNew(row) ? reach : row.relative;
    const noise = Math.min(row.noise, reach);
    return [
      barLabel(name),
      asMark(html("span", {class: "change"}, noise > 0 && span("noise", -noise, noise),
        span(VERDICT_TONES[row.verdict] || "guide", Math.min(length, 0), Math.max(length, 0))),
      [name, `${show("seconds", row.before_s)} to ${show("seconds", row.after_s)}`,
        row.variability, row.noise > 0 && `Noise: ±${show("share", row.noise)}`]),
      html("span", {class: "remark"},
        html("b", {}, showCell(columnOf(section, key), row[key])), " ", row.verdict),
    ];
  };
  const some = rows.length < known.length ? `: ${rows.length} of ${known.length}` : "";
  const chart = html("div", {class: "stacks changes"}, rows.map(line));
  return figure(`Change in time${some}`, chart,
    legend([{label: "Faster", tone: "good"}, {label: "Slower", tone: "poor"},
      {label: "New, not to scale", tone: "fair"}, {label: "Neither, or no verdict", tone: "guide"},
      {label: "Noise: what these runs cannot tell", tone: "noise"}]
      .filter(({tone}) => chart.querySelector(`.${tone}`))));
}
