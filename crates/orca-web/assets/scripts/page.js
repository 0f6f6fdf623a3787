// What is on the page, and putting back what the script adds to it after each change.

import { markBell, setTitle } from "./alerts.js";
import { dockSubject, holdDock, revealTurn } from "./dock.js";
import { find, findAll, parameter, root } from "./dom.js";
import { drawMinimap } from "./minimap.js";
import { embed, patch } from "./patch.js";
import { hideDismissed } from "./preferences.js";
import { markSelection, revealSelection } from "./selection.js";
import { judgeFrom } from "./times.js";
import { frameGraph } from "./viewport.js";

/**
 * @typedef {import("./patch.js").Fragments} Fragments
 * @typedef {{ title: string, version: string, run: string | null, as_of: string | null }} State
 * @typedef {object} Start
 * @property {"live" | "replay" | "file"} medium
 * @property {string} build
 * @property {State} state
 * @property {{ variants: Record<string, string>, fragments: Fragments } | null} embedded
 */

/** @type {Start} */
export let page;

/** Takes over the document as the server sent it. */
export function adoptPage() {
  page = JSON.parse(find("#start")?.textContent ?? "");
  judgeFrom(page.state.as_of);
  // A saved file is the same whatever its URL selects.
  if (page.medium === "file") showEmbedded();
  settle(holdPlace(false));
  arrive();
}

/**
 * @param {{ state: State, fragments: Fragments }} update
 * @param {boolean} navigated Whether the reader asked for it.
 */
export function applyUpdate({ state, fragments }, navigated) {
  const restore = holdPlace(state.run === page.state.run);
  judgeFrom(state.as_of);
  // If patching fails half-way, the page has no known version and is sent everything next time.
  page.state.version = "";
  patch(fragments);
  page.state = state;
  settle(restore);
  if (navigated) arrive();
}

/** Shows what the URL asks for out of what an archived run's page holds. */
export function showEmbedded() {
  if (!page.embedded) return;
  const { variants, fragments } = page.embedded;
  const view = `stage?view=${parameter("view") ?? "graph"}`;
  const subject = dockSubject();
  const from = `${subject}${subject.endsWith("?") ? "" : "&"}from=${parameter("from")}`;
  const wanted = {
    "#stage": [`${view}&fold=${parameter("fold")}`, view],
    "#dock": [from, subject, "dock?"],
  };
  const restore = holdPlace(true);
  for (const [selector, names] of Object.entries(wanted)) {
    const key = names.map((name) => variants[name]).find(Boolean);
    const holder = find(selector);
    if (holder && key) embed(holder, key, fragments);
  }
  settle(restore);
  arrive();
}

/**
 * Notes where the reader is, and returns what puts them back there after a change.
 * @param {boolean} sameRun
 */
function holdPlace(sameRun) {
  const restoreDock = holdDock(sameRun);
  const focused = document.activeElement;
  const successor = focused?.closest("#dock") ? ".scroller" : ".tabs [aria-current]";
  return () => {
    restoreDock();
    // Without this, the keyboard would start again from the top of the page.
    if (!focused?.isConnected) (find(successor) ?? find("#main"))?.focus({ preventScroll: true });
  };
}

/** @param {() => void} restore */
function settle(restore) {
  setTitle(page.state.title);
  hideDismissed();
  markBell();
  markSelection();
  if (root.dataset.pane === "dock" && !find("#dock")) showPane("main");
  frameGraph();
  drawMinimap();
  restore();
}

function arrive() {
  for (const form of document.forms) if (!form.contains(document.activeElement)) form.reset();
  showPane(root.dataset.pane ?? (parameter("task") || parameter("turn") ? "dock" : "main"));
  find("#main > .sheet")?.scrollTo(0, 0);
  revealSelection();
  revealTurn();
  find(".rail .open > a")?.scrollIntoView({ block: "nearest" });
}

/**
 * Chooses the pane that a narrow screen shows.
 * @param {string} name
 */
export function showPane(name) {
  root.dataset.pane = name;
  for (const button of findAll(".panes button")) {
    button.setAttribute("aria-pressed", String(button.getAttribute("value") === name));
  }
}
