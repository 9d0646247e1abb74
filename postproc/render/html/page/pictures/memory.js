// Resident memory as the run went on, for nodes against their limit and for ranks, and the lines
// that pay for it.
import {columnOf, largest, rowsOf, smallest} from "../data.js";
import {fileName, show} from "../format.js";
import {linearAxis, roundTicks} from "./axes.js";
import {curves, seriesStyle} from "./curves.js";
import {figure, idRange, sideBySide} from "./figure.js";
import {stackedBars} from "./stacks.js";

const MEMORY_COST_TONES = {first_touch_s: "series-4", repeated_s: "series-5",
  mapping_s: "series-1", allocator_s: "series-2"};
const MEMORY_LINES_DRAWN = 10;
const NAMED_CURVES = 4;
const MARK_EVERY = 6;
// A limit further off than this would press the curves flat, so only the caption gives it.
const NEAR_LIMIT = 4;

function memoryCurve(row, label, position) {
  const peakBin = row.resident_bytes.indexOf(largest(row.resident_bytes));
  const isMarked = (bin) => bin === peakBin || (bin + position) % MARK_EVERY === 0;
  return {...seriesStyle(position), label, points: row.resident_bytes.map((bytes, bin) => {
    const time = (bin + 0.5) * row.bin_s;
    return {x: time, y: bytes,
      tip: isMarked(bin) && [label, `${show("bytes", bytes)} at ${show("seconds", time)}`]};
  })};
}

function remainingBand(rows) {
  const points = rows[0].resident_bytes.map((_, bin) => {
    const values = rows.map((row) => row.resident_bytes[bin]).filter((bytes) => bytes != null);
    return {x: (bin + 0.5) * rows[0].bin_s, y: values.length > 0 ? smallest(values) : null,
      low: smallest(values), high: largest(values)};
  });
  return {label: "The others", tone: "idle", band: true, points};
}

// The rows come largest first.
function memoryChart(caption, rows, nameOf, limit) {
  const end = rows[0].bin_s * rows[0].resident_bytes.length;
  const peak = largest(rows.map((row) => largest(row.resident_bytes)), 1);
  const showsLimit = limit != null && limit <= NEAR_LIMIT * peak;
  const top = showsLimit ? Math.max(limit, peak) : peak;
  const unit = 1024 ** Math.floor(Math.log2(top) / 10);
  const {ticks, high} = linearAxis(0, top / unit);
  const frame = {
    across: {low: 0, high: end, label: "Time", showTick: (tick) => show("seconds", tick),
      ticks: roundTicks(0, end).filter((tick) => tick <= end)},
    up: {low: 0, high: high * unit, ticks: ticks.map((tick) => tick * unit),
      label: `Resident, ${show("bytes", unit).slice(2)}`,
      showTick: (tick) => Number((tick / unit).toPrecision(6))},
  };
  const series = rows.slice(0, NAMED_CURVES).map((row, i) => memoryCurve(row, nameOf(row), i));
  if (rows.length > NAMED_CURVES) series.push(remainingBand(rows.slice(NAMED_CURVES)));
  if (showsLimit) {
    series.push({label: "Limit", tone: "poor", dash: "dashed",
      points: [{x: 0, y: limit}, {x: end, y: limit}]});
  }
  const remark = limit == null ? "" : `, under a limit of ${show("bytes", limit)}`;
  return figure(caption + remark, curves(frame, series));
}

export function memoryPicture() {
  const [nodes, ranks] = [rowsOf("memory_nodes"), rowsOf("memory_ranks")];
  if (nodes.length === 0 || ranks.length === 0) return null;
  return sideBySide(
    memoryChart(ranks.length > 1 ? "By node" : "Over time", nodes, ({node}) => node,
      nodes[0].limit_bytes),
    ranks.length > 1 &&
      memoryChart("By rank", ranks, (row) => idRange("Rank", [row.rank, row.last_rank]), null));
}

export function memoryLinesPicture(section) {
  const parts = Object.entries(MEMORY_COST_TONES)
    .map(([key, tone]) => ({key, tone, label: columnOf(section, key).label}));
  const bars = section.rows.slice(0, MEMORY_LINES_DRAWN).map((row) => ({
    label: row.file ? `${fileName(row.file)}:${row.line}` : row.place,
    name: row.place,
    values: parts.map(({key}) => row[key]),
    remark: `${row.does}, ${show("share", row.share)}`,
  }));
  return figure("The most costly lines", stackedBars(bars, parts, "seconds"));
}
