// A strip for each rank, or group of ranks, that shows its states as the run went on.
import {columnOf, largest, sumOf} from "../data.js";
import {svg} from "../dom.js";
import {show} from "../format.js";
import {framed, roundTicks} from "./axes.js";
import {asMark, figure, idRange, legend} from "./figure.js";

const TIMELINE_TONES = {useful: "useful", mpi: "mpi", thread_wait: "omp_imbalance"};
const MOST_STRIP_LABELS = 16;
const MOST_STRIPS_WITH_MARKED_BINS = 32;

// `x` takes a number of bins, and `y` a share.
function drawStrip(strip, parts, x, y, marksBins) {
  const box = (bin, end, from, to) => `M${x(bin)} ${y(from)}H${x(end)}V${y(to)}H${x(bin)}z`;
  const sharesAt = (bin) => parts.map(({key}) => strip[key][bin]);
  const bins = strip.useful.map((_, bin) => bin).filter((bin) => strip.useful[bin] != null);
  const layer = (tone, from, to) => svg("path", {class: `layer ${tone}`,
    d: bins.map((bin) => box(bin, bin + 1, from(bin), to(bin))).join("")});
  const below = (count) => (bin) => sumOf(sharesAt(bin).slice(0, count));
  const name = idRange("Rank", [strip.rank, strip.last_rank]);
  const binMark = (bin) => asMark(svg("path", {class: "cover", d: box(bin, bin + 1, 0, 1)}), () => [
    `${name}, from ${show("seconds", bin * strip.bin_s)}`,
    ...sharesAt(bin).map((share, i) => `${parts[i].label}: ${show("share", share)}`)]);
  return [
    layer("idle", () => 0, () => 1),
    parts.map(({tone}, i) => layer(tone, below(i), below(i + 1))),
    marksBins ? bins.map(binMark)
      : asMark(svg("path", {class: "cover", d: box(0, strip.useful.length, 0, 1)}), [name]),
  ];
}

export function timelinePicture(section) {
  const strips = section.rows;
  const parts = Object.entries(TIMELINE_TONES).map(([key, tone]) =>
    ({...columnOf(section, key), tone}));
  parts[0].label = "Useful";
  const end = largest(strips.map((strip) => strip.bin_s * strip.useful.length));
  const labelEvery = Math.ceil(strips.length / MOST_STRIP_LABELS);
  const few = strips.length <= MOST_STRIPS_WITH_MARKED_BINS;
  const frame = {
    width: 1040,
    height: 52 + Math.min(64 + 24 * strips.length, 512),
    left: 64,
    across: {low: 0, high: end, label: "Time",
      ticks: roundTicks(0, end, 10).filter((tick) => tick <= end),
      showTick: (tick) => show("seconds", tick)},
    up: {low: strips.length, high: 0, label: "Rank", grid: false,
      ticks: strips.map((_, i) => i + 0.5).filter((_, i) => i % labelEvery === 0),
      showTick: (tick) => strips[Math.floor(tick)].rank},
  };
  const draw = (x, y) => strips.map((strip, i) => drawStrip(strip, parts,
    (bins) => x(bins * strip.bin_s), (share) => y(i + 1 - share * (few ? 0.9 : 1)), few));
  return figure(`Share of the threads' time in each ${show("seconds", strips[0].bin_s)}`,
    framed(frame, draw),
    legend([...parts, {label: "Idle", tone: "idle"}]));
}
