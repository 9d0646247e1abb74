// The top of the page: what ran, and the few figures that say how it went.
import {gradeOf} from "./cells.js";
import {columnOf, recordOf, report, sectionOf} from "./data.js";
import {html} from "./dom.js";
import {counted, showFigure} from "./format.js";
import {columnHelp, withTip} from "./tip.js";

const KICKERS = {report: "Performance report", scaling: "Scaling study", compare: "Comparison"};

// For each command: the record, its field, and a label if the field's own needs its context.
const TILES = {
  report: [
    ["run", "elapsed_s"],
    ["efficiency", "parallel"],
    ["speedups", "perfect_runtime_and_balance", "If perfectly parallel"],
    ["loop_metrics", "fully_vectorised.speedup", "If fully vectorised, at most"],
  ],
  scaling: [],
  compare: [],
};

function tile([sectionKey, key, label]) {
  const value = recordOf(sectionKey)[key];
  if (value == null) return null;
  const column = columnOf(sectionOf(sectionKey), key);
  const tone = column.kind === "efficiency" ? gradeOf(value) : "";
  return withTip(html("a", {class: `tile ${tone}`, href: `#${sectionKey}`},
    html("b", {}, showFigure(column, value)),
    html("span", {}, label || column.label)), columnHelp(column));
}

function whatRan() {
  const run = recordOf("run");
  return run.ranks && html("p", {class: "facts"},
    [counted(run.ranks, "rank"), counted(run.threads, "thread"), counted(run.nodes, "node")]
      .map((fact) => html("span", {}, fact)),
    run.job && html("span", {}, `job ${run.job}`),
    run.complete === false && html("span", {class: "alarm"}, "incomplete"),
    run.command && html("code", {}, run.command));
}

export function headline() {
  return html("header", {class: "headline"},
    html("div", {class: "subject"},
      html("p", {class: "kicker"}, KICKERS[report.command]),
      html("h1", {}, report.title),
      whatRan()),
    html("div", {class: "tiles"}, (TILES[report.command] || []).map(tile)));
}
