// Builds elements. Strings always become text nodes, never markup.

// Control characters and changes of direction would hide or reorder a name.
const INVISIBLE = new RegExp("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]", "gu");

export function printable(text) {
  return String(text).replace(INVISIBLE, (character) => {
    const code = character.codePointAt(0).toString(16);
    if (character === "\n") return "\\n";
    return code.length <= 2 ? `\\x${code.padStart(2, "0")}` : `\\u${code.padStart(4, "0")}`;
  });
}

// Children may be nested in arrays. What is null, undefined or false is left out.
export function fill(element, ...children) {
  const nodes = document.createDocumentFragment();
  for (const child of children.flat(Infinity)) {
    if (child != null && child !== false) {
      nodes.append(child instanceof Node ? child : printable(child));
    }
  }
  element.replaceChildren(nodes);
  return element;
}

function dress(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value != null && value !== false) element.setAttribute(name, value);
  }
  return fill(element, children);
}

// An attribute whose value is a function listens for the event of that name.
export function html(tag, attributes = {}, ...children) {
  return dress(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes = {}, ...children) {
  return dress(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

// A flag, a date, or a number with its unit. A browser would break the line inside them.
const KEPT_WHOLE =
  /(?<![^\s(])--?[A-Za-z]\S*|\d{4}-\d\d-\d\d|(?<![\w.,])\d[\d.,]* (?:[mµn]?s|[KMGTP]iB|B)\b/;
// With its punctuation, which could else be left alone on a line.
const ONE_WORD = new RegExp(`(\\(?(?:${KEPT_WHOLE.source})[.,;:)]*)`);

export function unbroken(text) {
  return text.split(ONE_WORD).map((part, i) =>
    (i % 2 ? html("span", {class: "unbroken"}, part) : part));
}

// Sentences mark commands with backquotes.
export function prose(text) {
  return text && text.split(/`([^`]+)`/).map((part, i) =>
    (i % 2 ? html("code", {}, unbroken(part)) : unbroken(part)));
}

export function button(attributes, ...children) {
  return html("button", {type: "button", ...attributes}, children);
}

export function percent(share) {
  return `${(100 * Math.min(Math.max(share, 0), 1)).toFixed(2)}%`;
}
