// A table that sorts, filters and folds. Beside what a link sets, its place in the address has
// {filter, sort, columns, rows, closed}.
import {changePlace, withPlace} from "./address.js";
import {cellContent, isWords, troubleOf} from "./cells.js";
import {columnOf, isThinned} from "./data.js";
import {button, fill, html} from "./dom.js";
import {citedCells, NOTHING_CITED} from "./evidence.js";
import {counted, show, showCell} from "./format.js";
import {rowsAt} from "./links.js";
import {shortened} from "./names.js";
import {forestOf, listNodes, matcher} from "./rows.js";
import {columnHelp, withTip} from "./tip.js";

const FIRST_ROWS = 12;
const MORE_ROWS = 200;
const FEW_ROWS = 5;
// They would stand between a name and its figures, which a phone has no room for.
const LAST_ON_A_PHONE = ["module", "callee_module", "place"];
const FIGURES_IN_A_LINE = 4; // Of a stacked row.

// Two long texts do not fit side by side on a phone, so there they stand below the rest of the row.
function isStacked(section) {
  return section.key === "experiment" || Boolean(columnOf(section, "called_from"));
}

function labelOf({estimate, label}) {
  return estimate ? `~${label}` : label;
}

export class Table {
  constructor(section) {
    this.section = section;
    this.forest = forestOf(section);
    this.isTree = this.forest.length < section.rows.length;
    this.filled = section.columns.filter(({key, kind}) =>
      kind !== "depth" && key !== "function_id" && section.rows.some((row) => row[key] != null));
    this.place = {};
    this.cited = NOTHING_CITED;
    const isShort = section.rows.length <= 1.5 * FIRST_ROWS || section.columns[0].key === "metric";
    this.troubled = new Set(isShort || this.isTree ? [] : section.rows.filter((row) =>
      section.columns.some(({key}) => troubleOf(key, row[key]))));
    this.firstRows = isShort ? Infinity : Math.max(FIRST_ROWS, this.troubled.size);

    this.head = html("thead");
    this.body = html("tbody");
    this.foot = html("tfoot");
    this.status = html("p", {class: "status", "aria-live": "polite"});
    this.tools = this.makeTools();
    this.table = html("table", {class: isStacked(section) && "stacked"},
      this.head, this.body, this.foot);
    this.element = html("div", {class: "table"},
      html("div", {class: "scroller", tabindex: 0, role: "region", "aria-label": section.title},
        this.table),
      this.status);
    withPlace(this.element, (place) => this.showPlace(place));
    this.drawColumns();
  }

  // What a finding cites comes right after the row's name. On a phone, so does the first figure of
  // a call site, whose own long name would push that out of sight.
  chooseColumns() {
    const named = this.filled.slice(0, Math.max(this.filled.findIndex(isWords), 0) + 1);
    const isPhone = window.matchMedia("(max-width: 600px)").matches;
    const last = isPhone ? LAST_ON_A_PHONE : [];
    const figure = isPhone && columnOf(this.section, "site") &&
      this.filled.find((column) => !isWords(column) && !column.detail && !named.includes(column));
    const rank = (column) => {
      if (this.cited.columns.includes(column)) return 1;
      if (column === figure) return 2;
      return named.includes(column) ? 0 : 3 + last.includes(column.key);
    };
    return this.filled.filter((column) => this.place.columns === "all" || !column.detail ||
      this.cited.columns.includes(column)).sort((a, b) => rank(a) - rank(b));
  }

  // In the address they are the positions of the folded rows, as in 3.17
  get closed() {
    return new Set((this.place.closed || "").split(".").filter(Boolean).map(Number));
  }

  get limit() {
    return Math.max(this.firstRows, Number(this.place.rows) || 0);
  }

  // In the address it is the column's key, after a minus for a descending order.
  get sort() {
    const [, minus, wanted] = (this.place.sort || "").match(/^(-?)([^]*)/);
    const column = this.filled.find(({key}) => key === wanted);
    return column && {column, direction: minus ? -1 : 1};
  }

  makeTools() {
    this.search = html("input", {
      type: "search",
      placeholder: "Filter",
      "aria-label": `Filter ${this.section.title || this.section.key}`,
      input: () => this.change({filter: this.search.value}),
    });
    const toggleColumns = () => this.change({columns: this.place.columns === "all" ? "" : "all"});
    this.toggle = button({"aria-pressed": "false", click: toggleColumns}, "All columns");
    return html("div", {class: "tools"},
      this.filled.some(({detail}) => detail) && this.toggle,
      this.section.rows.length > FEW_ROWS && this.search);
  }

  change(changes) {
    changePlace(this.element, changes);
  }

