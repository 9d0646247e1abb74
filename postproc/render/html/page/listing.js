// Excerpts of source text, with each line's time in the margin.
import {changePlace, withPlace} from "./address.js";
import {columnOf, filesOf, groupBy, largest, sumOf} from "./data.js";
import {button, fill, html, prose} from "./dom.js";
import {counted, shortFile, showCell} from "./format.js";
import {linkTo, placeOfFunction, rowsAt} from "./links.js";
import {shortened} from "./names.js";
import {columnHelp, withTip} from "./tip.js";

const FIRST_EXCERPTS = 4;

// Each share in the margin, with the column of its seconds and its tone.
const MARGINS = {
  coverage: {seconds: "cpu_s", tone: "useful"},
  callee_coverage: {seconds: "callee_s", tone: "series-2"},
  blocked_share: {seconds: "blocked_s", tone: "lock"},
  mpi_share: {seconds: "mpi_s", tone: "mpi"},
};

function marginCell(column, row, hottest) {
  const {seconds, tone} = MARGINS[column.key];
  const share = row[column.key];
  if (share == null) return html("td", {"data-key": column.key});
  return withTip(html("td", {class: `number heat ${tone}`, "data-key": column.key,
    style: `--heat:${(share / hottest).toFixed(2)}`}, showCell(column, share)),
  [column.label, showCell({kind: "seconds"}, row[seconds]), column.help]);
}

function functionsOfExcerpt(rows) {
  const named = groupBy(rows.filter((row) => row.function), (row) => row.function);
  return [...named].map(([name, [row]]) => {
    const place = placeOfFunction(name, row);
    const link = linkTo("functions", place, shortened(name)) ||
      linkTo("flames", place, shortened(name));
    return link && withTip(link, ["Function", name]);
  });
}

function excerptView(section, rows, marked, hottest) {
  const margins = section.columns.filter(({key}) =>
    key in MARGINS && rows.some((row) => row[key] != null));
  const indent = Math.min(...rows.map(({text}) => (text || "").search(/\S/)).filter((i) => i >= 0));
  const line = (row) => html("tr", {class: marked.has(row) && "marked"},
    margins.map((column) => marginCell(column, row, hottest)),
    html("th", {scope: "row", class: "number", "data-key": "line"}, row.line),
    html("td", {"data-key": "text"}, html("code", {}, (row.text || "").slice(indent))));
  const heading = (column) => html("th", {scope: "col", "data-key": column.key,
    class: `number ${column.key in MARGINS ? `heat ${MARGINS[column.key].tone}` : ""}`},
    withTip(html("span", {tabindex: 0}, column.label), columnHelp(column)),
    html("small", {class: "explained"}, column.help));
  const [{file, caveat}] = rows;
  const name = shortFile(file, filesOf(section));
  return html("div", {class: "excerpt"},
    html("h4", {}, withTip(html("code", {tabindex: 0}, name), ["File", file])),
    html("p", {class: "trail"}, functionsOfExcerpt(rows)),
    caveat && html("p", {class: "note caveat"}, prose(caveat)),
    html("div", {class: "scroller", tabindex: 0, role: "region",
      "aria-label": `${name} from line ${rows[0].line}`},
    html("table", {},
      html("thead", {}, html("tr", {},
        [...margins, ...["line", "text"].map((key) => columnOf(section, key))].map(heading))),
      html("tbody", {}, rows.map(line)))));
}

export function listingView(section) {
  const excerpts = [...groupBy(section.rows, ({excerpt}) => excerpt).values()];
  const hottest = largest(section.rows.map((row) =>
    sumOf(Object.keys(MARGINS).map((key) => row[key]))));
  const element = html("div", {class: "listing"});
  const draw = (place) => {
    const linked = rowsAt(section, place);
    const marked = new Set(linked);
    const wanted = excerpts.filter((rows) => !linked || rows.some((row) => marked.has(row)));
    const shown = place.excerpts === "all" ? wanted : wanted.slice(0, FIRST_EXCERPTS);
    const showAll = () => {
      changePlace(element, {excerpts: "all"});
      element.querySelectorAll(".scroller")[shown.length].focus();
    };
    fill(element, shown.map((rows) => excerptView(section, rows, marked, hottest)),
      html("p", {class: "status", "aria-live": "polite"},
        shown.length < excerpts.length &&
          `${shown.length} of ${counted(excerpts.length, "excerpt")}. `,
        linked && [html("a", {href: `#${section.key}`}, "Show all"), " "],
        shown.length < wanted.length &&
          button({class: "more", click: showAll}, `Show ${wanted.length - shown.length} more`)));
  };
  draw({});
  return withPlace(element, draw);
}
