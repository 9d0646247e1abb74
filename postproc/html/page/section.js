// A section as a panel: its picture if it has one, its figures, and what was not measured.
import {cardsView} from "./cards.js";
import {groupBy} from "./data.js";
import {html} from "./dom.js";
import {capitalised, counted} from "./format.js";
import {pictureOf} from "./pictures/index.js";
import {recordView} from "./record.js";
import {Table} from "./table.js";

export const tablesByKey = new Map();

const REPLACED_BY_PICTURES = ["timeline", "traffic", "threads", "loop_profiles"];

function folded(summary, content) {
  return html("details", {}, html("summary", {}, summary), content);
}

function reasonsForNulls(section) {
  const unknown = section.columns.filter(({key, nullBecause}) =>
    nullBecause && section.rows.some((row) => row[key] == null));
  return [...groupBy(unknown, ({nullBecause}) => nullBecause)].map(([reason, columns]) => {
    const labels = section.shape === "record" ? "" : ` (${columns.map((c) => c.label).join(", ")})`;
    return html("p", {class: "note"}, html("b", {}, `Not measured${labels}: `), reason);
  });
}

function figuresOf(section) {
  if (section.shape === "record") {
    const isDetail = section.columns.every(({detail}) => detail);
    return isDetail ? folded("The figures", recordView(section)) : recordView(section);
  }
  if (section.shape === "cards") return cardsView(section);
  const table = new Table(section);
  tablesByKey.set(section.key, table);
  if (!section.dataOnly && !REPLACED_BY_PICTURES.includes(section.key)) return table.element;
  return folded(`The figures: ${counted(section.rowCount, "row")}`, table.element);
}

export function panelOf(section) {
  // In these sections the notes are the message.
  const leads = ["recommendation", "advice", "runs"].includes(section.key);
  const notes = section.notes.map((note) => html("p", {class: leads ? "lead" : "note"}, note));
  return html("section", {id: section.key, class: `panel is-${section.shape}`, tabindex: -1},
    html("header", {},
      html("h3", {}, section.title || capitalised(section.key)),
      html("p", {class: "help"}, section.help)),
    leads && notes,
    section.rows.length > 0 && [pictureOf(section), figuresOf(section)],
    !leads && notes,
    reasonsForNulls(section));
}
