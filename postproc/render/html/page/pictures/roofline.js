// The roofline: each hot loop's rate against its flops for each byte, under the machine's roofs.
import {largest, rowsOf, smallest} from "../data.js";
import {svg} from "../dom.js";
import {show} from "../format.js";
import {framed} from "./axes.js";
import {seriesTone} from "./curves.js";
import {asMark, figure, legend, sideBySide} from "./figure.js";
import {stackedBars} from "./stacks.js";

const ROOFLINE_LOOPS = 12;
const ROOFLINE_COVERAGE = 0.01;
const DATA_LEVELS = [
  {label: "L1"},
  {label: "L2", key: "l2_gb_per_s", dash: "dotted"},
  {label: "L3", key: "l3_gb_per_s", dash: "dashed"},
  {label: "memory", key: "memory_gb_per_s"},
].map((level, position) => ({...level, tone: seriesTone(position)}));

function decadeAxis(values, label) {
  const first = Math.floor(Math.log10(smallest(values) / 1.5));
  const last = Math.ceil(Math.log10(largest(values) * 1.5));
  const ticks = Array.from({length: last - first + 1}, (_, i) => Number(`1e${first + i}`));
  return {low: ticks[0], high: ticks[ticks.length - 1], ticks, label, log: true};
}

function bandwidthRoof(level, bounds, across, x, y) {
  const [bandwidth, peak] = [bounds[level.key], bounds.peak_gflops];
  const path = `M${x(across.low)} ${y(across.low * bandwidth)}L${x(peak / bandwidth)} ${y(peak)}`;
  return svg("g", {class: `${level.tone} ${level.dash || ""}`},
    svg("path", {class: "curve", d: path}));
}

function loopTip(loop) {
  return [`#${loop.id} ${loop.function}, ${loop.place}`,
    `${show("share", loop.coverage)} of the time, with its data in ${loop.data_in}`,
    `${show("number", loop.estimated_gflops)} GFLOP/s, ` +
      `${loop.rate_is_measured ? "measured" : "modelled"}`,
    `${show("number", loop.flops_per_byte)} flops for each byte`,
    loop.expected_gain != null && `Vectors would gain ~${show("speedup", loop.expected_gain)}`];
}

// A number goes to the first side of its dot where no other dot or number is, or else nowhere.
function placedLabels(dots) {
  const CLEARANCE = 7;
  const taken = [...dots];
  return dots.map((dot) => {
    const away = dot.radius + CLEARANCE + 2;
    const place = [[away, 0], [-away, 0], [0, away], [0, -away]]
      .map(([dx, dy]) => ({x: dot.x + dx, y: dot.y + dy, radius: CLEARANCE}))
      .find((free) => taken.every((other) =>
        Math.hypot(free.x - other.x, free.y - other.y) >= free.radius + other.radius));
    if (place) taken.push(place);
    return place && svg("text", {class: "middle", x: place.x, y: place.y + 4}, `${dot.loop.id}`);
  });
}

function loopDots(loops, x, y) {
  const dots = loops.map((loop) => ({loop, x: x(loop.flops_per_byte), y: y(loop.estimated_gflops),
    radius: 3.5 + 6 * Math.sqrt(loop.coverage)}));
  return [dots.map(({loop, radius, ...centre}) => {
    const {tone} = DATA_LEVELS.find(({label}) => label === loop.data_in);
    return svg("g", {class: tone}, asMark(svg("circle", {cx: centre.x, cy: centre.y, r: radius,
      class: `marker ${loop.rate_is_measured ? "" : "modelled"}`}), loopTip(loop)));
  }), placedLabels(dots)];
}

function roofLegend(bounds) {
  return legend(DATA_LEVELS.map(({label, key, tone, dash}) => ({tone,
    label: key ? `${label}, ${show("number", bounds[key])} GB/s` : label,
    swatch: svg("svg", {viewBox: "0 0 28 12", class: dash},
      key && svg("path", {class: "curve", d: "M0 6h28"}),
      svg("circle", {class: "marker", cx: 14, cy: 6, r: 4}))})));
}

function roofline(bounds, loops) {
  const peak = bounds.peak_gflops;
  const across = decadeAxis([...loops.map((loop) => loop.flops_per_byte),
    peak / bounds.l2_gb_per_s, peak / bounds.memory_gb_per_s], "Flops for each byte");
  const up = decadeAxis([...loops.map((loop) => loop.estimated_gflops), peak],
    "GFLOP/s of a thread");
  return figure("Roofline, with hollow dots for modelled rates",
    framed({across, up, height: 320}, (x, y) => [
      DATA_LEVELS.filter(({key}) => key).map((level) => bandwidthRoof(level, bounds, across, x, y)),
      svg("path", {class: "axis peak",
        d: `M${x(peak / bounds.l2_gb_per_s)} ${y(peak)}H${x(across.high)}`}),
      svg("text", {class: "end", x: x(across.high), y: y(peak) + 15},
        `Peak ${show("number", peak)}`),
      loopDots(loops, x, y)]),
    roofLegend(bounds));
}

function hotLoopBars(loops) {
  const parts = [{label: "Arithmetic", tone: seriesTone(4)}, {label: "Memory", tone: seriesTone(3)},
    {label: "Unknown", tone: "idle"}];
  return figure("What bounds the hot loops", stackedBars(loops.map((loop) => ({
    prefix: `#${loop.id} `,
    label: loop.function,
    name: `#${loop.id} ${loop.function}`,
    values: ["arithmetic", "memory", null].map((bound) =>
      (loop.bound_by === bound ? loop.coverage : 0)),
    remark: show("share", loop.coverage),
  })), parts, "share"));
}

export function rooflinePicture({rows: [bounds]}) {
  const hot = rowsOf("loops").filter(({coverage}) => coverage >= ROOFLINE_COVERAGE)
    .slice(0, ROOFLINE_LOOPS);
  const placed = hot.filter((loop) => loop.flops_per_byte > 0 && loop.estimated_gflops > 0);
  return hot.some((loop) => loop.bound_by) &&
    sideBySide(placed.length > 0 && roofline(bounds, placed), hotLoopBars(hot));
}
