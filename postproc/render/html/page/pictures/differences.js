// Changes to either side of zero, each over the band of its noise.
import {columnOf, largest} from "../data.js";
import {html, percent} from "../dom.js";
import {show, showCell} from "../format.js";
import {barLabel} from "../names.js";
import {asMark, figure, legend} from "./figure.js";

const MOST_DIFFERENCES = 20;
const VERDICT_TONES = {slower: "poor", faster: "good"};

// The band is wider than one σ, because noise often exceeds that.
const NOISE_SIGMAS = 2;

function nameOfChange(section, row) {
  return ["benchmark", "name", "run"]
    .filter((key) => columnOf(section, key) && !columnOf(section, key).detail)
    .map((key) => row[key]).join(" · ");
}

export function differencesPicture(section) {
  const known = section.rows.filter(({relative}) => relative != null);
  const biggest = new Set([...known]
    .sort((a, b) => Math.abs(b.difference_s) - Math.abs(a.difference_s))
    .slice(0, MOST_DIFFERENCES));
  const rows = known.filter((row) => biggest.has(row));
  if (rows.length === 0) return null;
  const reach = 1.05 *
    largest(rows.flatMap((row) => [Math.abs(row.relative), NOISE_SIGMAS * row.sigma]), 0.1);
  const span = (tone, from, to) => html("span", {class: tone,
    style: `left:${percent((1 + from / reach) / 2)};width:${percent((to - from) / reach / 2)}`});
  const line = (row) => {
    const name = nameOfChange(section, row);
    const change = showCell(columnOf(section, "relative"), row.relative);
    const noise = NOISE_SIGMAS * row.sigma;
    return [
      barLabel(name),
      asMark(html("span", {class: "change"}, noise > 0 && span("noise", -noise, noise),
        span(VERDICT_TONES[row.verdict] || "guide", Math.min(row.relative, 0),
          Math.max(row.relative, 0))),
      [name, `${show("seconds", row.before_s)} to ${show("seconds", row.after_s)}`,
        row.variability]),
      html("span", {class: "remark"}, html("b", {}, change), " ", row.verdict),
    ];
  };
  const some = rows.length < known.length ? `: the ${rows.length} largest in seconds` : "";
  const chart = html("div", {class: "stacks changes"}, rows.map(line));
  return figure(`Change in time${some}`, chart,
    legend([{label: "Faster", tone: "good"}, {label: "Slower", tone: "poor"},
      {label: "Neither, or no verdict", tone: "guide"},
      {label: `Noise, ±${NOISE_SIGMAS}σ`, tone: "noise"}]
      .filter(({tone}) => chart.querySelector(`.${tone}`))));
}
