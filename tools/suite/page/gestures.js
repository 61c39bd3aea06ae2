// Mouse, wheel and fingers on the stage.
import { camera, extent, paneSize, panBy, showRegion, zoomBy } from "./camera.js";
import { $, around, clamp } from "./dom.js";
import { setSplit } from "./stage.js";

/** @typedef {import("./results.js").Point} Point */

const CLICK_SLACK = 4; // a pointer that moves no further than this has clicked

/**
 * Those that are down. A pinch may span two panes, so all are measured from the first one's pane.
 * @type {Map<number, Point>}
 */
const pointers = new Map();
const gesture = { origin: { x: 0, y: 0 }, travel: 0, sliding: false };

/**
 * @param {MouseEvent} event
 * @param {Point | undefined} origin
 */
function pointInPane(event, origin = around(event, ".pane")?.getBoundingClientRect()) {
  return origin && { x: event.clientX - origin.x, y: event.clientY - origin.y };
}

/** The middle of the first two pointers, and how far apart they are. */
function grip() {
  const [a, b = a] = pointers.values();
  return { x: (a.x + b.x) / 2, y: (a.y + b.y) / 2, span: Math.hypot(a.x - b.x, a.y - b.y) };
}

/** @param {PointerEvent} event */
function onPointerDown(event) {
  const pane = around(event, ".pane");
  if (event.button !== 0 || !pane) return;
  if (event.isPrimary) {
    pointers.clear();
    Object.assign(gesture, { origin: pane.getBoundingClientRect(), travel: 0 });
  }
  gesture.sliding = event.isPrimary && Boolean(around(event, ".handle"));
  pointers.set(event.pointerId, pointInPane(event, gesture.origin) ?? gesture.origin);
  (around(event, ".box, .handle") ?? pane).setPointerCapture(event.pointerId);
}

/** @param {PointerEvent} event */
function onPointerMove(event) {
  const point = pointInPane(event, gesture.origin);
  if (!point || !pointers.has(event.pointerId)) return;
  const before = grip();
  pointers.set(event.pointerId, point);
  const after = grip();
  gesture.travel += Math.hypot(after.x - before.x, after.y - before.y);
  if (gesture.sliding) return setSplit(point.x / paneSize().width);
  if (before.span > 0 && after.span > 0) zoomBy(after.span / before.span, before);
  panBy(after.x - before.x, after.y - before.y);
}

/** @param {PointerEvent} event */
function onPointerUp(event) {
  const box = around(event, ".box");
  const alone = pointers.delete(event.pointerId) && pointers.size === 0;
  if (alone && box && gesture.travel <= CLICK_SLACK) showRegion(Number(box.dataset.index));
}

/** @param {WheelEvent} event */
function onWheel(event) {
  const point = pointInPane(event);
  if (!point) return;
  event.preventDefault();
  if (event.ctrlKey || event.metaKey) zoomBy(2 ** (-clamp(event.deltaY, -40, 40) / 80), point);
  else panBy(-event.deltaX, -event.deltaY);
}

/** @param {PointerEvent} event */
function showPosition(event) {
  const { x, y } = pointInPane(event) ?? { x: NaN, y: NaN };
  const column = Math.floor((x - camera.x) / camera.scale);
  const row = Math.floor((y - camera.y) / camera.scale);
  const inside = column >= 0 && row >= 0 && column < extent().width && row < extent().height;
  $("pointer").textContent = inside ? `${column}, ${row}` : "";
}

export function watchGestures() {
  const stage = $("stage");
  stage.addEventListener("pointerdown", onPointerDown);
  stage.addEventListener("pointermove", onPointerMove);
  stage.addEventListener("pointermove", showPosition);
  stage.addEventListener("pointerleave", showPosition);
  stage.addEventListener("dblclick", (event) => zoomBy(2, pointInPane(event)));
  stage.addEventListener("wheel", onWheel, { passive: false });
  // The pane may have been replaced since the pointer went down.
  addEventListener("pointerup", onPointerUp);
  addEventListener("pointercancel", (event) => pointers.delete(event.pointerId));
}
