// Core-hours by where they went, and runs over time.
import {columnOf, filesOf, groupBy, largest, smallest, sumOf} from "../data.js";
import {html, svg} from "../dom.js";
import {counted, shortFile, show} from "../format.js";
import {framed, linearAxis} from "./axes.js";
import {curves} from "./curves.js";
import {asMark, figure, legend, withChoice} from "./figure.js";
import {stackedBars} from "./stacks.js";

const LOSS_TONES = {waiting_core_hours: "series-1", slow_work_core_hours: "series-5",
  idle_core_hours: "series-6", memory_core_hours: "omp_overhead"};
const WORST_DRAWN = 10;
const MOST_COLUMNS = 92;
const DAY_MS = 86400e3;

// The losses come first, so that their lengths can be compared.
function hourParts(section) {
  const losses = Object.entries(LOSS_TONES)
    .map(([key, tone]) => ({key, tone, label: columnOf(section, key).label}));
  return columnOf(section, "core_hours") ? [...losses, {label: "The rest", tone: "idle"}] : losses;
}

function hoursOf(row, parts) {
  return parts.map(({key}) => (key ? row[key] : row.core_hours - (row.lost_core_hours || 0)));
}

function hourBars(caption, section, labelOf) {
  const parts = hourParts(section);
  const bars = section.rows.slice(0, WORST_DRAWN).map((row) => ({
    label: labelOf(row), values: hoursOf(row, parts),
    remark: row.lost_core_hours == null ? "unknown"
      : `~${show("number", row.lost_core_hours)} lost`,
  }));
  return bars.some(({values}) => sumOf(values) > 0) &&
    figure(caption + (section.rowCount > bars.length ? `, for the worst ${bars.length}` : ""),
      html("div", {class: "hours"}, stackedBars(bars, parts, "number")));
}

export function totalHoursPicture(section) {
  return hourBars("Core-hours held", section, () => "All runs");
}

// Profiles often differ only in their folders.
function nameOfRun(run, runs) {
  return run.label || shortFile(run.file, filesOf({rows: runs}));
}

export function runHoursPicture(section) {
  return hourBars("Core-hours held", section,
    (row) => `${row.program || ""} ${nameOfRun(row, section.rows)}`);
}

export function summedHoursPicture(section) {
  const caption = columnOf(section, "core_hours") ? "Core-hours held" : "Core-hours lost";
  return section.rows.length > 1 &&
    hourBars(caption, section, (row) => row[section.columns[0].key] || "Unknown");
}

// The document's dates are in its maker's local time, and are drawn as they stand.
function timeOfDate(date) {
  return Date.parse(`${date.length > 10 ? date.replace(" ", "T") : `${date}T00:00`}Z`);
}

function dateAxis(low, high) {
  const steps = [1 / 1440, 1 / 144, 1 / 24, 1 / 4, 1, 2, 7, 14, 28, 91]
    .map((days) => days * DAY_MS);
  const step = steps.find((length) => (high - low) / length <= 7) ||
    Math.ceil((high - low) / 7 / DAY_MS) * DAY_MS;
  const first = Math.ceil(low / step) * step;
  const ticks = Array.from({length: Math.floor((high - first) / step) + 1},
    (_, i) => first + i * step);
  const [from, to] = [low, high - 1].map((time) => new Date(time).toISOString().slice(0, 10));
  const letters = step < DAY_MS ? [11, 16] : [step > 91 * DAY_MS ? 2 : 5, 10];
  return {low, high, ticks, label: from === to ? from : `${from} to ${to}`,
    showTick: (tick) => new Date(tick).toISOString().slice(...letters)};
}

