// Who sends to whom, as a matrix.
import {largest} from "../data.js";
import {html, svg} from "../dom.js";
import {counted, show} from "../format.js";
import {framed} from "./axes.js";
import {asMark, figure, idRange, shadeOf, shadeScale, sideBySide} from "./figure.js";

function matrix({ranks, step, cells}, place, kind) {
  const side = Math.ceil(ranks / step);
  const every = Math.ceil(side / (ranks > 1000 ? 4 : 8));
  const ticks = Array.from({length: Math.ceil(side / every)}, (_, i) => i * every + 0.5);
  const showTick = (tick) => Math.floor(tick) * step;
  const most = largest(cells.map((cell) => cell[place]));
  const range = (square) => [square * step, Math.min((square + 1) * step, ranks) - 1];
  const frame = {width: 400, height: 372, left: 62,
    across: {low: 0, high: side, ticks, showTick, label: "Receiver"},
    up: {low: side, high: 0, ticks, showTick, label: "Sender", grid: false}};
  const draw = (x, y) => svg("g", {class: "cells"},
    svg("rect", {class: "ground", x: x(0), y: y(0), width: x(side) - x(0), height: y(side) - y(0)}),
    cells.map((cell) => {
      const [from, to, messages, bytes] = cell;
      return asMark(svg("rect", {class: "useful", "fill-opacity": shadeOf(cell[place] / most),
        x: x(to), y: y(from), width: x(1) - x(0), height: y(1) - y(0)}), () => [
        `${idRange("Rank", range(from))} to ${idRange("rank", range(to))}`,
        counted(messages, "message"), show("bytes", bytes)]);
    }));
  return [framed(frame, draw), shadeScale(show(kind, 0), show(kind, most))];
}

export function trafficPicture({bands}) {
  if (bands.cells.length === 0) return null;
  const summed = bands.step > 1 ? `, summed over ${bands.step} × ${bands.step} ranks` : "";
  return html("div", {class: "matrices"}, sideBySide(
    figure(`Bytes${summed}`, matrix(bands, 3, "bytes")),
    figure(`Messages${summed}`, matrix(bands, 2, "count"))));
}
