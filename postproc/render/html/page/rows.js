// Which rows of a table are shown, and in what order. A table that is no tree is a row of roots.
import {sumOf} from "./data.js";
import {showCell} from "./format.js";

const collator = new Intl.Collator("en", {numeric: true});

// Nodes are {row, position, depth, children}.
export function forestOf(section) {
  const depthColumn = section.columns.find(({kind}) => kind === "depth");
  const path = [{depth: -1, children: []}];
  for (const [position, row] of section.rows.entries()) {
    const depth = depthColumn ? row[depthColumn.key] || 0 : 0;
    const node = {row, position, depth, children: []};
    while (path[path.length - 1].depth >= node.depth) path.pop();
    path[path.length - 1].children.push(node);
    path.push(node);
  }
  return path[0].children;
}

// Unknown values come last in either direction.
function orderBy(column, direction) {
  const nested = column.list || column.map;
  return ({row: left}, {row: right}) => {
    const [a, b] = [left[column.key], right[column.key]];
    if (a == null || b == null) return (a == null) - (b == null);
    if (nested) return direction * (sumOf(Object.values(a)) - sumOf(Object.values(b)));
    return direction * (column.kind === "text" ? collator.compare(a, b) : a - b);
  };
}

// Every word must occur in the row, in any case. A word such as rank=3 asks for a whole cell.
// Commas between thousands count for nothing.
export function matcher(columns, filter) {
  const plain = (text) => text.toLowerCase().replace(/(?<=\d),(?=\d{3})/g, "");
  const words = plain(filter).replace(/\s*=\s*/g, "=").split(/\s+/).filter(Boolean);
  const textOf = (row, column) => plain(showCell(column, row[column.key]));
  const tests = words.map((word) => {
    const [name, wanted] = word.split(/=(.*)/);
    const named = columns.find(({key, label}) => [key, (label || "").toLowerCase()].includes(name));
    if (wanted && named) {
      return (row) => [textOf(row, named), String(row[named.key])].includes(wanted);
    }
    return (row) => columns.some((column) => textOf(row, column).includes(word));
  });
  return (row) => tests.every((test) => test(row));
}

// A node is listed if it matches or a node below it does. Sorting keeps children with their parent.
// `closed` has the positions of the nodes that are folded.
export function listNodes(nodes, matches, sort, closed) {
  const ordered = sort ? [...nodes].sort(orderBy(sort.column, sort.direction)) : nodes;
  return ordered.flatMap((node) => {
    const own = matches(node.row);
    const below = listNodes(node.children, own ? () => true : matches, sort, closed);
    if (!own && below.length === 0) return [];
    return closed.has(node.position) ? [node] : [node, ...below];
  });
}
