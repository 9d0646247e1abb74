// Findings: what to change, what it is worth, and the way to the evidence. Also files left out.
import {columnOf} from "./data.js";
import {html, prose} from "./dom.js";
import {evidenceLinks} from "./evidence.js";
import {fileName, showFigure} from "./format.js";
import {linkTo, linkToText, placeOfFunction} from "./links.js";
import {shortened} from "./names.js";
import {columnHelp, withTip} from "./tip.js";

// A link that names a line shows that line. Without it, the function's other lines must do.
function sourceLink(finding, inFunction) {
  const {file, line} = finding;
  const named = file && ["Source ", html("code", {}, `${fileName(file)}:${line}`)];
  return linkToText(finding, named) || (line && linkTo("lines", {...inFunction, line}, named)) ||
    linkTo("source_lines", inFunction, "Source") || linkTo("lines", inFunction, "Hot lines");
}

function findingLinks(finding) {
  const inFunction = placeOfFunction(finding.function, finding);
  const name = ["Function ", html("code", {}, shortened(finding.function))];
  return [
    evidenceLinks(finding),
    linkTo("functions", inFunction, name) || linkTo("flames", inFunction, name),
    (finding.line && linkTo("loops", {...inFunction, line: finding.line}, "Loop")) ||
      linkTo("loops", inFunction, "Loops"),
    sourceLink(finding, inFunction),
  ];
}

function card(section, finding) {
  const speedup = columnOf(section, "speedup");
  const isAlarm = finding.basis === "alarm";
  const worth = finding.speedup == null
    ? html("span", {class: `remark ${isAlarm ? "alarm" : ""}`, "aria-hidden": "true"},
      isAlarm ? "!" : "i")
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
