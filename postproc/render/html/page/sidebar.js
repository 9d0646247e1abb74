// Marks the chapter that is being read in the side bar.

// A short chapter, or one near the end, cannot be scrolled over the line at which people read. So
// the one that a link led to counts for as long as it stays where the link put it.
function currentChapter(chapters) {
  const topOf = (element) => element.getBoundingClientRect().top;
  const readingLine = window.innerHeight / 3;
  const isAtEnd = window.scrollY + window.innerHeight >= document.documentElement.scrollHeight - 2;
  const focused = document.activeElement;
  const isInPlace = topOf(focused) > -2 && (isAtEnd || topOf(focused) < readingLine);
  return (isInPlace && focused.closest(".chapter")) ||
    chapters.findLast((chapter) => topOf(chapter) < readingLine) || chapters[0];
}

function markCurrentChapter() {
  const chapters = [...document.querySelectorAll(".chapter")];
  const nav = document.querySelector("nav");
  const link = nav.children[chapters.indexOf(currentChapter(chapters))];
  if (!link || link.getAttribute("aria-current") === "true") return;
  for (const other of nav.children) other.setAttribute("aria-current", other === link);
  // On a phone the links are one row, which scrolls.
  nav.scrollLeft = link.offsetLeft - (nav.clientWidth - link.offsetWidth) / 2;
}

export function startSidebar() {
  markCurrentChapter();
  window.addEventListener("scroll", markCurrentChapter, {passive: true});
  document.addEventListener("focusin", markCurrentChapter);
}
