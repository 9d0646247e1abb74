// The address holds what each section shows, so reloading, Back and bookmarks work. In
// #loops?function=solve&ranks.sort=-useful_s the page stands at `loops`, which is narrowed to one
// function, and `ranks` is sorted. A section's part of that is its place: an object of strings.

const placeViews = new WeakMap();
const shownPlaces = new Map();

// What a link sets, and the next link clears.
const LINKED_PARTS = ["function", "id", "module", "benchmark", "file", "line", "finding"];

function partsOf(place) {
  return Object.entries(place).filter(([, value]) => value != null && value !== "");
}

// `places` is a Map from keys of sections.
export function addressOf(key, places) {
  const parts = [...places].flatMap(([own, place]) =>
    partsOf(place).map(([name, value]) => [own === key ? name : `${own}.${name}`, value]));
  return parts.length > 0 ? `#${key}?${new URLSearchParams(parts)}` : `#${key}`;
}

function readAddress(address) {
  const [key, query] = address.slice(1).split("?");
  const places = new Map();
  for (const [part, value] of new URLSearchParams(query)) {
    const [own, name] = part.includes(".") ? part.split(".") : [key, part];
    places.set(own, {...places.get(own), [name]: value});
  }
  return {key, places};
}

// `show` is called with the place of the section that holds the element, whenever that changes.
export function withPlace(element, show) {
  element.dataset.placed = "";
  placeViews.set(element, show);
  return element;
}

function showPlace(panel, place) {
  if (JSON.stringify(place) === JSON.stringify(shownPlaces.get(panel.id) || {})) return;
  shownPlaces.set(panel.id, place);
  panel.querySelectorAll("[data-placed]").forEach((element) => placeViews.get(element)(place));
}

// For a control in a section. Nothing scrolls, and the focus stays.
export function changePlace(control, changes, isNewStep = false) {
  const panel = control.closest(".panel");
  showPlace(panel, Object.fromEntries(partsOf({...shownPlaces.get(panel.id), ...changes})));
  const address = addressOf(panel.id, shownPlaces);
  if (address === window.location.hash) return;
  window.history[isNewStep ? "pushState" : "replaceState"](null, "", address);
}

export function isLinkedTo(place) {
  return LINKED_PARTS.some((name) => name in place);
}

function linksAround(id) {
  return [...(document.getElementById(id) || document).querySelectorAll("a")];
}

function followAddress() {
  const {key, places} = readAddress(window.location.hash);
  document.querySelectorAll(".panel").forEach((panel) =>
    showPlace(panel, places.get(panel.id) || {}));
  const left = window.history.state;
  const linkTaken = left && linksAround(left.id)[left.position];
  const target = document.getElementById(key);
  if (linkTaken) {
    linkTaken.focus();
  } else if (target) {
    (target.querySelector(".quotation:not(:empty)") || target).scrollIntoView();
    target.querySelector(".marked, .cited")?.scrollIntoView({block: "nearest"});
    target.focus({preventScroll: true});
  }
}

// Other sections keep their state, and the target its order and columns. The step that is left
// remembers the link, so that Back returns the focus to it.
function followLink(event) {
  const link = event.target.closest("a[href^='#']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const {id} = link.closest("[id]:not(a)") || {};
  window.history.replaceState({id, position: linksAround(id).indexOf(link)}, "");
  const {key, places: linked} = readAddress(link.hash);
  const places = new Map([...shownPlaces].map(([own, place]) => [own,
    Object.fromEntries(partsOf(place).filter(([name]) => !LINKED_PARTS.includes(name)))]));
  const {sort, columns} = places.get(key) || {};
  const address = addressOf(key, places.set(key, {...linked.get(key), sort, columns}));
  const isNewStep = address !== window.location.hash;
  window.history[isNewStep ? "pushState" : "replaceState"](null, "", address);
  followAddress();
}

export function startAddress() {
  followAddress();
  window.addEventListener("hashchange", followAddress);
  document.addEventListener("click", followLink);
}