  // The headings stay unless the columns change, since one of them may have the focus.
  showPlace(place) {
    const sameColumns = ["columns", "finding"].every((part) => place[part] === this.place[part]);
    this.place = place;
    this.cited = citedCells(this.section, place);
    this.search.value = place.filter || "";
    this.toggle.setAttribute("aria-pressed", place.columns === "all");
    if (sameColumns) this.drawRows();
    else this.drawColumns();
  }

  sortBy(column) {
    const first = column.kind === "text" || column.kind === "id" ? 1 : -1;
    const again = this.sort && this.sort.column === column;
    const direction = again ? -this.sort.direction : first;
    this.change({sort: (direction < 0 ? "-" : "") + column.key});
  }

  drawColumns() {
    this.columns = this.chooseColumns();
    this.table.classList.toggle("many-figures",
      this.columns.filter((column) => !isWords(column)).length > FIGURES_IN_A_LINE);
    const heading = (column) => html("th", {scope: "col", class: !isWords(column) && "number"},
      withTip(button({click: () => this.sortBy(column)}, labelOf(column)), columnHelp(column)),
      html("small", {class: "explained"}, column.help));
    fill(this.head, html("tr", {}, this.columns.map(heading)));
    fill(this.foot, isThinned(this.section) && this.summaryRows());
    this.drawRows();
  }

  cellOf(column, content) {
    return html("td", {class: !isWords(column) && "number", "data-key": column.key,
      "data-label": isStacked(this.section) && labelOf(column)}, content);
  }

  summaryRows() {
    const names = {min: "Lowest", median: "Median", mean: "Mean", max: "Highest"};
    return Object.entries(names).map(([figure, name]) => html("tr", {},
      this.columns.map((column, i) => {
        const figures = this.section.summary[column.key];
        const value = figures && showCell(column, figures[figure]);
        return i === 0 ? html("th", {scope: "row"}, name, " of all ", value)
          : this.cellOf(column, value);
      })));
  }

  folder(node) {
    const style = `--depth:${node.depth}`;
    if (node.children.length === 0) return html("span", {class: "folder", style});
    const toggle = (event) => {
      const position = event.target.closest("tr").sectionRowIndex;
      const {closed} = this;
      if (!closed.delete(node.position)) closed.add(node.position);
      this.change({closed: [...closed].join(".")});
      this.body.rows[position].querySelector(".folder").focus();
    };
    return button({class: "folder", style, "aria-label": "Rows below", click: toggle,
      "aria-expanded": String(!this.closed.has(node.position))});
  }

  rowOf(node) {
    const isCited = node.row === this.cited.row;
    return html("tr", {class: isCited && "concerned"}, this.columns.map((column, i) => {
      const plain = cellContent(this.section, column, node.row);
      const content = isCited && this.cited.marked.includes(column)
        ? html("mark", {class: "cited"}, plain) : plain;
      return this.cellOf(column, i === 0 && this.isTree
        ? html("div", {class: "branch"}, this.folder(node), html("div", {}, content)) : content);
    }));
  }

  drawRows() {
    const linked = rowsAt(this.section, this.place);
    const atPlace = linked && new Set(linked);
    const matches = matcher(this.filled, this.place.filter || "");
    const nodes = listNodes(this.forest,
      (row) => (!atPlace || atPlace.has(row)) && matches(row), this.sort, this.closed);
    const comesFirst = ({row}) => row === this.cited.row || this.troubled.has(row);
    if (!this.sort) nodes.sort((a, b) => comesFirst(b) - comesFirst(a));
    fill(this.body, nodes.slice(0, this.limit).map((node) => this.rowOf(node)));
    this.columns.forEach((column, i) => {
      const direction = this.sort && this.sort.column === column ? this.sort.direction : 0;
      this.head.rows[0].cells[i].setAttribute("aria-sort",
        ["descending", "none", "ascending"][direction + 1]);
    });
    this.drawStatus(nodes.length);
  }

  drawStatus(listed) {
    const {section, place} = this;
    const shown = Math.min(listed, this.limit);
    const showMore = () => {
      this.change({rows: this.limit + MORE_ROWS});
      this.element.querySelector(".scroller").focus({preventScroll: true});
    };
    fill(this.status,
      shown < section.rows.length && `${shown} of ${counted(section.rows.length, "row")}. `,
      place.function && ["Only ", shortened(place.function),
        place.line && ` at line ${place.line}`, ". ",
        html("a", {href: `#${section.key}`}, "Show all"), " "],
      isThinned(section) && `Of ${show("count", section.rowCount)} rows, this page keeps the ` +
        "first and each column's highest and lowest. JSON and CSV have them all. ",
      shown < listed &&
        button({class: "more", click: showMore},
          `Show ${Math.min(listed - shown, MORE_ROWS)} more`));
  }
}
