// The dock: where it is scrolled to, and how wide it is.

import { around, find, linkFor, markOnly, parameter } from "./dom.js";
import { applyPreferences, remember } from "./preferences.js";

/** Within this many pixels of the end, the conversation counts as being at the bottom. */
const NEAR_BOTTOM = 40;

const MIN_DOCK = 300;
const DOCK_STEP = 24;

/** @param {HTMLElement} scroller */
function distanceToBottom(scroller) {
  return scroller.scrollHeight - scroller.clientHeight - scroller.scrollTop;
}

/** Names what the URL asks the dock to show, as the server names it. */
export function dockSubject() {
  const [task, agent] = [parameter("task"), parameter("agent")];
  if (task) return `dock${linkFor("task", task)}`;
  return agent ? `dock${linkFor("agent", agent)}` : "dock?";
}

/** The first thread on show, if the reader is somewhere that moving on from it would disturb. */
export function threadInUse() {
  const scroller = find(".scroller");
  const reading =
    scroller?.dataset.subject === dockSubject() && distanceToBottom(scroller) > NEAR_BOTTOM;
  return reading ? scroller.dataset.from : undefined;
}

export function goToNewest() {
  const scroller = find(".scroller.follows");
  scroller?.scrollTo(0, scroller.scrollHeight);
}

/**
 * Notes where the dock is scrolled to, and returns what puts it right after a change.
 * @param {boolean} sameRun
 */
export function holdDock(sameRun) {
  const before = sameRun ? find(".scroller") : null;
  const distance = before ? distanceToBottom(before) : 0;

  return () => {
    const after = find(".scroller");
    if (!after) return;
    const sameSubject = after.dataset.subject === before?.dataset.subject;
    if (after !== before && sameSubject) {
      // Earlier turns were put above those being read.
      after.scrollTo(0, after.scrollHeight - after.clientHeight - distance);
    } else if (!sameSubject || distance <= NEAR_BOTTOM) {
      goToNewest();
    }

    markPosition();
  };
}

/** Scrolls to the turn that the URL names, as a search result's does. */
export function revealTurn() {
  const id = parameter("turn");
  const turn = id ? find(`[data-turn="${linkFor("turn", id)}"]`) : null;
  const scroller = find(".scroller");
  markOnly("data-ui-found", turn ? [turn] : []);
  if (!turn || !scroller) return;
  find(".unfold", turn)?.toggleAttribute("data-ui-open", true);
  scroller.scrollBy(
    0,
    turn.getBoundingClientRect().top - scroller.getBoundingClientRect().top - NEAR_BOTTOM,
  );
}

function markPosition() {
  const scroller = find(".scroller");
  scroller?.toggleAttribute("data-ui-away", distanceToBottom(scroller) > NEAR_BOTTOM);
}

/** @param {number} wanted */
function resizeDock(wanted) {
  const width = Math.round(Math.max(MIN_DOCK, Math.min(innerWidth * 0.6, wanted)));
  remember("dock", String(width));
  applyPreferences();
  find("#grip")?.setAttribute("aria-valuenow", String(Math.round((100 * width) / innerWidth)));
}

export function handleDock() {
  document.addEventListener(
    "scroll",
    (event) => around(event, ".scroller") && markPosition(),
    true,
  );
  document.addEventListener("pointerdown", (event) => {
    around(event, "#grip")?.setPointerCapture(event.pointerId);
  });
  document.addEventListener("pointermove", (event) => {
    if (around(event, "#grip")?.hasPointerCapture(event.pointerId))
      resizeDock(innerWidth - event.clientX);
  });
  document.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: DOCK_STEP, ArrowRight: -DOCK_STEP }[event.key];
    if (step && around(event, "#grip")) resizeDock((find("#dock")?.offsetWidth ?? 0) + step);
  });
}
