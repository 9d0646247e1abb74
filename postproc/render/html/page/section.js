// A section as a panel: its picture if it has one, its figures, and what was not measured.
import {changePlace, isLinkedTo, withPlace} from "./address.js";
import {cardsView} from "./cards.js";
import {groupBy} from "./data.js";
import {html, prose} from "./dom.js";
import {quotationView} from "./evidence.js";
import {capitalised, counted} from "./format.js";
import {listingView} from "./listing.js";
import {pictureOf} from "./pictures/index.js";
import {recordView} from "./record.js";
import {Table} from "./table.js";

const TOLD_BY_PICTURES = ["timeline", "traffic", "threads", "categories", "loop_profiles"];
const TOLD_BY_NOTES = ["recommendation", "runs", "tuning", "totals"];

// A link opens them. The address has {figures: "open"} or "closed" once someone has chosen.
function folded(summary, content) {
  const toggle = (event) => {
    event.preventDefault();
    changePlace(event.target, {figures: event.target.parentElement.open ? "closed" : "open"});
  };
  const details = html("details", {}, html("summary", {click: toggle}, summary), content);
  return withPlace(details, (place) => {
    details.open = place.figures ? place.figures === "open" : isLinkedTo(place);
  });
}

function hasValues({rows}) {
  return rows.some((row) => Object.values(row).some((value) => value != null));
}

function isFoldedRecord(section) {
  return hasValues(section) &&
    (section.key === "totals" || section.columns.every(({detail}) => detail));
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
    const areInSight = section.shape === "record" && !isFoldedRecord(section);
    return reasons.map(([reason, columns]) =>
      note(`Not measured${areInSight ? "" : ` (${labels(columns)})`}: `, reason));
  }
  const notes = () => reasons.map(([reason, columns]) => note(`${labels(columns)}: `, reason));
  return [
    html("details", {class: "reasons"}, html("summary", {}, `Not measured: ${labels(unknown)}`),
      notes()),
    html("div", {class: "on-paper"}, html("p", {class: "help"}, "Not measured:"), notes()),
  ];
}

// Gives {figures, tools}, where the tools are for the panel's header.
function figuresOf(section, hasPicture) {
  if (!hasValues(section) || section.key === "flames") return {};
  if (section.key === "source_lines") return {figures: listingView(section)};
  if (section.shape === "cards") return {figures: cardsView(section)};
  if (section.shape === "record") {
    const record = recordView(section);
    return {figures: isFoldedRecord(section) ? folded("The figures", record) : record};
  }
  const table = new Table(section);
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
    leads && notes, picture, quotationView(section), figures, !leads && notes,
    reasonsForNulls(section));
}
