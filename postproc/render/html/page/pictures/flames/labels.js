// Names that fit in a narrow box, and still tell it from its neighbours.
import {filesOf, groupBy} from "../../data.js";
import {fileName, shortFile} from "../../format.js";
import {html} from "../../dom.js";

const KEPT_LETTERS = 4;
// The words that tell a brief name from others, as in solve‹2,long›
const NAMESAKE_MARK = /‹.{1,14}›$/;

// Two pieces, of which the second has the last letters, as those of flux_x and flux_y.
function headAndEnding(name, kept) {
  const letters = [...name];
  const split = letters.length > 2 * kept ? -kept : letters.length;
  return [letters.slice(0, split), letters.slice(split)].map((part) =>
    html("span", {}, part.join("")));
}

// Right below the function that it came from, an OpenMP body need not repeat that name.
function briefName({name, brief_name: brief}, above) {
  const own = above ? `${briefName(above)} [OpenMP body ` : null;
  const text = brief || name;
  return text.replace(own && text.startsWith(own) ? own : "[OpenMP body ", "[omp ");
}

const EVER_LONGER_NAMES = [
  briefName,
  ({name}) => name,
  ({name, file, module}, above, rows) =>
    `${name} (${file ? shortFile(file, filesOf({rows})) : fileName(module || "")})`,
];

// A Map from each of these frames to the shortest name that no other of them has.
function distinctNames(frames, above, [nameOf, ...longer] = EVER_LONGER_NAMES) {
  const byName = groupBy(frames, (frame) => nameOf(frame, above, frames));
  return new Map([...byName].flatMap(([name, alike]) =>
    (alike.length > 1 && longer.length > 0
      ? [...distinctNames(alike, above, longer)] : alike.map((frame) => [frame, name]))));
}

// A Map from each of these neighbours to {name, pieces}. A box that is too narrow cuts the end of
// its name, unless that is what tells it from those that start alike, as with flux_x and flux_y.
export function labelsOf(frames, above) {
  const names = distinctNames(frames, above);
  const byStart = groupBy(names.values(), (name) => name.slice(0, KEPT_LETTERS));
  return new Map([...names].map(([frame, name]) => {
    const others = byStart.get(name.slice(0, KEPT_LETTERS)).filter((other) => other !== name);
    const kept = name.match(NAMESAKE_MARK)?.[0].length ?? KEPT_LETTERS;
    const endingTells = others.some((other) => !other.endsWith(name.slice(-kept)));
    return [frame, {name, pieces: headAndEnding(name, endingTells ? kept : Infinity)}];
  }));
}
