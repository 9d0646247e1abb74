// What pictures share: the caption, the legend, and a way through the marks by keyboard.
import {changePlace, withPlace} from "../address.js";
import {smallest} from "../data.js";
import {button, fill, html} from "../dom.js";
import {showTip, withTip} from "../tip.js";
import {fitCharts} from "./axes.js";

// A mark is a part of a picture that gives its figures when pointed at.
export function asMark(element, lines) {
  element.classList.add("mark");
  return withTip(element, lines);
}

// The nearest mark that lies above (-1) or below (1), where straight is better than near.
function markBeyond(marks, current, direction) {
  const centreOf = (mark) => {
    const {x, y, width, height} = mark.getBoundingClientRect();
    return [x + width / 2, y + height / 2];
  };
  const [x, y] = centreOf(current);
  const distances = marks.map(centreOf).map(([otherX, otherY]) => {
    const ahead = direction * (otherY - y);
    return ahead > 1 ? ahead + 4 * Math.abs(otherX - x) : null;
  });
  return marks[distances.indexOf(smallest(distances))];
}

// A picture is one stop of the Tab key. The arrow keys then go from mark to mark.
function stepThroughMarks(event) {
  const marks = [...event.currentTarget.querySelectorAll(".mark")];
  const at = marks.findIndex((item) => item.classList.contains("current"));
  const move = {
    ArrowRight: () => marks[at + 1], ArrowLeft: () => marks[at - 1],
    ArrowDown: () => markBeyond(marks, marks[at], 1),
    ArrowUp: () => markBeyond(marks, marks[at], -1),
    Home: () => marks[0], End: () => marks.at(-1),
  }[event.key];
  if (!move || marks.length === 0 || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  const next = at < 0 && event.key !== "End" ? marks[0] : move() || marks[at];
  marks.forEach((item) => item.classList.toggle("current", item === next));
  next.scrollIntoView({block: "nearest"});
  showTip(next);
}

export function figure(caption, ...content) {
  return html("figure", {tabindex: 0, keydown: stepThroughMarks},
    html("figcaption", {}, caption), content);
}

// Entries are {label, tone, help}, where the tone is a class that sets --tone.
export function legend(entries) {
  return html("ul", {class: "legend"}, entries.map(({label, tone, help, swatch}) => {
    const entry = html("li", {class: tone}, swatch || html("i"), label);
    return help ? withTip(entry, [label, help]) : entry;
  }));
}

// Buttons for the keys of `choices`, above what `draw` makes of the chosen value. The address has
// {choice}, which is its label.
export function withChoice(choices, draw) {
  const values = new Map(choices);
  const [stage, [first]] = [html("div"), values.keys()];
  const buttons = [...values.keys()].map((label) => button({value: label,
    click: () => changePlace(stage, {choice: label === first ? "" : label})}, label));
  let shown = null;
  const showChoice = ({choice}) => {
    const chosen = values.has(choice) ? choice : first;
    if (chosen === shown) return;
    shown = chosen;
    buttons.forEach((each) => each.setAttribute("aria-pressed", each.value === chosen));
    fitCharts(fill(stage, draw(values.get(chosen))));
  };
  showChoice({});
  return html("div", {}, buttons.length > 1 && html("div", {class: "choice"}, buttons),
    withPlace(stage, showChoice));
}

export function sideBySide(...figures) {
  return html("div", {class: "side-by-side"}, figures);
}

// A band's ids are [first, last]; a single row's are numbers.
export function idRange(noun, id) {
  const [first, last] = Array.isArray(id) ? id : [id, id];
  return first === last ? `${noun} ${first}` : `${noun}s ${first}–${last}`;
}

// Even the smallest cell must differ from an empty one.
const FAINTEST = 0.12;

export function shadeScale(low, high) {
  return html("p", {class: "shades"}, low, html("i"), high);
}

export function shadeOf(share) {
  return FAINTEST + (1 - FAINTEST) * Math.min(share || 0, 1);
}
