// The boxes of a flame graph, from the tables that views/flames.c makes. A box is {frame, parent,
// width}, and its width is in seconds.
import {groupBy, rowsOf, sumOf} from "../../data.js";

// The roots of the trees of calls. A call is {frame, parent, callees, self, verdict, path}, where
// `self` has the seconds of each series, and a frame is a row of the table `flames` with its `id`.
export function readCalls(section) {
  const frames = section.rows.map((row, id) => ({...row, id}));
  const stack = [{callees: []}];
  for (const {depth, frame, self_s: self, verdict, path} of rowsOf("flame_paths")) {
    const parent = depth > 0 ? stack[depth] : null;
    const call = {frame: frames[frame], parent, callees: [], self: self || {}, verdict, path};
    stack[depth].callees.push(call);
    stack[depth + 1] = call;
  }
  return stack[0].callees;
}

// A call and all below it.
export function callsFrom(root) {
  const calls = [root];
  for (const call of calls) call.callees.forEach((callee) => calls.push(callee));
  return calls;
}

// The seconds of a call and its callees. A call for which `isWanted` holds counts in whole.
export function timeWithin(call, secondsOf, isWanted = () => true) {
  if (isWanted(call)) return sumOf(callsFrom(call).map(secondsOf));
  return sumOf(call.callees.map((callee) => timeWithin(callee, secondsOf, isWanted)));
}

function widestFirst(boxes) {
  return boxes.filter(({width}) => width > 0).sort((a, b) => b.width - a.width);
}

// Below each box are the functions that it calls.
export function topDown(call, secondsOf, parent = null) {
  const box = {frame: call.frame, parent, call};
  box.children = widestFirst(call.callees.map((callee) => topDown(callee, secondsOf, box)));
  box.width = secondsOf(call) + sumOf(box.children.map(({width}) => width));
  return box;
}

// The first row has each function's own time, and below each box are its callers. That tree is
// many times larger than the one of calls, so childrenOf() grows it only where it is looked at.
export function bottomUp(root, secondsOf) {
  const shares = callsFrom(root).map((call) => ({next: call, seconds: secondsOf(call)}));
  return boxOfShares(root.frame, null, shares.filter(({seconds}) => seconds > 0));
}

function boxOfShares(frame, parent, shares) {
  return {frame, parent, shares, width: sumOf(shares.map(({seconds}) => seconds))};
}

export function childrenOf(box) {
  if (!box.children) {
    const byFrame = groupBy(box.shares.filter(({next}) => next.parent), ({next}) => next.frame);
    box.children = widestFirst([...byFrame].map(([frame, shares]) =>
      boxOfShares(frame, box, shares.map(({next, seconds}) => ({next: next.parent, seconds})))));
  }
  return box.children;
}

// From the root to the box, or to the call.
export function lineageOf(box) {
  return box.parent ? [...lineageOf(box.parent), box] : [box];
}

// A box's place in an address: the ids of the frames that lead to it, as in "0.7.3".
export function routeTo(box) {
  return lineageOf(box).slice(1).map(({frame}) => frame.id).join(".");
}

// Goes as far as the route leads, since a rank may lack a path that others have.
export function followRoute(root, route) {
  let box = root;
  for (const id of route.split(".")) {
    const next = childrenOf(box).find(({frame}) => String(frame.id) === id);
    if (!next) break;
    box = next;
  }
  return box;
}
