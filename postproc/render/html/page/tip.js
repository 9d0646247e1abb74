// One tooltip for the whole page, shown for whatever the pointer or the keyboard is on.
import {fill, html} from "./dom.js";

const tipLines = new WeakMap();
let tipOwner = null;

// `lines` is an array of strings, of which the first is the heading, or a function that gives one.
export function withTip(element, lines) {
  tipLines.set(element, lines);
  return element;
}

export function hideTip() {
  document.getElementById("tip").hidden = true;
  if (tipOwner) tipOwner.removeAttribute("aria-describedby");
  tipOwner = null;
}

export function showTip(element) {
  while (element && !tipLines.has(element)) element = element.parentElement;
  hideTip();
  if (!element) return;
  const source = tipLines.get(element);
  const [heading, ...rest] = (typeof source === "function" ? source() : source).filter(Boolean);
  const tip = fill(document.getElementById("tip"),
    html("b", {}, heading), rest.map((line) => html("p", {}, line)));
  tip.hidden = false;
  tipOwner = element;
  element.setAttribute("aria-describedby", tip.id);

  const box = element.getBoundingClientRect();
  const room = document.documentElement.clientWidth - tip.offsetWidth - 8;
  const above = box.top - tip.offsetHeight - 8;
  const left = Math.max(8, Math.min(box.left + (box.width - tip.offsetWidth) / 2, room));
  tip.style.left = `${window.scrollX + left}px`;
  tip.style.top = `${window.scrollY + (above > 0 ? above : box.bottom + 8)}px`;
}

export function columnHelp(column) {
  return [column.label, column.help, column.estimate && "~ marks it as an estimate."];
}

export function startTips() {
  // Not "pointerover", which also comes when a link or a key scrolls the page under a resting
  // pointer. That would cover what was asked for, or take the keyboard's tip away.
  let pointedAt = null;
  document.addEventListener("pointermove", ({target}) => {
    if (target !== pointedAt) showTip(target);
    pointedAt = target;
  });
  document.addEventListener("pointerdown", ({target}) => showTip(target));
  // A tap moves the focus after the pointer has come, which would hide the tip again.
  document.addEventListener("click", ({target}) => target.isConnected && showTip(target));
  document.addEventListener("focusin", (event) => showTip(event.target));
  document.addEventListener("focusout", hideTip);
  document.addEventListener("keydown", (event) => event.key === "Escape" && hideTip());
}
