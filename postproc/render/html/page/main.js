// Lays the page out as a chapter for each view, and connects its controls.
import {startAddress} from "./address.js";
import {groupBy, report} from "./data.js";
import {fill, html} from "./dom.js";
import {capitalised} from "./format.js";
import {headline} from "./headline.js";
import {panelOf} from "./section.js";
import {startTips} from "./tip.js";

const CHAPTER_TITLES = {mpi: "MPI", regions: "OpenMP regions"};

function chapterTitle(view) {
  return CHAPTER_TITLES[view] || capitalised(view);
}

function isWorthShowing({key, rows, notes, dataOnly, shape}) {
  if (key === "flame_paths") return false;
  return notes.length > 0 || (rows.length > 0 && !(dataOnly && shape === "record"));
}

// Pictures open their chapters, and what the headline says already closes its own.
function inReadingOrder(sections) {
  const place = ({key}) => ({flames: -1, pus: -1, categories: -1, run: 1}[key] || 0);
  return [...sections].sort((a, b) => place(a) - place(b));
}

function drawPage() {
  const sectionsShown = report.sections.filter(isWorthShowing);
  const chapters = [...groupBy(sectionsShown, ({view}) => view || "notes")];
  fill(document.querySelector("nav"),
    chapters.map(([view]) => html("a", {href: `#view-${view}`}, chapterTitle(view))));
  fill(document.querySelector("main"),
    headline(),
    chapters.map(([view, sections]) =>
      html("div", {class: "chapter", id: `view-${view}`, tabindex: -1},
        html("h2", {class: sections[0].title === chapterTitle(view) && "repeated"},
          chapterTitle(view)),
        inReadingOrder(sections).map(panelOf))),
    html("footer", {}, `Headroom ${report.version}. ~ marks an estimate.`));
}

function markCurrentChapter() {
  const reached = [...document.querySelectorAll(".chapter")]
    .filter((chapter) => chapter.getBoundingClientRect().top < window.innerHeight / 3);
  document.querySelectorAll("nav a").forEach((link, i) =>
    link.setAttribute("aria-current", i === Math.max(reached.length - 1, 0)));
}

// While the button is pressed, the root element has the class.
function connectSwitch(id, className, on) {
  const control = document.getElementById(id);
  const set = (state) => {
    control.setAttribute("aria-pressed", state);
    document.documentElement.classList.toggle(className, state);
  };
  control.addEventListener("click", () => set(control.getAttribute("aria-pressed") !== "true"));
  set(on);
  return set;
}

const systemIsDark = window.matchMedia("(prefers-color-scheme: dark)");
const setDark = connectSwitch("theme", "dark", systemIsDark.matches);
systemIsDark.addEventListener("change", ({matches}) => setDark(matches));
connectSwitch("explain", "explain", false);
drawPage();
startTips();
startAddress();
markCurrentChapter();
window.addEventListener("scroll", markCurrentChapter, {passive: true});
