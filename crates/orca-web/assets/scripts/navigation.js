// Following links without loading the page again. The URL is the only record of what is selected.

import { around, root } from "./dom.js";
import { connect } from "./feed.js";
import { page, showEmbedded, showPane } from "./page.js";
import { markSelection, revealSelection } from "./selection.js";

/**
 * Where a link leads. One that starts with `?` changes only the parameters that it names.
 * @param {string} link
 */
function destination(link) {
  if (!link.startsWith("?")) return new URL(link, location.href);
  const url = new URL(location.href);
  const parameters = url.searchParams;
  parameters.delete("turn");
  for (const [name, value] of new URLSearchParams(link)) {
    if (name === "agent" || name === "task") parameters.delete("from");
    // A second click on an agent shows them all again.
    const undoes = name === "agent" && parameters.get(name) === value && !parameters.has("task");
    if (name === "agent") parameters.delete("task");
    if (value && !undoes) parameters.set(name, value);
    else parameters.delete(name);
  }
  return url;
}

/** @param {string} link */
export function go(link) {
  const url = destination(link);
  if (page.medium !== "live" && !(page.embedded && url.pathname === location.pathname)) {
    location.assign(url);
    return;
  }
  if (/[?&](task|agent)=[^&]/.test(link)) showPane("dock");
  else if (!link.startsWith("?")) showPane("main");
  if (url.href === location.href) return;
  history.pushState(null, "", url);
  show();
}

function show() {
  if (page.medium !== "live") {
    showEmbedded();
    return;
  }
  root.toggleAttribute("data-loading", true);
  connect(true);
  markSelection();
  revealSelection();
}

/** @param {MouseEvent} event */
function followLink(event) {
  const element = around(event, "a[href]:not([download], [target])");
  const link = element?.getAttribute("href");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  if (link.startsWith("#")) document.getElementById(link.slice(1))?.focus();
  else go(link);
}

/** @param {HTMLFormElement} form */
function applyFilters(form) {
  const filled = [...new FormData(form)].filter(([, value]) => value);
  go(
    `${form.getAttribute("action")}?${new URLSearchParams(filled.map(([name, value]) => [name, String(value)]))}`,
  );
}

export function handleNavigation() {
  document.addEventListener("click", followLink);
  addEventListener("popstate", show);
  for (const type of ["submit", "change"]) {
    document.addEventListener(type, (event) => {
      const form = around(event, "form.filters");
      if (!(form instanceof HTMLFormElement)) return;
      event.preventDefault();
      applyFilters(form);
    });
  }
}
