// Shows which task and agent the URL selects. This needs no server, so it is painted at once.

import { find, findAll, linkFor, markOnly, parameter, root } from "./dom.js";
import { cornerOf } from "./viewport.js";

/**
 * The links that select a task or an agent.
 * @param {string} name
 * @param {string | null} value
 */
function linksTo(name, value) {
  return value ? findAll(`a[href="${linkFor(name, value)}"]`) : [];
}

/**
 * What can be reached from a node along the edges, in one direction.
 * @param {string} start
 * @param {HTMLElement[]} edges
 * @param {"from" | "to"} near
 * @param {"from" | "to"} far
 */
function reach(start, edges, near, far) {
  const leaving = Map.groupBy(edges, (edge) => edge.dataset[near]);
  /** @type {Set<string | undefined>} */
  const numbers = new Set([start]);
  const crossed = [];
  for (const number of numbers) {
    for (const edge of leaving.get(number) ?? []) {
      crossed.push(edge);
      numbers.add(edge.dataset[far]);
    }
  }
  return crossed;
}

/**
 * A node, with everything that it waits on and everything that waits on it.
 * @param {HTMLElement} node
 */
function lineage(node) {
  const [nodes, edges] = [findAll(".node"), findAll(".edge")];
  const start = String(nodes.indexOf(node));
  const lit = [...reach(start, edges, "to", "from"), ...reach(start, edges, "from", "to")];
  const ends = lit.flatMap(({ dataset }) => [dataset.from, dataset.to]);
  return [node, ...lit, ...ends.flatMap((number) => nodes[Number(number)] ?? [])];
}

export function markSelection() {
  const agent = parameter("agent");
  const ofTask = linksTo("task", parameter("task"));
  markOnly("data-ui-selected", [...ofTask, ...linksTo("agent", agent)]);

  const node = ofTask.find((link) => link.matches(".node"));
  const ofAgent = agent ? findAll(`[data-agents~="${CSS.escape(agent)}"]`) : [];
  const lit = [...ofAgent, ...(node ? lineage(node) : [])];
  markOnly("data-ui-lit", lit);
  find(".stage")?.toggleAttribute("data-ui-dims", lit.length > 0);

  const critical = root.hasAttribute("data-critical");
  find('[data-action="critical"]')?.setAttribute("aria-pressed", String(critical));
  spotlight(critical && !lit.length ? findAll(".canvas .critical") : lit);
}

/**
 * Dims the graph under a veil that has a hole for each lit node, and draws the lit edges over that.
 * Changing the nodes themselves would have the browser paint every one of them again.
 * @param {HTMLElement[]} lit
 */
function spotlight(lit) {
  const holes = lit.flatMap((node) => {
    const [x = 0, y = 0] = cornerOf(node);
    return findAll(".box, .flag rect", node).map((shape) => {
      const [left = 0, top = 0, width = 0, height = 0] = ["x", "y", "width", "height"].map((name) =>
        Number(shape.getAttribute(name)),
      );
      // Holes must not overlap, so that of a flag stops where that of its node starts.
      const tall = top < 0 ? -top : height + 2;
      return `M${x + left - 1} ${y + top - 1}h${width + 2}v${tall}h${-width - 2}z`;
    });
  });
  const [, , width, height] = find(".canvas")?.getAttribute("viewBox")?.split(" ") ?? [];
  const veil = holes.length ? `M0 0H${width}V${height}H0z${holes.join("")}` : "";
  const trail = lit.map((edge) => edge.getAttribute("d")).join("");
  for (const [selector, outline] of Object.entries({ ".veil": veil, ".trail": trail })) {
    if (find(selector)?.getAttribute("d") !== outline) find(selector)?.setAttribute("d", outline);
  }
}

/** Brings the selected task, or one of the selected agent's, into view if none is. */
export function revealSelection() {
  const frame = find(".viewport, .timeline")?.getBoundingClientRect();
  const ofTask = findAll(":is(.node, .bar)[data-ui-selected]");
  const wanted = ofTask.length ? ofTask : findAll(":is(.node, .lane)[data-ui-lit]");
  const inView = (/** @type {Element} */ element) => {
    const { left, right, top, bottom } = element.getBoundingClientRect();
    const across = (left + right) / 2;
    return (
      frame &&
      across > frame.left &&
      across < frame.right &&
      top >= frame.top &&
      bottom <= frame.bottom
    );
  };
  const scroller = find(".viewport, .timeline");
  const box = wanted.at(-1)?.getBoundingClientRect();
  if (!scroller || !frame || !box || wanted.some(inView)) return;
  scroller.scrollBy(
    (box.left + box.right - frame.left - frame.right) / 2,
    (box.top + box.bottom - frame.top - frame.bottom) / 2,
  );
}
