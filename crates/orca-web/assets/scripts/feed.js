// The stream of updates.
//
// A browser allows a site six connections. So only a visible tab has a stream for its page, and
// the hidden tabs share one that carries just the pulse.

import { takePulse } from "./alerts.js";
import { threadInUse } from "./dock.js";
import { root } from "./dom.js";
import { applyUpdate, page } from "./page.js";
import { setServerClock } from "./times.js";

const RETRY_MS = 1500;

/** The server writes every 10 seconds. After a laptop's sleep, silence is the only sign. */
const SILENCE_MS = 35000;

const otherTabs = new BroadcastChannel("orca-viz.pulse");

/** Ends what the tab is doing now: listening, or waiting to. */
let current = new AbortController();

/** @type {EventSource | undefined} The stream that holds the run open on the server. */
let stream;

/** Whether the reader has asked for a page that has not come yet. */
let awaited = false;

/**
 * Starts over with a stream for the current URL.
 * @param {boolean} navigated
 */
export function connect(navigated = false) {
  current.abort();
  current = new AbortController();
  awaited ||= navigated;
  const { signal } = current;
  if (!document.hidden) {
    listen(`/live?${new URLSearchParams({ at: wantedPage(), have: page.state.version })}`, signal);
  } else if (navigator.locks) {
    stream?.close();
    const lead = () => {
      listen("/live", signal);
      return new Promise((release) => signal.addEventListener("abort", release));
    };
    // The request is rejected if the tab is shown again before its turn comes.
    navigator.locks.request("orca-viz.pulse", { signal }, lead).catch(() => {});
  } else {
    listen("/live", signal);
  }
}

function wantedPage() {
  const url = new URL(location.href);
  const from = url.pathname === page.state.run ? threadInUse() : undefined;
  if (from && !url.searchParams.has("from")) url.searchParams.set("from", from);
  return url.pathname + url.search;
}

/**
 * @param {string} url
 * @param {AbortSignal} signal
 */
function listen(url, signal) {
  const previous = stream;
  const source = new EventSource(url);
  stream = source;
  let timer = setTimeout(lose, SILENCE_MS);
  signal.addEventListener("abort", () => {
    clearTimeout(timer);
    previous?.close();
  });

  function lose() {
    source.close();
    previous?.close();
    root.toggleAttribute("data-lost", true);
    clearTimeout(timer);
    timer = setTimeout(connect, RETRY_MS);
  }

  /**
   * @template T
   * @param {string} name
   * @param {(data: T) => void} handle
   */
  function on(name, handle) {
    const receive = (/** @type {MessageEvent} */ event) => {
      clearTimeout(timer);
      timer = setTimeout(lose, SILENCE_MS);
      handle(JSON.parse(event.data));
    };
    source.addEventListener(name, receive, { signal });
  }

  source.addEventListener("error", lose, { signal });
  on("alive", () => {});
  on("hello", (/** @type {{ build: string, clock: string }} */ hello) => {
    root.removeAttribute("data-lost");
    setServerClock(hello.clock);
    if (hello.build !== page.build) location.reload();
  });
  on("pulse", (/** @type {import("./alerts.js").Pulse} */ pulse) => {
    // Closed only now that the page has come, so that the server never lets go of what it read.
    previous?.close();
    takePulse(pulse, true);
    if (document.hidden) otherTabs.postMessage(pulse);
  });
  on("update", (/** @type {Parameters<typeof applyUpdate>[0]} */ update) => {
    const navigated = awaited;
    awaited = false;
    applyUpdate(update, navigated);
    root.removeAttribute("data-loading");
    if (stayOnRun()) connect();
  });
}

/** Puts the run's id in the URL in place of "the latest", which could become another run. */
export function stayOnRun() {
  const { run } = page.state;
  if (!run || page.medium === "file") return false;
  const [url, lasting] = [new URL(location.href), new URL(run, location.href)];
  url.pathname = lasting.pathname;
  for (const [name, value] of lasting.searchParams) url.searchParams.set(name, value);
  if (url.href === location.href) return false;
  history.replaceState(null, "", url);
  return true;
}

export function follow() {
  otherTabs.onmessage = (event) => document.hidden && takePulse(event.data, false);
  // A page that is left is also hidden, and must not connect again for that.
  let left = false;
  document.addEventListener("visibilitychange", () => left || connect());
  addEventListener("pagehide", () => {
    left = true;
    current.abort();
    stream?.close();
  });
  addEventListener("pageshow", (event) => {
    left = false;
    if (event.persisted) connect();
  });
  connect();
}
