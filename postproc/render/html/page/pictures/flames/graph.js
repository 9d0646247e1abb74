// Draws boxes in rows that hang from the root, and moves through them by pointer and keyboard.
import {fill, html, percent} from "../../dom.js";
import {hideTip, showTip, withTip} from "../../tip.js";
import {childrenOf, lineageOf} from "./boxes.js";
import {labelsOf} from "./labels.js";

// As a share of the graph's width: about two pixels. Zooming brings out the narrower ones.
function narrowestBox() {
  return Math.max(0.002, 2.5 / window.innerWidth);
}

export class FlameGraph {
  constructor(zoomTo) {
    this.zoomTo = zoomTo;
    this.element = html("div", {class: "flames", tabindex: 0, role: "tree",
      "aria-label": "Flame graph. The arrow keys move, Enter zooms in and Backspace zooms out",
      keydown: (event) => this.press(event)});
  }

  // `lookOf` gives {classes, style} for a box, and `describe` the lines of its tip.
  draw(zoomed, lookOf, describe) {
    Object.assign(this, {zoomed, lookOf, describe, drawn: new Map(), rows: []});
    this.narrowest = narrowestBox();
    const above = lineageOf(zoomed).slice(0, -1);
    const labelOf = ({frame}) => labelsOf([frame]).get(frame);
    above.forEach((box, depth) => this.place(box, labelOf(box), depth, 0, 1));
    this.placeWithChildren(zoomed, labelOf(zoomed), above.length, 0);
    above.forEach((box) => this.drawn.get(box).classList.add("above"));
    hideTip();
    fill(this.element, [...this.drawn.values()]).style.setProperty("--rows", this.rows.length);
    this.makeCurrent(zoomed);
  }

  place(box, {name, pieces}, depth, left, width) {
    const {classes, style = ""} = this.lookOf(box);
    const element = html("div", {id: `flame-${this.drawn.size}`, class: `flame ${classes}`,
      role: "treeitem", "aria-level": depth + 1, "aria-label": name, click: () => this.zoomTo(box),
      style: `--row:${depth};left:${percent(left)};width:${percent(width)};${style}`},
    pieces);
    this.drawn.set(box, withTip(element, () => this.describe(box)));
    if (!this.rows[depth]) this.rows[depth] = [];
    this.rows[depth].push(box);
  }

  placeWithChildren(box, label, depth, left) {
    const shareOf = ({width}) => width / this.zoomed.width;
    this.place(box, label, depth, left, shareOf(box));
    const children = childrenOf(box).filter((child) => shareOf(child) >= this.narrowest);
    const labels = labelsOf(children.map(({frame}) => frame), box.frame);
    for (const child of children) {
      this.placeWithChildren(child, labels.get(child.frame), depth + 1, left);
      left += shareOf(child);
    }
  }

  makeCurrent(box) {
    const [before, element] = [this.drawn.get(this.current), this.drawn.get(box)];
    if (before) before.removeAttribute("aria-selected");
    element.setAttribute("aria-selected", true);
    this.element.setAttribute("aria-activedescendant", element.id);
    this.current = box;
    return element;
  }

  press(event) {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const {current} = this;
    const depth = lineageOf(current).length - 1;
    const [row, below = []] = this.rows.slice(depth);
    const at = row.indexOf(current);
    const moves = {ArrowLeft: row[at - 1], ArrowRight: row[at + 1], Home: row[0], End: row.at(-1),
      ArrowUp: current.parent, ArrowDown: below.find(({parent}) => parent === current)};
    const zooms = {Enter: current, " ": current, Backspace: this.zoomed.parent};
    if (!(event.key in moves || event.key in zooms)) return;
    event.preventDefault();
    if (zooms[event.key]) this.zoomTo(zooms[event.key]);
    const element = this.makeCurrent(moves[event.key] || this.current);
    element.scrollIntoView({block: "nearest"});
    showTip(element);
  }
}
