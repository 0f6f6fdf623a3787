// The wall display, which nobody scrolls: its type shrinks to fit, and then it turns its own pages.

import { find, root } from "./dom.js";

/** The sizes of type that are tried, in hundredths of the screen's width. */
const FITTING_SIZES = [1.35, 1.2, 1.1, 1, 0.9, 0.8, 0.7, 0.6];

/** If it takes pages anyway, they may as well be easy to read. */
const PAGED_SIZE = 1.05;

const PAGE_MS = 10000;

/** Pages overlap by this share, which is more than the heading and a row that is cut in two. */
const PAGE_OVERLAP = 0.13;

/** The sizes that the type was last fitted to. */
let fittedTo = "";

/** Chooses the largest type that shows everything. */
export function fitWall() {
  const sheet = find(".wall .now");
  const sizes = () => [innerWidth, innerHeight, sheet?.querySelectorAll("*").length].join();
  if (sizes() === fittedTo) return;
  fittedTo = sizes();
  root.style.removeProperty("font-size");
  if (!sheet) return;
  const fits = (/** @type {number} */ size) => {
    root.style.fontSize = `${Math.max(16, (size * innerWidth) / 100)}px`;
    return sheet.scrollHeight <= sheet.clientHeight;
  };
  if (!FITTING_SIZES.some(fits)) fits(PAGED_SIZE);
  turnPage(0);
}

/** @param {number} step */
function turnPage(step) {
  const sheet = find(".wall .now");
  if (!sheet) return;
  const stride = sheet.clientHeight * (1 - PAGE_OVERLAP);
  const pages = 1 + Math.ceil((sheet.scrollHeight - sheet.clientHeight) / stride);
  const next = (Math.ceil((sheet.scrollTop - 1) / stride) + step) % pages;
  if (step) sheet.scrollTo(0, next * stride);
  find(".turning")?.setAttribute("data-ui-page", pages > 1 ? `Page ${next + 1} of ${pages}` : "");
}

export function handleWall() {
  addEventListener("resize", fitWall);
  // Someone who has opened a finding is reading it.
  setInterval(() => turnPage(find(".finding > [open]") ? 0 : 1), PAGE_MS);
}
