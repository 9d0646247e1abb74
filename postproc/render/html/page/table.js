// A table that sorts, filters and folds.
import {cellContent, isWords} from "./cells.js";
import {isThinned} from "./data.js";
import {button, fill, html} from "./dom.js";
import {counted, show, showCell} from "./format.js";
import {rowsAt} from "./links.js";
import {forestOf, listNodes, matcher} from "./rows.js";
import {columnHelp, withTip} from "./tip.js";

const FIRST_ROWS = 12;
const MORE_ROWS = 200;
const FEW_ROWS = 5;

export class Table {
  constructor(section) {
    this.section = section;
    this.forest = forestOf(section);
    this.isTree = this.forest.length < section.rows.length;
    this.filled = section.columns.filter(({key, kind}) =>
      kind !== "depth" && key !== "function_id" && section.rows.some((row) => row[key] != null));
    this.allColumns = false;
    this.filter = "";
    this.place = null;
    this.sort = null;
    const isShort = section.rows.length <= 1.5 * FIRST_ROWS || section.columns[0].key === "metric";
    this.limit = isShort ? Infinity : FIRST_ROWS;

    this.head = html("thead");
    this.body = html("tbody");
    this.foot = html("tfoot");
    this.status = html("p", {class: "status", "aria-live": "polite"});
    this.tools = this.makeTools();
    this.element = html("div", {class: "table"},
      html("div", {class: "scroller", tabindex: 0, role: "region", "aria-label": section.title},
        html("table", {}, this.head, this.body, this.foot)),
      this.status);
    this.drawColumns();
  }

  get columns() {
    return this.filled.filter(({detail}) => this.allColumns || !detail);
  }

  makeTools() {
    this.search = html("input", {
      type: "search",
      placeholder: "Filter",
      "aria-label": `Filter ${this.section.title || this.section.key}`,
      input: () => this.change({filter: this.search.value}),
    });
    const toggleColumns = (event) => {
      this.allColumns = !this.allColumns;
      event.target.setAttribute("aria-pressed", this.allColumns);
      this.drawColumns();
    };
    return html("div", {class: "tools"},
      this.filled.some(({detail}) => detail) &&
        button({"aria-pressed": "false", click: toggleColumns}, "All columns"),
      this.section.rows.length > FEW_ROWS && this.search);
  }

  change(state) {
    Object.assign(this, state);
    this.drawRows();
  }

  // Narrows the table to the rows at a place in the source, or with null widens it again.
  showPlace(place) {
    if (!place && !this.place) return;
    this.search.value = "";
    this.change({place, filter: ""});
  }

  sortBy(column) {
    const first = column.kind === "text" || column.kind === "id" ? 1 : -1;
    const again = this.sort && this.sort.column === column;
    this.change({sort: {column, direction: again ? -this.sort.direction : first}});
  }

  drawColumns() {
    const heading = (column) => html("th", {scope: "col", class: !isWords(column) && "number"},
      withTip(button({click: () => this.sortBy(column)}, column.estimate && "~", column.label),
        columnHelp(column)),
      html("small", {class: "explained"}, column.help));
    fill(this.head, html("tr", {}, this.columns.map(heading)));
    fill(this.foot, isThinned(this.section) && this.summaryRows());
    this.drawRows();
  }

  summaryRows() {
    const names = {min: "Lowest", median: "Median", mean: "Mean", max: "Highest"};
    return Object.entries(names).map(([figure, name]) => html("tr", {},
      this.columns.map((column, i) => {
        const figures = this.section.summary[column.key];
        const value = figures && showCell(column, figures[figure]);
        return i === 0 ? html("th", {scope: "row"}, name, " of all ", value)
          : html("td", {class: "number", "data-key": column.key}, value);
      })));
  }

  folder(node) {
    const style = `margin-left:${node.depth * 1.1}em`;
    if (node.children.length === 0) return html("span", {class: "folder", style});
    const toggle = (event) => {
      const position = event.target.closest("tr").sectionRowIndex;
      node.closed = !node.closed;
      this.drawRows();
      this.body.rows[position].querySelector(".folder").focus();
    };
    return button({class: "folder", style, "aria-expanded": String(!node.closed),
      "aria-label": "Rows below", click: toggle});
  }

  rowOf(node) {
    return html("tr", {}, this.columns.map((column, i) =>
      html("td", {class: !isWords(column) && "number", "data-key": column.key},
        i === 0 && this.isTree && this.folder(node),
        cellContent(this.section, column, node.row))));
  }

  drawRows() {
    const atPlace = this.place && new Set(rowsAt(this.section, this.place));
    const matches = matcher(this.filled, this.filter);
    const nodes = listNodes(this.forest,
      (row) => (!atPlace || atPlace.has(row)) && matches(row), this.sort);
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
      this.change({limit: this.limit + MORE_ROWS});
      this.element.querySelector(".scroller").focus({preventScroll: true});
    };
    fill(this.status,
      shown < section.rows.length && `${shown} of ${counted(section.rows.length, "row")}. `,
      place && [`Only ${place.function}${place.line ? ` at line ${place.line}` : ""}. `,
        html("a", {href: `#${section.key}`}, "Show all"), " "],
      isThinned(section) && `Of ${show("count", section.rowCount)} rows, this page keeps the ` +
        "first and each column's highest and lowest. JSON and CSV have them all. ",
      shown < listed &&
        button({class: "more", click: showMore},
          `Show ${Math.min(listed - shown, MORE_ROWS)} more`));
  }
}
