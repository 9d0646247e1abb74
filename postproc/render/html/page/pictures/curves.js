// Line charts. Series differ in marker and dash as well as in colour.
import {svg} from "../dom.js";
import {framed} from "./axes.js";
import {asMark, legend} from "./figure.js";

const DASHES = ["solid", "dashed", "dotted"];
const MARKERS = [
  "m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0",
  "m-3.5-3.5h7v7h-7z",
  "m0-4.6l4.6 8h-9.2z",
  "m0-5l5 5l-5 5l-5-5z",
];

export function seriesTone(position) {
  return `series-${position % 8}`;
}

export function seriesStyle(position) {
  return {tone: seriesTone(position), marker: position, dash: DASHES[position % DASHES.length]};
}

function marker(series, x, y) {
  return svg("path", {class: "marker", d: `M${x} ${y}${MARKERS[series.marker % MARKERS.length]}`});
}

function drawSeries(series, x, y) {
  const path = (points, key) => points.map((point) => `${x(point.x)} ${y(point[key])}`).join("L");
  const points = series.points.filter((point) => point.y != null);
  const ranged = points.filter(({low, high}) => low != null && high != null);
  const whisker = (point) => svg("path", {class: "whisker",
    d: `M${x(point.x) - 4} ${y(point.low)}h8h-4V${y(point.high)}h-4h8`});
  return svg("g", {class: `${series.tone} ${series.dash || ""}`},
    series.band ? ranged.length > 1 && svg("path", {class: "band",
      d: `M${path(ranged, "low")}L${path([...ranged].reverse(), "high")}z`}) : ranged.map(whisker),
    points.length > 1 && series.joined !== false &&
      svg("path", {class: "curve", d: `M${path(points, "y")}`}),
    points.filter(({tip}) => tip).map((point) =>
      asMark(marker(series, x(point.x), y(point.y)), point.tip)));
}

// A series is {label, tone, points, marker, dash, band, joined}; a point {x, y, low, high, tip}.
// Points with a tip get a marker. Their ranges are whiskers, or with `band` an area.
export function curves(frame, allSeries) {
  const swatch = (series) => svg("svg", {viewBox: "0 0 28 12", class: series.dash},
    series.joined !== false && svg("path", {class: "curve", d: "M0 6h28"}),
    series.marker != null && marker(series, 14, 6));
  return [
    framed(frame, (x, y) => allSeries.map((series) => drawSeries(series, x, y))),
    allSeries.length > 1 &&
      legend(allSeries.map((series) => ({...series, swatch: swatch(series)}))),
  ];
}
