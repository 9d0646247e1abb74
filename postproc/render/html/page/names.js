// Long names lose what says least: parameters, template arguments, outer callers, outer namespaces
// and then their middle. Where that leaves two names of a list alike, the words in which they
// differ come back.
import {groupBy} from "./data.js";
import {html, unbroken} from "./dom.js";

export const SHORT_NAME = 24;

const SHORT_BRACKETS = 12;
const KEPT_OF_PATH = 2;
const MOST_WITH_NAMESPACES = 60;
const MOST_OF_NAME = 90;
const MOST_OF_PROSE = 150;
const MOST_TELLING_WORDS = 5;
const STARTS_AS_PROSE = /^([\w,.'%-]+ ){3}/;
const END_OF_WORD = /(?<=::|[_;/])(?=[^_])|(?<=\w)(?=[(<+‹])|(?<=[a-z]{3})(?=[A-Z][a-z]{3})/;

// A name under way is {text, cuts}, where cuts[i] says whether text[i] is left out.
function cutBrackets({text, cuts}) {
  const opened = [];
  for (const {0: bracket, index} of text.matchAll(/[()<>]/g)) {
    if ("(<".includes(bracket)) {
      opened.push(index);
    } else if (text[opened.at(-1)] === (bracket === ")" ? "(" : "<")) {
      const start = opened.pop();
      const followsName = /[\w>)\]]/.test(text.charAt(start - 1));
      if (followsName && index - start > SHORT_BRACKETS) cuts.fill(1, start + 1, index);
    }
  }
}

function cutOuterCallers({text, cuts}) {
  const joints = [...text.matchAll(/;(?=\S)/g)];
  if (joints.length > KEPT_OF_PATH + 1) cuts.fill(1, 0, joints.at(-KEPT_OF_PATH).index);
}

// The class or module next to the function stays.
function cutOuterNamespaces({text, cuts}) {
  if (cuts.filter((isCut) => !isCut).length <= MOST_WITH_NAMESPACES) return;
  for (const {0: outer, index} of text.matchAll(/(?<![\w:])(?:\w+::)+(?=\w+(?:<|::))/g)) {
    cuts.fill(1, index, index + outer.length);
  }
}

function cutMiddle({cuts}, most) {
  const kept = [...cuts.keys()].filter((at) => !cuts[at]);
  if (kept.length > most) cuts.fill(1, kept[most / 3], kept.at(-most / 2));
}

function cutName(text, most) {
  const name = {text, cuts: new Uint8Array(text.length)};
  const isProse = STARTS_AS_PROSE.test(text);
  if (text.length > SHORT_NAME && !isProse) {
    cutBrackets(name);
    cutOuterCallers(name);
    cutOuterNamespaces(name);
  }
  cutMiddle(name, isProse ? MOST_OF_PROSE : most);
  return name;
}

// Runs of letters that are kept or cut, as {text, isCut}. No run ends inside a surrogate pair.
function runsOf({text, cuts}) {
  const runs = [];
  for (let start = 0, end = 1; start < text.length; end++) {
    if (end < text.length && (cuts[end] === cuts[start] || text.codePointAt(end - 1) > 0xffff)) {
      continue;
    }
    runs.push({text: text.slice(start, end), isCut: cuts[start] && end - start > 2});
    start = end;
  }
  return runs;
}

function restoreWordAt({text, cuts}, at) {
  const [before] = text.slice(0, at).match(/[\w~]{0,16}$/);
  const [after] = text.slice(at).match(/^\W{0,2}[\w~]{0,20}/);
  cuts.fill(0, at - before.length, at + after.length);
}

function tellApart(names, wordsLeft) {
  const lookOf = (name) => runsOf(name).map(({text, isCut}) => (isCut ? "…" : text)).join("");
  for (const alike of groupBy(names, lookOf).values()) {
    if (alike.length === 1 || wordsLeft === 0) continue;
    let at = 0;
    while (alike.every(({text}) => text[at] === alike[0].text[at])) at++;
    alike.forEach((name) => restoreWordAt(name, at));
    tellApart(alike, wordsLeft - 1);
  }
}

function runView({text, isCut}) {
  return isCut ? html("span", {class: "cut"}, html("span", {hidden: ""}, text))
    : text.split(END_OF_WORD).map((word, i) => [i > 0 && html("wbr"), unbroken(word)]);
}

// Gives a function that draws any one of the texts, so that it differs from the others.
export function shortenerOf(texts, most = MOST_OF_NAME) {
  const long = [...new Set(texts)].filter((text) => text && text.length > SHORT_NAME);
  const names = new Map(long.map((text) => [text, cutName(text, most)]));
  tellApart([...names.values()], MOST_TELLING_WORDS);
  return (text) => (names.has(text) ? runsOf(names.get(text)).map(runView) : text);
}

export function shortened(text) {
  return shortenerOf([text])(text);
}

// The same for the labels of a picture's bars. A prefix plays no part in telling them apart.
export function barLabelsOf(texts) {
  const shorten = shortenerOf(texts);
  return (text, prefix) =>
    html("span", {class: `label ${text && text.length > SHORT_NAME ? "long" : ""}`},
      prefix, shorten(text));
}
