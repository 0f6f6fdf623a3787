// What the reader chose, remembered by this browser.

import { find, findAll, markOnly, root } from "./dom.js";

const MAX_DISMISSED = 50;

/** The choices of this visit, which also serve where the browser refuses storage. */
const choices = new Map();

/**
 * @param {string} name
 * @returns {string | null}
 */
export function recall(name) {
  try {
    return localStorage.getItem(`orca-viz.${name}`) ?? choices.get(name) ?? null;
  } catch {
    return choices.get(name) ?? null;
  }
}

/**
 * @param {string} name
 * @param {string} value
 */
export function remember(name, value) {
  choices.set(name, value);
  try {
    localStorage.setItem(`orca-viz.${name}`, value);
  } catch {
    // It then lasts as long as the page.
  }
}

export function applyPreferences() {
  root.dataset.theme = recall("theme") ?? "";
  const width = Number(recall("dock"));
  if (width) root.style.setProperty("--dock", `${width}px`);
  markSwitches();
}

export function markSwitches() {
  const on = root.toggleAttribute("data-sources", recall("sources") === "on");
  find('[data-action="sources"]')?.setAttribute("aria-pressed", String(on));
}

/** Shows or hides the captions that say where everything was read from. */
export function toggleSources() {
  remember("sources", recall("sources") === "on" ? "off" : "on");
  markSwitches();
}

/** Choosing the theme that the system has goes back to following the system. */
export function toggleTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (root.dataset.theme || system) === "dark" ? "light" : "dark";
  remember("theme", next === system ? "" : next);
  applyPreferences();
}

function dismissedNotices() {
  return recall("dismissed")?.split(" ") ?? [];
}

/**
 * A warning is dismissed only until it next appears.
 * @param {HTMLElement} notice
 */
export function dismiss(notice) {
  notice.toggleAttribute("data-ui-closed", true);
  if (notice.classList.contains("warn")) return;
  remember("dismissed", [...dismissedNotices(), notice.id].slice(-MAX_DISMISSED).join(" "));
}

export function hideDismissed() {
  const ids = dismissedNotices();
  const dismissed = findAll(".notice").filter((notice) => ids.includes(notice.id));
  markOnly("data-ui-dismissed", dismissed);
}
