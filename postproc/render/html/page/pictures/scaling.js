// Speedup and efficiency against threads, with the ideal line, the spread and the fitted laws.
import {columnOf, groupBy, largest, rowsOf, sectionOf, smallest} from "../data.js";
import {show, showCell} from "../format.js";
import {linearAxis} from "./axes.js";
import {curves} from "./curves.js";
import {figure, sideBySide, withChoice} from "./figure.js";
import {stackedBars} from "./stacks.js";

const LAW_NAMES = {amdahl: "Amdahl's law", usl: "Universal scalability law"};

function doublingAxis(low, high, more) {
  const factor = 2 ** Math.ceil(Math.max(Math.log2(high / low), 1) / 8);
  const ticks = [low];
  while (ticks[ticks.length - 1] < high) ticks.push(ticks[ticks.length - 1] * factor);
  return {low, high, log: true, ticks: ticks.filter((tick) => tick <= high), ...more};
}

function measuredSeries(points, key) {
  const column = columnOf(sectionOf("points"), key);
  const range = (point) => point[`${key}_min`] != null &&
    `Repeats: ${show(key, point[`${key}_min`])} to ${show(key, point[`${key}_max`])}`;
  return {
    label: points.some(range) ? "Measured, with the range of repeats" : "Measured",
    tone: "series-0",
    marker: 0,
    joined: rowsOf("curves").length === 0 &&
      groupBy(points, (p) => p.threads).size === points.length,
    points: points.map((point) => ({
      x: point.threads, y: point[key], low: point[`${key}_min`], high: point[`${key}_max`],
      tip: [`Layout ${point.layout}`, `${showCell(column, point[key])} in ` +
        show("seconds", point.elapsed_s), range(point)]})),
  };
}

// Only the preferred law has its interval drawn. `scale` turns a speedup into what is plotted.
function fittedSeries(reach, scale) {
  const laws = [...groupBy(rowsOf("curves").filter(({threads}) => threads <= reach), (r) => r.law)];
  return laws.map(([law, rows]) => ({
    label: LAW_NAMES[law] + (rows[0].preferred ? ", 95% interval" : ""),
    tone: rows[0].preferred ? "series-1" : "series-2",
    dash: rows[0].preferred ? "solid" : "dotted",
    band: true,
    points: rows.map(({threads, speedup, speedup_low, speedup_high, preferred}) => {
      const plotted = (value) => (value == null ? null : scale(value, threads));
      return {x: threads, y: plotted(speedup),
        ...(preferred && {low: plotted(speedup_low), high: plotted(speedup_high)})};
    }),
  }));
}

function scalingCharts(points, reach) {
  const first = smallest(points.map(({threads}) => threads));
  const across = doublingAxis(first, reach, {label: "Threads in all"});
  const ideal = (y) => ({label: "Ideal", tone: "guide", dash: "dashed",
    points: [first, reach].map((x) => ({x, y: y(x)}))});
  const valuesOf = (key) => points.flatMap((p) => [p[key], p[`${key}_min`], p[`${key}_max`]]);
  const speedups = [...valuesOf("speedup"), reach / first];
  const lowest = 2 ** Math.floor(Math.log2(smallest(speedups) * 1.2));
  const up = doublingAxis(lowest, largest(speedups), {label: "Speedup", showTick: (t) => `${t}×`});
  return sideBySide(
    figure("Speedup", curves({across, up: {...up, low: Math.min(lowest, smallest(speedups))}},
      [ideal((x) => x / first), ...fittedSeries(reach, (speedup) => speedup),
        measuredSeries(points, "speedup")])),
    figure("Efficiency", curves(
      {across, up: linearAxis(0, largest(valuesOf("efficiency"), 1), {label: "Efficiency"})},
      [ideal(() => 1), ...fittedSeries(reach, (speedup, threads) => (speedup * first) / threads),
        measuredSeries(points, "efficiency")])));
}

export function scalingPicture({rows}) {
  const counts = rows.map(({threads}) => threads);
  if (smallest(counts) === largest(counts)) {
    const bars = rows.map(({layout, elapsed_s}) =>
      ({label: layout, values: [elapsed_s], remark: show("seconds", elapsed_s)}));
    return rows.length > 1 && figure("Elapsed time of each layout",
      stackedBars(bars, [{label: "Time", tone: "series-0"}], "seconds", {plain: true}));
  }
  const predicted = largest(rowsOf("curves").map(({threads}) => threads));
  const ranges = [["With predictions", predicted], ["Measured range", largest(counts)]];
  return withChoice(ranges.slice(predicted > largest(counts) ? 0 : 1),
    (reach) => scalingCharts(rows, reach));
}
