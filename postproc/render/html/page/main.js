// Lays the page out as a chapter for each view, and connects its controls.
import {startAddress} from "./address.js";
import {groupBy, isCounted, isShown, report} from "./data.js";
import {fill, html} from "./dom.js";
import {capitalised} from "./format.js";
import {headline} from "./headline.js";
import {startCharts} from "./pictures/axes.js";
import {panelOf} from "./section.js";
import {startSidebar} from "./sidebar.js";
import {startSwitches} from "./switches.js";
import {startTips} from "./tip.js";

const CHAPTER_TITLES = {mpi: "MPI", regions: "OpenMP regions", slurm: "Slurm jobs"};

// How a run ended matters more than how efficient it was until then.
function firstChapters() {
  if (report.command !== "report") return [];
  return isCounted() ? ["counts"] : ["findings", "ending"];
}

function chapterTitle(view) {
  return CHAPTER_TITLES[view] || capitalised(view);
}

// Pictures open their chapters, and what the headline says already closes its own.
function inReadingOrder(sections) {
  const place = ({key}) => ({flames: -1, pus: -1, categories: -1, run: 1}[key] || 0);
  return [...sections].sort((a, b) => place(a) - place(b));
}

function drawPage() {
  const chapters = [...groupBy(report.sections.filter(isShown), ({view}) => view || "notes")]
    .map(([view, sections]) => [view, inReadingOrder(sections)])
    .sort(([a], [b]) => firstChapters().includes(b) - firstChapters().includes(a));
  fill(document.querySelector("nav"),
    chapters.map(([view]) => html("a", {href: `#view-${view}`}, chapterTitle(view))));
  fill(document.querySelector("main"),
    headline(),
    chapters.map(([view, sections]) =>
      html("div", {class: "chapter", id: `view-${view}`, tabindex: -1},
        html("h2", {class: sections[0].title === chapterTitle(view) && "repeated"},
          chapterTitle(view)),
        sections.map(panelOf))),
    html("footer", {}, `Headroom ${report.version}. ~ marks an estimate.`));
}

startSwitches();
drawPage();
startCharts();
startTips();
startAddress();
startSidebar();
