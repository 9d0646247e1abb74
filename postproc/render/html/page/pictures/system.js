// What useful time went into, and what about each file took the time.
import {columnOf, rowsOf, sumOf} from "../data.js";
import {shortFile, show} from "../format.js";
import {figure, idRange} from "./figure.js";
import {stackedBars} from "./stacks.js";

const USEFUL_PARTS = [
  {key: "instructions_s", label: "Own instructions", tone: "useful"},
  {key: "page_faults_s", label: "Page faults", tone: "series-5"},
  {key: "system_calls_s", label: "System calls", tone: "series-1"},
  {key: "blocked_s", label: "Blocked", tone: "series-4"},
  {key: "core_wait_s", label: "Waiting for a core", tone: "idle"},
];
const FILE_CAUSE_TONES = {small_requests_s: "series-5", sync_s: "series-6", metadata_s: "series-2",
  bulk_s: "series-0", mpi_io_s: "mpi"};
const DRAWN_FILES = 10;
const NEARLY_ALL = 0.98;

const isWhole = (values) => values.every((value) => value != null) && sumOf(values) > 0;

function splitBars(caption, bars) {
  const whole = bars.filter(({values}) => isWhole(values)).map((bar) =>
    ({...bar, remark: `${show("share", bar.values[0] / sumOf(bar.values))} own`}));
  return whole.length > 0 && figure(caption, stackedBars(whole, USEFUL_PARTS, "seconds"));
}

export function usefulTimePicture({rows}) {
  const isNearlyAllKnown = sumOf(rows.map((row) => row.share)) > NEARLY_ALL;
  return isNearlyAllKnown && splitBars("What useful time went into",
    [{label: "All threads", values: rows.map((row) => row.time_s || 0)}]);
}

export function usefulTimeByRankPicture({rows, bands}) {
  return rowsOf("system_ranks").length > 1 && splitBars("Useful time of a mean thread",
    (bands || rows).map((row) =>
      ({label: idRange("Rank", row.rank), values: USEFUL_PARTS.map(({key}) => row[key])})));
}

export function comparedUsefulTimePicture({rows}) {
  const parts = USEFUL_PARTS.map(({key}) => rows.find((row) => row.key === key));
  return splitBars("What useful time went into", parts[0].values.map((_, run) =>
    ({label: `r${run}`, values: parts.map(({values}) => values[run])})));
}

export function filesPicture(section) {
  const causes = Object.entries(FILE_CAUSE_TONES)
    .map(([key, tone]) => ({...columnOf(section, key), tone}));
  const known = section.rows.filter((row) => row.blocked_s != null);
  const paths = known.map(({path}) => path).filter(Boolean);
  const hasNamesake = (row) => known.some((other) => other !== row && other.name === row.name);
  const bars = known.slice(0, DRAWN_FILES).map((row) => {
    const values = causes.map(({key}) => row[key]);
    const total = row.blocked_s + row.system_s + row.mpi_io_s;
    return {label: row.path && hasNamesake(row) ? shortFile(row.path, paths) : row.name,
      name: row.path || row.name, remark: show("seconds", total),
      values: [...values, Math.max(total - sumOf(values), 0)]};
  });
  const parts = [...causes, {label: "Waiting for another process", tone: "idle"}];
  return bars.length > 0 &&
    figure("Time by file, summed over threads", stackedBars(bars, parts, "seconds"));
}
