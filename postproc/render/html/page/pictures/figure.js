// What pictures share: the caption, the legend, and a way through the marks by keyboard.
import {button, fill, html} from "../dom.js";
import {showTip, withTip} from "../tip.js";

// A mark is a part of a picture that gives its figures when pointed at.
export function asMark(element, lines) {
  element.classList.add("mark");
  return withTip(element, lines);
}

// A picture is one stop of the Tab key. The arrow keys then go from mark to mark.
function stepThroughMarks(event) {
  const marks = [...event.currentTarget.querySelectorAll(".mark")];
  const at = marks.findIndex((item) => item.classList.contains("current"));
  const next = marks[{ArrowRight: at + 1, ArrowDown: at + 1, ArrowLeft: at - 1, ArrowUp: at - 1,
    Home: 0, End: marks.length - 1}[event.key]];
  if (!next) return;
  event.preventDefault();
  marks.forEach((item) => item.classList.toggle("current", item === next));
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

// Buttons for the keys of `choices`, above what `draw` makes of the chosen value.
export function withChoice(choices, draw) {
  const stage = html("div");
  const buttons = [...choices].map(([label, value]) => button({click: (event) => {
    buttons.forEach((other) => other.setAttribute("aria-pressed", other === event.target));
    fill(stage, draw(value));
  }}, label));
  buttons[0].click();
  return html("div", {}, buttons.length > 1 && html("div", {class: "choice"}, buttons), stage);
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
