// Long names, in pieces that the style cuts so that what tells them apart stays.
import {html} from "./dom.js";

// As in "[OpenMP body 0]", "(cg.c:42)" and "+0x1f".
const PLACE_AFTER_NAME = /( \[[^[\]]*\]| \([^()]*:\d+\)|\+0x[\da-f]+)*$/;
const IS_PATH = /;| > \w/;
const KEPT_OF_NAME = 8;
const KEPT_OF_PATH = 18;
const STARTS_AS_PROSE = /^([\w,.'%-]+ ){3}/;

// Where the brackets open that end a C++ name, or else its length.
function startOfParameters(name) {
  for (let at = name.search(/\)( const)?$/), depth = 0; at > 0; at--) {
    depth += (name[at] === ")") - (name[at] === "(");
    if (depth === 0) return at;
  }
  return name.length;
}

// Two pieces, of which the second has the last letters, as those of flux_x and flux_y.
export function headAndEnding(name, kept) {
  const letters = [...name];
  const split = letters.length > 2 * kept ? -kept : letters.length;
  return [letters.slice(0, split), letters.slice(split)].map((part) =>
    html("span", {}, part.join("")));
}

// The parameters go first, then the middle of the name. Its ending and its place stay.
export function namePieces(text) {
  if (STARTS_AS_PROSE.test(text)) return html("span", {}, text);
  const placeAt = text.search(PLACE_AFTER_NAME);
  const parametersAt = startOfParameters(text.slice(0, placeAt));
  const kept = IS_PATH.test(text) && parametersAt > 2 * KEPT_OF_PATH ? KEPT_OF_PATH : KEPT_OF_NAME;
  const [head, ending] = headAndEnding(text.slice(0, parametersAt), kept);
  head.style.setProperty("--letters", head.textContent.length);
  return [head, ending,
    html("span", {}, text.slice(parametersAt, placeAt)), html("span", {}, text.slice(placeAt))];
}

// For the bars of a picture.
export function barLabel(text) {
  const isLong = text && text.length > 2 * KEPT_OF_NAME;
  return html("span", {class: `label ${isLong ? "long" : ""}`},
    isLong ? html("span", {class: "name"}, namePieces(text)) : text);
}
