// A flame graph with its controls. Its state is in the address, as in #flames?rank=3&zoom=0.7
import {changePlace, withPlace} from "../../address.js";
import {filesOf} from "../../data.js";
import {button, fill, html} from "../../dom.js";
import {shortFile, show} from "../../format.js";
import {linksFromFrame} from "../../links.js";
import {legend} from "../figure.js";
import {
  bottomUp, callsFrom, followRoute, readCalls, routeTo, timeWithin, topDown,
} from "./boxes.js";
import {FlameGraph} from "./graph.js";
import {changeOfRuns, timeOfRanks} from "./subjects.js";

const DIRECTIONS = [["", "Top-down"], ["up", "Bottom-up"]];

// Null if nothing is looked for. Every word must occur in the name, in any case.
function frameMatcher({find, function: name, id}) {
  const words = (find || "").toLowerCase().split(/\s+/).filter(Boolean);
  if (id) return ({frame}) => String(frame.function_id) === id;
  if (name) return ({frame}) => frame.name === name;
  if (words.length === 0) return null;
  return ({frame}) =>
    frame.kind !== "root" && words.every((word) => frame.name.toLowerCase().includes(word));
}

function whereDefined({module, file, line}, files) {
  const source = file && shortFile(file, files) + (line ? `:${line}` : "");
  return [source, module].filter(Boolean).join(" in ");
}

class FlamePanel {
  constructor(section, subject) {
    Object.assign(this, {section, subject, files: filesOf(section)});
    this.graph = new FlameGraph((box) => this.change({zoom: routeTo(box)}));
    this.caption = html("figcaption");
    this.detail = html("div", {class: "zoomed", "aria-live": "polite"});
    this.found = html("p", {class: "status", "aria-live": "polite"});
    this.legend = html("div");
    this.element = html("figure", {class: "flame-graph"},
      this.makeTools(), this.caption, this.found, this.detail, this.graph.element, this.legend);
    withPlace(this.element, (place) => this.showPlace(place));
    this.showPlace({});
  }

  makeTools() {
    const {key, noun, variants, canInvert} = this.subject;
    this.directions = DIRECTIONS.map(([direction, label]) =>
      button({value: direction, click: () => this.change({direction, zoom: ""})}, label));
    this.chooser = html("select",
      {"aria-label": noun, change: () => this.change({[key]: this.chooser.value})},
      [...variants].map(([value, {label}]) => html("option", {value}, label)));
    // A search is one step for the Back button, however many letters it has.
    this.search = html("input", {type: "search", placeholder: "Search",
      "aria-label": "Search the flame graph",
      input: () => this.change({find: this.search.value, function: "", id: ""},
        !this.place.find)});
    this.reset = button({click: () => this.change({zoom: ""})}, "Reset zoom");
    return html("div", {class: "tools"},
      canInvert && this.directions, variants.size > 1 && this.chooser, this.search, this.reset);
  }

  change(changes, isNewStep = true) {
    changePlace(this.element, {...this.place, path: "", ...changes}, isNewStep);
  }

  // A link from the table of paths that changed gives the number of its row.
  placeOfPath(number) {
    for (const [value, {root}] of this.subject.variants) {
      const call = callsFrom(root).find(({path}) => String(path) === number);
      if (call) return {[this.subject.key]: value, zoom: routeTo(call)};
    }
    return {};
  }

  showPlace(place) {
    this.place = place.path ? this.placeOfPath(place.path) : place;
    const {key, variants, canInvert} = this.subject;
    const chosen = variants.has(this.place[key]) ? this.place[key] : "";
    const direction = canInvert && this.place.direction === "up" ? "up" : "";
    this.chooser.value = chosen;
    this.search.value = this.place.find || "";
    this.directions.forEach((each) => each.setAttribute("aria-pressed", each.value === direction));
    this.draw(variants.get(chosen), direction);
  }

  draw(variant, direction) {
    const {subject} = this;
    const root = (direction ? bottomUp : topDown)(variant.root, variant.secondsOf);
    root.frame = {...root.frame, name: variant.label, brief_name: null};
    const zoomed = followRoute(root, this.place.zoom || "");
    const matches = frameMatcher(this.place);
    const lookOf = (box) => {
      const {classes, style} = subject.lookOf(box);
      if (!matches) return {classes, style};
      return {classes: `${classes} ${matches(box) ? "found" : "dimmed"}`, style};
    };
    const describe = (box) =>
      [box.frame.name, whereDefined(box.frame, this.files), ...subject.figuresOf(box, variant)];
    this.graph.draw(zoomed, lookOf, describe);

    const [name, ...figures] = describe(zoomed).filter(Boolean);
    fill(this.detail, html("b", {}, name), html("p", {}, figures.join(" · ")),
      html("p", {class: "trail"}, linksFromFrame(zoomed.frame)));
    fill(this.caption, `${subject.caption}. `,
      direction ? "The first row is each function's own time; below it are its callers."
        : "Below each function are those that it calls.");
    fill(this.found, matches && this.describeMatches(variant, root.width, matches));
    const isDrawn = ({tone}) => this.graph.element.querySelector(`.flame.${tone}`);
    fill(this.legend, legend(subject.legend.filter(isDrawn)));
    this.reset.setAttribute("aria-disabled", zoomed === root);
  }

  describeMatches({root, secondsOf}, total, matches) {
    const time = timeWithin(root, secondsOf, matches);
    const sought = this.place.function || this.search.value.trim();
    if (time === 0) return `No path has ${sought}.`;
    return `Paths through ${sought}: ${show("seconds", time)}, ` +
      `${show("share", time / total)} of all.`;
  }
}

export function flamesPicture(section) {
  return new FlamePanel(section, timeOfRanks(readCalls(section))).element;
}

export function differenceFlamesPicture(section) {
  return new FlamePanel(section, changeOfRuns(readCalls(section))).element;
}
