// The buttons that change the whole page. The browser remembers them from one visit to the next.

// A browser may refuse storage, as in a sandboxed frame. The choice then lasts for this visit.
function withStorage(use) {
  try {
    return use(window.localStorage);
  } catch {
    return null;
  }
}

// While the button is pressed, the root element has the class. It follows `usual`, a media query,
// until someone chooses otherwise.
function connectSwitch(id, className, usual) {
  const [control, key] = [document.getElementById(id), `headroom.${className}`];
  const set = (state) => {
    control.setAttribute("aria-pressed", state);
    document.documentElement.classList.toggle(className, state);
  };
  const restore = () => {
    const chosen = withStorage((storage) => storage.getItem(key));
    set(chosen ? chosen === "true" : usual.matches);
  };
  control.addEventListener("click", () => {
    const state = control.getAttribute("aria-pressed") !== "true";
    set(state);
    withStorage((storage) =>
      (state === usual.matches ? storage.removeItem(key) : storage.setItem(key, state)));
  });
  usual.addEventListener("change", restore);
  restore();
}

export function startSwitches() {
  connectSwitch("theme", "dark", window.matchMedia("(prefers-color-scheme: dark)"));
  connectSwitch("explain", "explain", window.matchMedia("not all"));
}
