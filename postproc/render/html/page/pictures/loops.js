// What changing the loops could gain, and how the loops are distributed.
import {columnOf, groupBy, isThinned, largest, rowsOf, sectionOf} from "../data.js";
import {html} from "../dom.js";
import {capitalised, counted, show} from "../format.js";
import {linearAxis} from "./axes.js";
import {curves, seriesStyle, seriesTone} from "./curves.js";
import {figure, legend, sideBySide, withChoice} from "./figure.js";
import {stackedBars} from "./stacks.js";

const MOST_LOOP_MARKERS = 20;

// `named` is pairs of a label and the values after one loop, two loops, and so on.
function cumulatedChart(named, kind, start, label, frame = {}) {
  const loops = largest(named.map(([, values]) => values.length));
  const markEvery = Math.ceil(loops / MOST_LOOP_MARKERS);
  const series = named.map(([name, values], position) => ({
    label: name,
    ...seriesStyle(position),
    points: [start, ...values].map((y, x) => ({x, y,
      tip: x > 0 && (x - 1) % markEvery === 0 &&
        [name, `${show(kind, y)} with ${counted(x, "loop")}`]})),
  }));
  const highest = largest(named.flatMap(([, values]) => values), start + 0.05);
  return curves({
    ...frame,
    across: linearAxis(0, Math.max(loops, 5), {label: "Loops, best first"}),
    up: linearAxis(start, highest, {label, showTick: (tick) => show(kind, tick)}),
  }, series);
}

function coverageCurve(loops) {
  const values = loops.map((loop) => loop.cumulated_coverage).filter((value) => value > 0);
  return values.length > 0 && figure("Cumulated coverage with all loops",
    cumulatedChart([["Coverage", values]], "share", 0, "Coverage"));
}

export function loopSpeedupsPicture(section) {
  const [row] = section.rows;
  const named = section.columns.filter(({key, list}) => list && row[key] && row[key].length > 0)
    .map(({key}) => [columnOf(section, key.replace("curve", "speedup")).label, row[key]]);
  const loops = sectionOf("loops");
  return named.length > 0 && sideBySide(
    figure("Cumulated speedup", cumulatedChart(named, "speedup", 1, "Speedup, at most")),
    loops && !isThinned(loops) && coverageCurve(loops.rows));
}

export function comparedLoopSpeedupsPicture({rows}) {
  const metricOf = (whatIf) => rowsOf("loop_metrics").find(({key}) => key === `${whatIf}.speedup`);
  return sideBySide([...groupBy(rows, (row) => row.what_if)].map(([whatIf, runs]) =>
    figure((metricOf(whatIf) || {metric: capitalised(whatIf)}).metric,
      cumulatedChart(runs.map(({run, curve}) => [run, curve]), "speedup", 1, "Speedup, at most",
        {height: 240}))));
}

export function comparedCoveragePicture({rows}) {
  const named = rows.map(({run, curve}) => [run, curve.filter((value) => value != null)]);
  return named.some(([, values]) => values.length > 0) &&
    sideBySide(figure("With all loops", cumulatedChart(named, "share", 0, "Coverage")));
}

// A comparison has a column for each run, and each gets a bar in every bin.
function profileFigures(section, measure) {
  const columns = section.columns.filter(({key}) => key.split(".")[0] === measure);
  const parts = columns.map(({label}, i) => ({label, tone: seriesTone(i)}));
  const barsOf = (bin) => columns.map(({key, kind}, i) => ({
    label: i === 0 && bin.bin,
    name: bin.bin,
    values: columns.map((_, other) => (other === i ? bin[key] : 0)),
    remark: show(kind, bin[key]),
  }));
  const profiles = [...groupBy(section.rows, ({profile}) => profile)]
    .filter(([, bins]) => bins.some((bin) => columns.some(({key}) => bin[key] != null)));
  return [
    sideBySide(profiles.map(([profile, bins]) =>
      figure(`${profile === "level" ? "All" : "Innermost"} loops by ${profile}`,
        stackedBars(bins.flatMap(barsOf), parts, columns[0].kind, {plain: true})))),
    parts.length > 1 && legend(parts),
  ];
}

export function loopProfilesPicture(section) {
  return html("div", {class: "profiles"}, withChoice([["Coverage", "coverage"], ["Count", "loops"]],
    (measure) => profileFigures(section, measure)));
}
