// Names that fit in a narrow box, and still tell it from its neighbours.
import {groupBy} from "../../data.js";
import {fileName} from "../../format.js";

const EVER_LONGER_NAMES = [
  ({name, brief_name: brief}) => (brief || name).replace("[OpenMP body ", "[omp "),
  ({name}) => name,
  ({name, file, module}) => `${name} (${fileName(file || module || "")})`,
];

// A Map from each of these frames to the shortest name that no other of them has.
export function distinctNames(frames, [nameOf, ...longer] = EVER_LONGER_NAMES) {
  return new Map([...groupBy(frames, nameOf)].flatMap(([name, alike]) =>
    (alike.length > 1 && longer.length > 0
      ? [...distinctNames(alike, longer)] : alike.map((frame) => [frame, name]))));
}
