// A strip for each rank, or group of ranks, that shows its states as the run went on.
import {columnOf, groupBy, largest, statesAreKnown, sumOf} from "../data.js";
import {html, svg} from "../dom.js";
import {show} from "../format.js";
import {framed, roundTicks} from "./axes.js";
import {asMark, figure, idRange, legend, shadeScale, withChoice} from "./figure.js";

const TIMELINE_TONES = {useful: "useful", mpi: "mpi", thread_wait: "omp_imbalance"};
const MOST_STRIP_LABELS = 16;
const MOST_STACKED_STRIPS = 32;
const SHADES = 50;

function knownBins(strip) {
  return strip.useful.map((_, bin) => bin).filter((bin) => strip.useful[bin] != null);
}

function stripName(strip) {
  return idRange("Rank", [strip.rank, strip.last_rank]);
}

// In both kinds of strip, `box` gives the outline from one bin to another, between two shares.
function stackedStrip(strip, box, parts) {
  const sharesAt = (bin) => parts.map(({key}) => strip[key][bin]);
  const layer = (tone, from, to) => svg("path", {class: `layer ${tone}`,
    d: knownBins(strip).map((bin) => box(bin, bin + 1, 0.9 * from(bin), 0.9 * to(bin))).join("")});
  const below = (count) => (bin) => sumOf(sharesAt(bin).slice(0, count));
  const binMark = (bin) => asMark(svg("path", {class: "cover", d: box(bin, bin + 1, 0, 0.9)}), [
    `${stripName(strip)}, from ${show("seconds", bin * strip.bin_s)}`,
    ...sharesAt(bin).map((share, i) => `${parts[i].label}: ${show("share", share)}`)]);
  return [
    layer("idle", () => 0, () => 1),
    parts.map(({tone}, i) => layer(tone, below(i), below(i + 1))),
    knownBins(strip).map(binMark),
  ];
}

function shadedStrip(strip, box, {key}) {
  const byShade = groupBy(knownBins(strip), (bin) => Math.round(strip[key][bin] * SHADES) / SHADES);
  return [
    [...byShade].map(([shade, bins]) => svg("path", {class: "layer", "fill-opacity": shade,
      d: bins.map((bin) => box(bin, bin + 1, 0, 1)).join("")})),
    asMark(svg("path", {class: "cover", d: box(0, strip.useful.length, 0, 1)}), [stripName(strip)]),
  ];
}

function timelineChart(strips, drawStrip) {
  const end = largest(strips.map((strip) => strip.bin_s * strip.useful.length));
  const labelEvery = Math.ceil(strips.length / MOST_STRIP_LABELS);
  const frame = {
    width: 1040,
    height: 52 + Math.min(64 + 24 * strips.length, 512),
    left: 70,
    across: {low: 0, high: end, label: "Time",
      ticks: roundTicks(0, end, 10).filter((tick) => tick <= end),
      showTick: (tick) => show("seconds", tick)},
    up: {low: strips.length, high: 0, label: "Rank", grid: false,
      ticks: strips.map((_, i) => i + 0.5).filter((_, i) => i % labelEvery === 0),
      showTick: (tick) => strips[Math.floor(tick)].rank},
  };
  return framed(frame, (x, y) => strips.map((strip, i) => drawStrip(strip, (bin, to, low, high) => {
    const [left, right] = [x(bin * strip.bin_s), x(to * strip.bin_s)];
    return `M${left} ${y(i + 1 - low)}H${right}V${y(i + 1 - high)}H${left}z`;
  })));
}

export function timelinePicture(section) {
  const strips = section.rows;
  const parts = Object.entries(TIMELINE_TONES)
    .map(([key, tone]) => ({key, tone, label: columnOf(section, key).label}))
    .filter(({key}) => strips.some((strip) =>
      strip[key].some((share) => (key === "useful" ? share != null : share > 0))));
  if (parts.length === 0 || !statesAreKnown()) return null;
  parts[0].label = "Useful";
  const caption = `Share of the threads' time in each ${show("seconds", strips[0].bin_s)}`;
  if (strips.length <= MOST_STACKED_STRIPS) {
    return figure(caption, timelineChart(strips, (strip, box) => stackedStrip(strip, box, parts)),
      legend([...parts, {label: "Idle", tone: "idle"}]));
  }
  return withChoice(parts.map((part) => [part.label, part]), (part) =>
    html("div", {class: part.tone}, figure(caption,
      timelineChart(strips, (strip, box) => shadedStrip(strip, box, part)),
      shadeScale("0%", "100%"))));
}
