// Bars of several parts on one scale.
import {largest, sumOf} from "../data.js";
import {html, percent} from "../dom.js";
import {show} from "../format.js";
import {barLabelsOf} from "../names.js";
import {asMark, legend} from "./figure.js";

const THIN_FROM = 24;

// `bars` are {prefix, label, name, values, remark}, with a value of `kind` for each of the `parts`.
// The name, for the tip, is by default the label. Plain bars get no legend and are never thin.
export function stackedBars(bars, parts, kind, {plain = false} = {}) {
  const full = largest(bars.map(({values}) => sumOf(values)));
  const used = (_, i) => bars.some(({values}) => values[i] > full / 2000);
  const thin = !plain && bars.length > THIN_FROM;
  const barLabel = barLabelsOf(bars.map(({label}) => label));
  const stack = ({prefix, label, name = label, values, remark}, position) => {
    const each = (draw) => parts.map((part, i) => values[i] > 0 && draw(part, values[i]));
    const labelled = !thin || position % 4 === 0;
    const pieces = each(({tone}, value) =>
      html("span", {class: tone, style: `width:${percent(value / full)}`}));
    return [
      barLabel(labelled && label, labelled && prefix),
      asMark(html("span", {class: "stack"}, pieces),
        [name, ...each((part, value) => `${part.label}: ${show(kind, value)}`)]),
      html("span", {class: "remark"}, labelled && remark),
    ];
  };
  return [html("div", {class: `stacks ${thin ? "thin" : ""}`}, bars.map(stack)),
    !plain && legend(parts.filter(used))];
}
