// The address holds what each section shows, so reloading, Back and bookmarks work. In
// #loops?function=solve&ranks.sort=-useful_s the page stands at `loops`, which is narrowed to one
// function, and `ranks` is sorted. A section's part of that is its place: an object of strings.

// By the key of a section, what has a showPlace() that takes its place.
export const placeListeners = new Map();

const shownPlaces = new Map();

// What a link sets, and the next link clears.
const LINKED_PARTS = ["function", "id", "file", "line"];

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

// Puts into the address what a section shows already, so nothing scrolls and the focus stays.
export function recordPlace(key, place, isNewStep) {
  shownPlaces.set(key, Object.fromEntries(partsOf(place)));
  const address = addressOf(key, shownPlaces);
  if (address === window.location.hash) return;
  window.history[isNewStep ? "pushState" : "replaceState"](null, "", address);
}

function showPlaces(places) {
  for (const [key, listener] of placeListeners) {
    const place = places.get(key) || {};
    if (JSON.stringify(place) === JSON.stringify(shownPlaces.get(key) || {})) continue;
    shownPlaces.set(key, place);
    listener.showPlace(place);
    if (places.has(key)) {
      document.getElementById(key).querySelectorAll("details:not(.reasons)")
        .forEach((details) => (details.open = true));
    }
  }
}

function linksAround(id) {
  return [...(document.getElementById(id) || document).querySelectorAll("a")];
}

function followAddress() {
  const {key, places} = readAddress(window.location.hash);
  showPlaces(places);
  const left = window.history.state;
  const linkTaken = left && linksAround(left.id)[left.position];
  const target = document.getElementById(key);
  if (linkTaken) {
    linkTaken.focus();
  } else if (target) {
    target.scrollIntoView();
    const marked = target.querySelector(".marked");
    if (marked) marked.scrollIntoView({block: "nearest"});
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
