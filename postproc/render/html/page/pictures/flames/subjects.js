// What a flame graph can show: the time of ranks, or the change between two runs. A subject has
//   key, noun   for the choice among its variants, in the address and on the page
//   variants    a Map from a value in the address to {label, root, secondsOf}
//   canInvert   whether bottom-up has a meaning
//   caption, legend, and for a box lookOf() and figuresOf()
import {smallest} from "../../data.js";
import {show, showCell} from "../../format.js";
import {callsFrom, lineageOf, timeWithin} from "./boxes.js";

const FRAME_KINDS = {
  user: {label: "User code", tone: "useful"},
  library: {label: "Libraries", tone: "series-2"},
  mpi: {label: "Inside MPI", tone: "mpi"},
  wait: {label: "Waiting for threads", tone: "omp_imbalance"},
  cut: {label: "Path cut short", tone: "unwound"},
  rest: {label: "Too small to show", tone: "idle"},
};

function isInMpi({frame}) {
  return frame.kind === "mpi";
}

function isWaiting(call) {
  return isInMpi(call) || call.frame.kind === "wait";
}

function secondsIn(series) {
  return ({self}) => self[series] || 0;
}

function timeFigures(box, {secondsOf}) {
  const share = show("share", box.width / lineageOf(box)[0].width);
  const total = `${show("seconds", box.width)}, ${share} of all`;
  if (!box.call) {
    const [, spender, ...callers] = lineageOf(box);
    return [total, callers.length > 0 && `Spent in ${spender.frame.name}, when called this way`];
  }
  const parts = [["Itself", !isInMpi(box) && secondsOf(box.call)],
    ["Inside MPI", timeWithin(box.call, secondsOf, isInMpi)]];
  return [total, ...parts.map(([label, time]) => time > 0 && `${label}: ${show("seconds", time)}`)];
}

export function timeOfRanks([root]) {
  const ranks = Object.keys(Object.assign({}, ...callsFrom(root).map(({self}) => self)))
    .filter((series) => series !== "all");
  return {
    key: "rank",
    noun: "Rank",
    variants: new Map([["", {label: root.frame.name, root, secondsOf: secondsIn("all")}],
      ...ranks.map((rank) => [rank, {label: `Rank ${rank}`, root, secondsOf: secondsIn(rank)}])]),
    canInvert: true,
    caption: "Width is time, summed over threads",
    legend: Object.values(FRAME_KINDS),
    lookOf: ({frame: {kind}}) => ({classes: kind === "root" ? "noise" : FRAME_KINDS[kind].tone}),
    figuresOf: timeFigures,
  };
}

// As in the table of paths, waiting counts only in its own box, and not in its callers'.
function changeOf(call) {
  const [before, after] = ["before", "after"].map(secondsIn).map((secondsOf) =>
    (isWaiting(call) ? secondsOf(call)
      : timeWithin(call, (each) => (isWaiting(each) ? 0 : secondsOf(each)))));
  return {before, after, relative: (after - before) / before};
}

function changeLook({call}) {
  const {relative} = changeOf(call);
  const hatching = {mpi: "waiting", wait: "waiting", cut: "unwound"}[call.frame.kind] || "";
  if (!relative || !call.verdict || ["no change", "cannot tell"].includes(call.verdict)) {
    return {classes: `idle ${hatching}`};
  }
  const strength = Math.round(25 + 35 * Math.min(Math.abs(relative), 1));
  return {classes: `${relative > 0 ? "poor" : "good"} ${hatching}`,
    style: `--strength:${strength}%`};
}

function changeFigures({call}) {
  const {before, after, relative} = changeOf(call);
  const withoutWaits = !isWaiting(call) && callsFrom(call).some(isWaiting);
  return [
    `${show("seconds", before)} to ${show("seconds", after)}` +
      (withoutWaits ? ", without waiting" : ""),
    [Number.isFinite(relative) && showCell({kind: "share", signed: true}, relative), call.verdict]
      .filter(Boolean).join(" "),
  ];
}

// In the order of the table of paths that changed, so that a suite opens at its largest change.
function mostChangedFirst(roots) {
  const firstRows = new Map(roots.map((root) =>
    [root, smallest(callsFrom(root).map(({path}) => path), Number.MAX_VALUE)]));
  return [...roots].sort((a, b) => firstRows.get(a) - firstRows.get(b));
}

// A path is as wide as in the run where it took longer, so new and vanished ones are both there.
export function changeOfRuns(roots) {
  const secondsOf = ({self}) => Math.max(self.before || 0, self.after || 0);
  return {
    key: "pair",
    noun: "Comparison",
    variants: new Map(mostChangedFirst(roots).map((root, i) =>
      [i ? String(i) : "", {label: root.frame.name, root, secondsOf}])),
    caption: "Width is the longer of the two times, and colour the change",
    legend: [{label: "Slower or new", tone: "poor"}, {label: "Faster or gone", tone: "good"},
      {label: "No change, or too small to tell", tone: "idle"},
      {label: "Waiting, in MPI or for threads", tone: "waiting"}, FRAME_KINDS.cut],
    lookOf: changeLook,
    figuresOf: changeFigures,
  };
}
