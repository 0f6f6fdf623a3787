// The whole graph in small, with a frame around what is in view.

import { around, find, findAll } from "./dom.js";
import { cornerOf, graph } from "./viewport.js";

const MAP_WIDTH = 168;
const MAP_HEIGHT = 112;

/** A very long or very tall graph is stretched to this, so that it can still be seen and hit. */
const MAP_LEAST = 20;

let drawingDue = false;

export function drawMinimap() {
  if (drawingDue) return;
  drawingDue = true;
  requestAnimationFrame(() => {
    drawingDue = false;
    const map = find(".minimap");
    const shown = graph();
    if (shown && map instanceof HTMLCanvasElement) paint(map, shown);
  });
}

/**
 * @param {HTMLCanvasElement} map
 * @param {import("./viewport.js").Graph} shown
 */
function paint(map, { viewport, canvas, width, height, zoom, fitting }) {
  const needed = zoom > fitting * 1.02;
  map.toggleAttribute("data-ui-needed", needed);
  const pen = map.getContext("2d");
  if (!pen || !needed) return;

  const shrink = Math.min(MAP_WIDTH / width, MAP_HEIGHT / height);
  const [wide, tall] = [Math.max(MAP_LEAST, width * shrink), Math.max(MAP_LEAST, height * shrink)];
  Object.assign(map.style, { width: `${wide}px`, height: `${tall}px` });
  Object.assign(map, { width: wide * devicePixelRatio, height: tall * devicePixelRatio });
  const [xScale, yScale] = [map.width / width, map.height / height];

  const box = find(".node .box");
  const nodeWidth = Math.max(1, Number(box?.getAttribute("width")) * xScale);
  const nodeHeight = Math.max(1, Number(box?.getAttribute("height")) * yScale);
  for (const tone of ["idle", "good", "ready", "busy", "warn", "bad"]) {
    const nodes = findAll(`.node.${tone}`, canvas);
    if (nodes[0]) pen.fillStyle = getComputedStyle(nodes[0]).color;
    pen.globalAlpha = tone === "idle" || tone === "good" ? 0.4 : 1;
    for (const node of nodes) {
      const [x = 0, y = 0] = cornerOf(node);
      pen.fillRect(x * xScale, y * yScale, nodeWidth, nodeHeight);
    }
  }

  const [whole, seen] = [canvas.getBoundingClientRect(), viewport.getBoundingClientRect()];
  const across = (/** @type {number} */ x) =>
    Math.min(map.width - 1, Math.max(1, ((x - whole.left) / zoom) * xScale));
  const down = (/** @type {number} */ y) =>
    Math.min(map.height - 1, Math.max(1, ((y - whole.top) / zoom) * yScale));
  const [left, top] = [across(seen.left), down(seen.top)];
  pen.strokeStyle = getComputedStyle(map).color;
  pen.lineWidth = devicePixelRatio;
  pen.strokeRect(left, top, across(seen.right) - left, down(seen.bottom) - top);
}

/** @param {PointerEvent} event */
function steer(event) {
  const map = around(event, ".minimap");
  const viewport = map && find(".viewport");
  if (!map || !viewport) return;
  if (event.type === "pointerdown") map.setPointerCapture(event.pointerId);
  if (!map.hasPointerCapture(event.pointerId)) return;
  viewport.scrollTo(
    (event.offsetX / map.clientWidth) * viewport.scrollWidth - viewport.clientWidth / 2,
    (event.offsetY / map.clientHeight) * viewport.scrollHeight - viewport.clientHeight / 2,
  );
}

export function handleMinimap() {
  document.addEventListener("pointerdown", steer);
  document.addEventListener("pointermove", steer);
  document.addEventListener("scroll", (event) => around(event, ".viewport") && drawMinimap(), true);
  addEventListener("resize", drawMinimap);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawMinimap);
}
