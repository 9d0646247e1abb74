// A strip for each rank, or band of ranks, that shows its states as the run went on.
import {columnOf, largest} from "../data.js";
import {svg} from "../dom.js";
import {show} from "../format.js";
import {framed, roundTicks} from "./axes.js";
import {asMark, figure, idRange, legend} from "./figure.js";

const TIMELINE_TONES = {useful: "useful", mpi: "mpi", thread_wait: "omp_imbalance"};
const MOST_STRIP_LABELS = 16;

function timeBin(strip, bin, parts, box) {
  let base = box.bottom;
  const layers = parts.map(({key, tone}) => {
    const height = (strip[key] && strip[key][bin] || 0) * box.height;
    base -= height;
    return height > 0.05 && svg("rect", {class: tone, x: box.x, width: box.width, y: base, height});
  });
  return asMark(svg("g", {}, svg("rect", {class: "idle", x: box.x, width: box.width,
    y: box.bottom - box.height, height: box.height}), layers), () => [
    `${idRange("Rank", strip.rank)}, from ${show("seconds", bin * strip.bin_s)}`,
    ...parts.map(({key, label}) => `${label}: ${show("share", strip[key] && strip[key][bin])}`)]);
}

export function timelinePicture(section) {
  const strips = (section.bands || section.rows).filter(({useful}) => useful);
  const parts = Object.entries(TIMELINE_TONES).map(([key, tone]) =>
    ({...columnOf(section, key), tone}));
  const end = largest(strips.map((strip) => strip.bin_s * strip.useful.length), 0);
  if (end === 0) return null;
  const labelEvery = Math.ceil(strips.length / MOST_STRIP_LABELS);
  const frame = {
    width: 1040,
    height: 52 + Math.min(48 * strips.length, 420),
    left: 64,
    across: {low: 0, high: end, label: "Time",
      ticks: roundTicks(0, end, 10).filter((tick) => tick <= end),
      showTick: (tick) => show("seconds", tick)},
    up: {low: strips.length, high: 0, label: "Rank", grid: false,
      ticks: strips.map((_, i) => i + 0.5).filter((_, i) => i % labelEvery === 0),
      showTick: (tick) => [strips[Math.floor(tick)].rank].flat()[0]},
  };
  const draw = (x, y) => svg("g", {class: "cells"}, strips.map((strip, i) =>
    strip.useful.map((_, bin) =>
      timeBin(strip, bin, parts, {x: x(bin * strip.bin_s), width: x(strip.bin_s) - x(0),
        bottom: y(i + 1), height: 0.88 * (y(1) - y(0))}))));
  const caption = section.bands
    ? `Each strip is the mean of ${section.bands[0].rows} ranks` : "Share of each rank's threads";
  return figure(caption, framed(frame, draw), legend([...parts, {label: "Idle", tone: "idle"}]));
}
