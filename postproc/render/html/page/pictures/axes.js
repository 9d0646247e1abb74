// Scales, and the frame of a chart.
import {largest} from "../data.js";
import {fill, svg} from "../dom.js";

// In pixels, for a chart that has a page's width and for one of two.
const [PAPER_WIDTH, HALF_OF_PAPER] = [670, 320];

const chartDrawers = new WeakMap();

export function roundTicks(low, high, wanted = 5) {
  const rough = (high - low) / wanted;
  const decade = 10 ** Math.floor(Math.log10(rough));
  const step = decade * [1, 2, 5, 10].find((factor) => factor * decade >= rough * 0.999);
  const first = Math.floor(low / step + 1e-9);
  const count = Math.ceil(high / step - 1e-9) - first + 1;
  return Array.from({length: count}, (_, i) => Number(((first + i) * step).toPrecision(12)));
}

// An axis is {low, high, ticks, label, showTick, log}. This one widens its range to round numbers.
export function linearAxis(low, high, more = {}) {
  const ticks = roundTicks(low, high > low ? high : low + 1);
  return {low: ticks[0], high: ticks[ticks.length - 1], ticks, ...more};
}

function scaleOf(axis, from, to) {
  const warp = axis.log ? Math.log : Number;
  const span = warp(axis.high) - warp(axis.low) || 1;
  return (value) => from + ((to - from) * (warp(value) - warp(axis.low))) / span;
}

// Every second or third tick, where the labels of all would touch.
function ticksThatFit(axis, room) {
  const step = Math.ceil(((widestTick(axis) + 10) * (axis.ticks.length - 1)) / room) || 1;
  return axis.ticks.filter((_, i) => i % step === 0);
}

function tickText(axis, tick) {
  return String(axis.showTick ? axis.showTick(tick) : tick);
}

function widestTick(axis) {
  const LETTER_WIDTH = 7;
  return LETTER_WIDTH * largest(axis.ticks.map((tick) => tickText(axis, tick).length), 0);
}

function frameOf({across, up, left = Math.max(52, 30 + widestTick(up))}, width, height, draw) {
  const [right, top, bottom] = [width - 18, 10, height - 42];
  const [x, y] = [scaleOf(across, left, right), scaleOf(up, bottom, top)];
  return [
    up.ticks.map((tick) => [
      up.grid !== false && svg("path", {class: "grid", d: `M${left} ${y(tick)}H${right}`}),
      svg("text", {x: left - 7, y: y(tick) + 4, class: "end"}, tickText(up, tick))]),
    ticksThatFit(across, right - left).map((tick) => [
      svg("path", {class: "axis", d: `M${x(tick)} ${bottom}v4`}),
      svg("text", {x: x(tick), y: bottom + 17, class: "middle"}, tickText(across, tick))]),
    svg("path", {class: "axis", d: `M${left} ${bottom}H${right}`}),
    svg("text", {x: (left + right) / 2, y: height - 5, class: "middle"}, across.label),
    svg("text", {class: "middle", transform: `translate(11 ${(top + bottom) / 2}) rotate(-90)`},
      up.label),
    // Its own viewport clips what lies beyond the axes.
    svg("svg", {x: left - 6, width: right - left + 12, height: bottom + 6,
      viewBox: `${left - 6} 0 ${right - left + 12} ${bottom + 6}`}, draw(x, y)),
  ];
}

// `draw(x, y)` gives what stands in the frame, from the functions that turn values into pixels. It
// is called once the chart's width is known, since scaling a chart would scale its text too.
export function framed(frame, draw) {
  const LEAST_OF_HEIGHT = 0.78;
  const {width: usualWidth = 520, height: usualHeight = 300} = frame;
  const chart = svg("svg", {class: "chart", viewBox: `0 0 ${usualWidth} ${usualHeight}`});
  chartDrawers.set(chart, (width) => {
    const height = Math.round(usualHeight * Math.max(width / usualWidth, LEAST_OF_HEIGHT));
    if (chart.firstChild && chart.viewBox.baseVal.width === width) return;
    chart.setAttribute("viewBox", `0 0 ${width} ${height}`);
    fill(chart, frameOf(frame, width, height, draw));
  });
  return chart;
}

// All are measured before any is drawn, which takes one layout. One that fails spares the others.
export function fitCharts(within, widthOf = (chart) => chart.getBoundingClientRect().width) {
  const charts = [...within.querySelectorAll(".chart")];
  charts.map(widthOf).forEach((width, i) => {
    try {
      if (width > 0) chartDrawers.get(charts[i])(Math.round(width));
    } catch (error) {
      window.reportError(error);
    }
  });
}

export function startCharts() {
  fitCharts(document);
  for (const event of ["resize", "afterprint"]) {
    window.addEventListener(event, () => fitCharts(document));
  }
  window.addEventListener("beforeprint", () => fitCharts(document, (chart) =>
    (chart.closest(".side-by-side > :not(:only-child)") ? HALF_OF_PAPER : PAPER_WIDTH)));
}
