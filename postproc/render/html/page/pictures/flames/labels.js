// Names that fit in a narrow box, and keep the part that tells them apart.
import {groupBy} from "../../data.js";
import {html} from "../../dom.js";
import {fileName} from "../../format.js";

const KEPT_ENDING = 4;
const KEPT_SCOPES = 2;

// Without parameters, template arguments and outer namespaces.
function briefName(name) {
  const inner = name.replace(/(\w|\(\))(<[^<>]*>|\([^()]+\))/, "$1");
  if (inner !== name) return briefName(inner);
  return name.split("::").slice(-KEPT_SCOPES).join("::").replace("[OpenMP body ", "[omp ");
}

const EVER_LONGER_NAMES = [
  ({name}) => briefName(name),
  ({name}) => name,
  ({name, file, module}) => `${name} (${fileName(file || module || "")})`,
];

// A Map from each of these frames to the shortest name that no other of them has.
export function distinctNames(frames, [nameOf, ...longer] = EVER_LONGER_NAMES) {
  return new Map([...groupBy(frames, nameOf)].flatMap(([name, alike]) =>
    (alike.length > 1 && longer.length > 0
      ? [...distinctNames(alike, longer)] : alike.map((frame) => [frame, name]))));
}

// The style cuts only the first part, so the ending stays, as that of flux_x and flux_y.
export function cutInTheMiddle(name) {
  const letters = [...name];
  const split = letters.length > 2 * KEPT_ENDING ? -KEPT_ENDING : letters.length;
  return [letters.slice(0, split), letters.slice(split)].map((part) =>
    html("span", {}, part.join("")));
}