// A long period has a column for every few days.
export function dailyHoursPicture(section) {
  const days = section.rows.filter(({day}) => day);
  if (days.length < 2) return null;
  const times = days.map(({day}) => timeOfDate(day));
  const [first, end] = [smallest(times), largest(times) + DAY_MS];
  const daysInColumn = Math.ceil((end - first) / DAY_MS / MOST_COLUMNS);
  const width = daysInColumn * DAY_MS;
  const parts = hourParts(section);
  const columns = [...groupBy(days, ({day}) => Math.floor((timeOfDate(day) - first) / width))]
    .sort(([a], [b]) => a - b).map(([position, rows]) => ({
      start: first + position * width,
      name: [...new Set([rows[rows.length - 1].day, rows[0].day])].join(" to "),
      values: parts.map((_, i) => sumOf(rows.map((row) => hoursOf(row, parts)[i]))),
    }));
  const up = linearAxis(0, largest(columns.map(({values}) => sumOf(values))),
    {label: "Core-hours", showTick: (tick) => tick.toLocaleString("en-US", {notation: "compact",
      maximumSignificantDigits: 3})});
  const across = dateAxis(first, columns[columns.length - 1].start + width);
  const draw = (x, y) => columns.map(({start, name, values}) => asMark(
    svg("g", {}, values.map((value, i) => value > 0 && svg("rect", {class: parts[i].tone,
      x: x(start + 0.08 * width), width: x(start + 0.84 * width) - x(start),
      y: y(sumOf(values.slice(0, i + 1))), height: y(0) - y(value)}))),
    [name,
      ...values.map((value, i) => value > 0 && `${parts[i].label}: ${show("number", value)}`)]));
  return figure(`Core-hours held, by ${daysInColumn > 1 ? counted(daysInColumn, "day") : "day"}`,
    framed({across, up, width: 1000, height: 260}, draw),
    legend(parts.filter((_, i) => columns.some(({values}) => values[i] > 0))));
}

const KINDS_OF_RUN = [
  {label: "Run", tone: "series-0", marker: 0},
  {label: "Slower than usual", tone: "series-5", marker: 2},
  {label: "Incomplete", tone: "series-1", marker: 1},
];

function historyChart(runs) {
  const kindOf = ({remark}) => (remark === "incomplete" ? 2 : Number(/^slower/.test(remark)));
  const longest = largest(runs.map((run) => run.elapsed_s));
  const [unit, unitName] = [[3600, "hours"], [60, "minutes"]]
    .find(([length]) => longest >= 3 * length) || [1, "seconds"];
  const series = KINDS_OF_RUN.map((kind, i) => ({...kind, joined: false,
    points: runs.filter((run) => kindOf(run) === i).reverse().map((run) => ({
      x: timeOfDate(run.ended), y: run.elapsed_s / unit,
      tip: [`${nameOfRun(run, runs)}, ${run.ended}`,
        `${show("seconds", run.elapsed_s)} on ${counted(run.threads, "thread")}`,
        run.usual_s && `Usually ${show("seconds", run.usual_s)}`, run.user, run.remark]})),
  })).filter(({points}) => points.length > 0);
  const times = runs.map(({ended}) => timeOfDate(ended));
  const margin = Math.max((largest(times) - smallest(times)) / 100, 60e3);
  return figure(`Elapsed time of each run of ${runs[0].program || "it"}`, curves({
    across: dateAxis(smallest(times) - margin, largest(times) + margin), width: 1000, height: 280,
    up: linearAxis(0, 1.03 * longest / unit, {label: `Elapsed, in ${unitName}`})}, series));
}

export function historyPicture({rows}) {
  const dated = rows.filter(({ended}) => ended);
  const programs = [...groupBy(dated, ({program}) => program || "Unknown")]
    .filter(([, runs]) => runs.length > 1).slice(0, WORST_DRAWN);
  return programs.length > 0 && withChoice(programs, historyChart);
}

export function lateNodesPicture({rows}) {
  const parts = [{label: "Late beyond what is expected", tone: "series-5"},
    {label: "Late as expected", tone: "series-1"}, {label: "Not late", tone: "idle"}];
  return figure("Runs of each node", stackedBars(rows.slice(0, WORST_DRAWN).map((row) => {
    const expected = Math.min(row.expected_runs, row.late_runs);
    return {label: row.node, values: [row.late_runs - expected, expected, row.runs - row.late_runs],
      remark: `late in ${show("count", row.late_runs)} of ${show("count", row.runs)}`};
  }), parts, "number"));
}
