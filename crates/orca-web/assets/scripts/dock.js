// The dock: where it is scrolled to, and how wide it is.

import { around, find } from "./dom.js";
import { applyPreferences, remember } from "./preferences.js";
import { linkFor, parameter } from "./url.js";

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

/** Whether the dock has a conversation that is following its newest turn. */
export function isAtBottom() {
  const scroller = find(".scroller.follows");
  return scroller !== null && distanceToBottom(scroller) <= NEAR_BOTTOM;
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
