// A section as a panel: its picture if it has one, its figures, and what was not measured.
import {placeListeners} from "./address.js";
import {cardsView} from "./cards.js";
import {groupBy} from "./data.js";
import {html, prose} from "./dom.js";
import {capitalised, counted} from "./format.js";
import {listingView} from "./listing.js";
import {pictureOf} from "./pictures/index.js";
import {recordView} from "./record.js";
import {Table} from "./table.js";

const TOLD_BY_PICTURES = ["timeline", "traffic", "threads", "categories", "loop_profiles"];
const TOLD_BY_NOTES = ["recommendation", "runs", "tuning"];

function folded(summary, content, attributes = {}) {
  return html("details", attributes, html("summary", {}, summary), content);
}

function hasValues({rows}) {
  return rows.some((row) => Object.values(row).some((value) => value != null));
}

// The terminal shows no help, so some notes repeat it. The timeline's explains its text.
function notesOf({key, notes, help}) {
  return key === "timeline" ? [] : notes.filter((note) => note !== `${help}.`);
}

// A single reason stands in the open.
function reasonsForNulls(section) {
  const unknown = section.columns.filter(({key, nullBecause}) =>
    nullBecause && section.rows.some((row) => row[key] == null));
  const labels = (columns) => columns.map(({label}) => label.trim()).join(", ");
  const reasons = [...groupBy(unknown, ({nullBecause}) => nullBecause)];
  const note = (what, reason) => html("p", {class: "note"}, html("b", {}, what), prose(reason));
  if (reasons.length <= 1) {
    return reasons.map(([reason, columns]) =>
      note(`Not measured${section.shape === "record" ? "" : ` (${labels(columns)})`}: `, reason));
  }
  return folded(`Not measured: ${labels(unknown)}`,
    reasons.map(([reason, columns]) => note(`${labels(columns)}: `, reason)), {class: "reasons"});
}

// Gives {figures, tools}, where the tools are for the panel's header.
function figuresOf(section, hasPicture) {
  if (!hasValues(section) || section.key === "flames") return {};
  if (section.key === "source_lines") return {figures: listingView(section)};
  if (section.shape === "cards") return {figures: cardsView(section)};
  if (section.shape === "record") {
    const record = recordView(section);
    const isDetail = section.columns.every(({detail}) => detail);
    return {figures: isDetail ? folded("The figures", record) : record};
  }
  const table = new Table(section);
  placeListeners.set(section.key, table);
  if (section.dataOnly || (hasPicture && TOLD_BY_PICTURES.includes(section.key))) {
    const summary = `The figures: ${counted(section.rowCount, "row")}`;
    return {figures: folded(summary, [table.tools, table.element])};
  }
  return {figures: table.element, tools: table.tools};
}

export function panelOf(section) {
  const picture = hasValues(section) && pictureOf(section);
  const {figures, tools} = figuresOf(section, Boolean(picture));
  const leads = TOLD_BY_NOTES.includes(section.key);
  const notes = notesOf(section).map((note) =>
    html("p", {class: leads ? "lead" : "note"}, prose(note)));
  const wide = picture || leads || section.dataOnly || section.shape === "cards" ||
    section.key === "source_lines";
  return html("section", {id: section.key, class: `panel ${wide ? "wide" : ""}`, tabindex: -1},
    html("header", {},
      html("div", {},
        html("h3", {}, section.title || capitalised(section.key)),
        html("p", {class: "help"}, prose(section.help))),
      tools),
    leads && notes, picture, figures, !leads && notes, reasonsForNulls(section));
}
