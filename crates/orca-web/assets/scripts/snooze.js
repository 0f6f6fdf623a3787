// Snoozing a finding. The page shows the result when its stream brings it.

import { toast } from "./dom.js";

/** @param {HTMLElement} button Its value is a number of seconds, `undo`, or nothing. */
export async function snooze(button) {
  const value = button.getAttribute("value");
  const undo = value === "undo";
  const id = button.closest("[data-finding]")?.getAttribute("data-finding");
  const answer = await fetch("/snooze", {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ id, undo, seconds: value && !undo ? Number(value) : null }),
    // Under the page's own policy, some browsers would hide which origin is asking.
    referrerPolicy: "same-origin",
  }).catch(() => null);
  if (!answer?.ok) {
    toast(`Nothing was changed: ${answer ? await answer.text() : "orca-viz does not answer"}`);
    return;
  }
  button.closest("details")?.removeAttribute("open");
  toast(undo ? "No longer snoozed" : "Snoozed. It comes back if it gets worse");
}
