// Findings: what to change, what it is worth, and the way to the evidence. Also files left out.
import {columnOf, report} from "./data.js";
import {html, prose} from "./dom.js";
import {fileName, showFigure} from "./format.js";
import {linkTo, linkToText, placeOfFunction} from "./links.js";
import {columnHelp, withTip} from "./tip.js";

function findingLinks(finding) {
  const inFunction = placeOfFunction(finding.function, finding);
  const atLine = {...inFunction, line: finding.line};
  const nearest = (key, text) =>
    (finding.line && linkTo(key, atLine, text)) || linkTo(key, inFunction, text);
  const source = finding.file && fileName(finding.file) + (finding.line ? `:${finding.line}` : "");
  const label = () => ["Source ", html("code", {}, source)];
  const hasView = report.sections.some(({view}) => view && view === finding.view);
  return [
    hasView && html("a", {href: `#view-${finding.view}`}, "Evidence"),
    linkTo("functions", inFunction, "Function ", html("code", {}, finding.function)),
    nearest("loops", "Loop"),
    source && (linkToText(finding, label()) || nearest("lines", label()) ||
      html("code", {}, source)),
  ].filter(Boolean);
}

function card(section, finding) {
  const speedup = columnOf(section, "speedup");
  const worth = finding.speedup == null
    ? html("span", {class: "remark", "aria-hidden": "true"}, "i")
    : withTip(html("span", {tabindex: 0, "data-key": "speedup"},
      showFigure(speedup, finding.speedup)), columnHelp(speedup));
  return html("li", {class: "card"},
    html("p", {class: "worth"}, worth),
    html("div", {},
      html("h4", {"data-key": "title"}, finding.title),
      html("p", {"data-key": "evidence"}, prose(finding.evidence)),
      finding.advice &&
        html("p", {class: "advice", "data-key": "advice"}, prose(finding.advice)),
      html("p", {class: "trail"}, findingLinks(finding))));
}

function leftOutCard({file, reason}) {
  return html("li", {class: "card left-out"},
    html("h4", {"data-key": "file"}, file), html("p", {"data-key": "reason"}, reason));
}

export function cardsView(section) {
  return html("ol", {class: "cards"},
    section.rows.map((row) => (section.key === "skipped" ? leftOutCard(row) : card(section, row))));
}
