// The top of the page: what ran, and the few figures that say how it went.
import {gradeOf} from "./cells.js";
import {columnOf, isShown, recordOf, report, rowsOf, sectionOf, sumOf} from "./data.js";
import {html, prose} from "./dom.js";
import {counted, show, showFigure} from "./format.js";
import {SHORT_NAME, shortened} from "./names.js";
import {columnHelp, withTip} from "./tip.js";

const KICKERS = {
  report: "Performance report", scaling: "Scaling study", compare: "Comparison", tune: "Tuning",
  jobs: "Lost core-hours",
};

// It is a link if the page has the section that it leads to.
function tileFrame(target, tone, figure, label) {
  const isLink = report.sections.some((section) => section.key === target && isShown(section));
  return html(isLink ? "a" : "div", {class: `tile ${tone}`, href: isLink && `#${target}`},
    html("b", {}, figure), html("span", {}, label));
}

// A tile shows one cell, under a label that stands without its table.
function tile(sectionKey, row, key, label, target = sectionKey) {
  if (!row || row[key] == null) return null;
  const column = columnOf(sectionOf(sectionKey), key);
  const tone = column.kind === "efficiency" ? gradeOf(row[key]) : "";
  return withTip(tileFrame(target, tone, showFigure(column, row[key]), label), columnHelp(column));
}

const MEASURED_TILES = [
  ["run", "elapsed_s", "Elapsed time"],
  ["efficiency", "parallel", "Parallel efficiency"],
];

// Measured efficiencies of a busy node say more about the load than about the program.
const BUSY_NODE_TILES = [
  ["run", "elapsed_s", "Elapsed, waiting for cores"],
  ["free_cores", "elapsed_s", "On free cores"],
  ["free_cores", "parallel", "Efficiency on free cores"],
];

function speedupTile(run) {
  const {possible_speedup_low: low, possible_speedup_high: high} = run;
  if (run.possible_speedup == null) return tileFrame("findings", "", "Unknown", "Possible speedup");
  const range = high > low ? ` (${show("number", low)} to ${show("number", high)})` : "";
  const more = run.possible_speedup_omits ? ` or more, as ${run.possible_speedup_omits}` : "";
  return tile("run", run, "possible_speedup", `Possible speedup${range}${more}`, "findings");
}

// The efficiency of a hang says nothing about the program.
function reportTiles() {
  const run = recordOf("run");
  if (run.kind === "count" || !("possible_speedup" in run)) return [];
  if (run.complete === false) {
    return [tile("run", run, "elapsed_s", "Time on record"),
      tileFrame("last_calls", "poor", recordOf("incomplete").hung ? "May have hung" : "Incomplete",
        "No speedup is predicted")];
  }
  const measured = recordOf("free_cores").busy_node ? BUSY_NODE_TILES : MEASURED_TILES;
  return [...measured.map(([section, key, label]) => tile(section, recordOf(section), key, label)),
    speedupTile(run)];
}

function failedTile(sectionKey, count, label) {
  return count > 0 && tileFrame(sectionKey, "poor", show("count", count), label);
}

function scalingTiles() {
  const isInDoubt = ["may grow", "changes"].includes(recordOf("recommendation").work);
  const [best] = isInDoubt ? [] : [...rowsOf("points")].sort((a, b) => b.speedup - a.speedup);
  const fit = rowsOf("fits").find(({preferred, holds}) => preferred && holds);
  const [low, high] = ["low", "high"].map((end) => show("share", fit?.[`serial_fraction_${end}`]));
  const failed = sumOf(rowsOf("failures").map((row) => row.failed));
  return [
    best && tile("points", best, "speedup", `Best speedup, at ${best.layout}`),
    best && tile("points", best, "efficiency", "Efficiency there"),
    tile("fits", fit, "serial_fraction",
      `Serial fraction${low === high ? "" : `, ${low} to ${high}`}`),
    tile("fits", fit, "max_speedup", "Limit by the fit"),
    failedTile("failures", failed, failed === 1 ? "Run failed" : "Runs failed"),
  ];
}

function compareTiles() {
  return rowsOf("runs").flatMap((row) => [
    tile("runs", row, "speedup", `Speedup of ${row.run}: ${row.verdict}`),
    failedTile("status", row.failing, `Failing in ${row.run}`),
    failedTile("status", row.missing, `Missing from ${row.run}`),
  ]);
}

function jobsTiles() {
  const totals = recordOf("totals");
  const count = (key) => sectionOf(key)?.rowCount;
  return [
    tile("totals", totals, "core_hours", `Core-hours held by ${counted(totals.runs, "run")}`),
    tile("totals", totals, "lost_core_hours", `Lost: ${show("share", totals.lost_share)}`),
    failedTile("slow_runs", count("slow_runs"), "Slower than usual"),
    failedTile("late_nodes", count("late_nodes"),
      count("late_nodes") > 1 ? "Late nodes" : "Late node"),
    failedTile("skipped", count("skipped"), "Left out"),
  ];
}

const TILES = {report: reportTiles, scaling: scalingTiles, compare: compareTiles, jobs: jobsTiles};

function whatRan() {
  const run = recordOf("run");
  return run.ranks && html("p", {class: "facts"},
    ["rank", "thread", "node"].filter((noun) => run[`${noun}s`] != null)
      .map((noun) => html("span", {}, counted(run[`${noun}s`], noun))),
    run.job && html("span", {}, `job ${run.job}`),
    run.complete === false && html("span", {class: "alarm"}, "incomplete"),
    run.command && html("code", {}, shortened(run.command)));
}

// Every page of such a run has it, whatever its view.
function endingAlarm() {
  const section = sectionOf("incomplete");
  return section && html("div", {class: "ending"},
    html("b", {}, section.title), html("p", {}, prose(section.notes.join(" "))));
}

export function headline() {
  return html("header", {class: "headline"},
    html("div", {class: "subject"},
      html("p", {class: "kicker"}, KICKERS[report.command]),
      html("h1", {class: report.title.length > 2 * SHORT_NAME && "long"}, report.title),
      whatRan()),
    html("div", {class: "tiles"}, report.command in TILES && TILES[report.command]()),
    endingAlarm());
}
