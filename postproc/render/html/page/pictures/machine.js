// Each node as a map of its sockets, NUMA domains, cores and PUs, shaded by how busy they were.
import {groupBy, recordOf, sumOf} from "../data.js";
import {html} from "../dom.js";
import {counted, show} from "../format.js";
import {asMark, figure, legend, shadeOf, shadeScale} from "./figure.js";

const MOST_NODES_DRAWN = 8;

function puBox(pu) {
  const style = pu.busy > 0 && `--shade:${shadeOf(pu.busy)}`;
  const classes = ["pu", pu.allowed === false && "barred", pu.busy > 0.75 && "deep"];
  return asMark(html("span", {class: classes.filter(Boolean).join(" "), style},
    pu.threads > 0 && pu.threads), () => [
    `PU ${pu.pu} of core ${pu.core}`, `${show("share", pu.busy)} busy`,
    counted(pu.threads, "thread"), pu.allowed === false && "Not allowed to this job"]);
}

function nodeMap(host, pus) {
  const each = (some, key, draw) =>
    [...groupBy(some, (pu) => pu[key])].map(([id, members]) => draw(id, members));
  const core = (id, members) =>
    html("span", {class: "core"}, members.map(puBox), html("small", {}, id));
  const numa = (id, members) => html("div", {class: "numa"},
    html("small", {}, `NUMA ${id}`), html("div", {}, each(members, "core", core)));
  const socket = (id, members) => html("div", {class: "socket"},
    html("b", {}, `Socket ${id}`), each(members, "numa", numa));
  return html("div", {class: "node"}, html("h4", {}, host),
    html("div", {}, each(pus, "socket", socket)));
}

export function machinePicture(section) {
  let nodes = [...groupBy(section.rows, ({host}) => host)];
  const nodeCount = recordOf("run").nodes || nodes.length;
  let caption = "A box is a PU, with the number of threads that ran on it; below it is its core";
  if (nodes.length > MOST_NODES_DRAWN) {
    const load = ([, pus]) => sumOf(pus.map(({busy}) => busy));
    nodes.sort((a, b) => load(b) - load(a));
    nodes = [...nodes.slice(0, MOST_NODES_DRAWN / 2), ...nodes.slice(-MOST_NODES_DRAWN / 2)];
  }
  if (nodes.length < nodeCount) {
    caption += `. Of ${counted(nodeCount, "node")}, the busiest and the least busy in the table`;
  }
  const barred = section.rows.some(({allowed}) => allowed === false);
  return figure(caption,
    html("div", {class: "nodes"}, nodes.map(([host, pus]) => nodeMap(host, pus))),
    shadeScale("idle", "busy"),
    barred && legend([{label: "Not allowed to this job", tone: "barred"}]));
}
