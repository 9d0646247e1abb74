// What makes a page hard to read at its present width, as a list of sentences.
// eslint-disable-next-line no-unused-vars
function layoutFaults() {
  const faults = [];
  const shown = (selector, within = document) =>
    [...within.querySelectorAll(selector)].filter((element) => element.checkVisibility());
  const boxOf = (element) => element.getBoundingClientRect();
  const check = (isFault, what, element) => isFault && faults.push(
    `${element.closest("[id]")?.id}: ${what}: ${element.textContent.slice(0, 60)}`);

  const root = document.documentElement;
  check(root.scrollWidth > root.clientWidth, "the page scrolls sideways", root);
  for (const panel of shown(".panel")) {
    check(panel.scrollWidth > panel.clientWidth, "content leaves its panel", panel);
  }
  for (const bar of shown(".stack, .change")) check(boxOf(bar).width < 80, "a short bar", bar);

  for (const chart of shown(".chart")) {
    const scale = boxOf(chart).width / chart.viewBox.baseVal.width;
    const texts = shown("text", chart);
    check(texts.length === 0, "an empty chart", chart);
    for (const text of texts) {
      check(scale * parseFloat(getComputedStyle(text).fontSize) < 11, "small text", text);
    }
    const title = boxOf(chart.querySelector(":scope > text[transform]"));
    for (const tick of shown(":scope > text.end", chart)) {
      check(title.width > 0 && boxOf(tick).left < title.right, "a tick touches its title", tick);
    }
    const ticks = shown(":scope > text.middle", chart).slice(0, -2);
    ticks.slice(1).forEach((tick, i) =>
      check(boxOf(ticks[i]).right > boxOf(tick).left, "ticks overlap", tick));
  }

  for (const element of shown("main :is(.name, .name *, .label, .label *, .trail > *, code)")) {
    const isClipped = getComputedStyle(element).overflowX === "hidden" &&
      (element.scrollWidth > element.clientWidth + 1 ||
        element.scrollHeight > element.clientHeight + 1);
    check(isClipped, "text is clipped", element);
  }
  for (const cut of shown("td .cut")) {
    check(cut.closest(".name").tabIndex < 0, "cut text takes no focus", cut);
  }
  for (const list of shown("tbody, .stacks")) {
    const fullTexts = new Map();
    for (const name of shown(".name, .label", list)) {
      const look = `${name.closest("td")?.cellIndex} ${name.innerText}`;
      const other = fullTexts.get(look) ?? name.textContent;
      check(other !== name.textContent, "names look alike", name);
      check(boxOf(name).height > 140, "a name takes many lines", name);
      fullTexts.set(look, name.textContent);
    }
  }

  for (const heading of shown("h2.repeated")) {
    const first = heading.parentElement.querySelector("h3");
    check(first.textContent !== heading.textContent, "a chapter has no heading", heading);
  }
  for (const pill of shown(".trail > :not(a)")) check(true, "a pill is no link", pill);
  for (const link of document.querySelectorAll("a")) {
    check(!document.getElementById(link.hash.slice(1).split("?")[0]), "a dead link", link);
  }
  return faults;
}
