// Bars of several parts on one scale.
import {largest, sumOf} from "../data.js";
import {html, percent} from "../dom.js";
import {show} from "../format.js";
import {asMark, legend} from "./figure.js";

const THIN_FROM = 24;

// `bars` are {label, values, remark}, with a value of `kind` for each of the legend's `parts`.
export function stackedBars(bars, parts, kind) {
  const full = largest(bars.map(({values}) => sumOf(values)));
  const used = (_, i) => bars.some(({values}) => values[i] > 0);
  const thin = bars.length > THIN_FROM;
  const labelEvery = thin ? 4 : 1;
  const stack = ({label, values, remark}, position) => {
    const lines = parts.map((part, i) => values[i] > 0 && `${part.label}: ${show(kind, values[i])}`);
    const labelled = position % labelEvery === 0;
    return [
      html("span", {class: "label"}, labelled && label),
      asMark(html("span", {class: "stack"}, parts.map((part, i) => values[i] > 0 &&
        html("span", {class: part.tone, style: `width:${percent(values[i] / full)}`}))),
      [label, ...lines]),
      html("span", {class: "remark"}, labelled && remark),
    ];
  };
  return [html("div", {class: `stacks ${thin ? "thin" : ""}`}, bars.map(stack)),
    parts.length > 1 && legend(parts.filter(used))];
}
