// Which part of the picture the panes show. They all follow the stage's --x, --y and --scale.
import { $, all, clamp, plural, setVariables } from "./dom.js";
import { shown } from "./results.js";

/**
 * @typedef {import("./results.js").Area} Area
 * @typedef {import("./results.js").Point} Point
 * @typedef {import("./results.js").Size} Size
 */

const MAX_SCALE = 64;
const MARGIN = 16; // around a picture that is fitted
const REGION_MARGIN = 12; // in the picture's pixels

/** The picture's corner lies at `x`, `y` in a pane. Region -1 is the whole picture. */
export const camera = { x: 0, y: 0, scale: 1, region: -1, fitted: true };

export function regions() {
  return shown.image?.regions ?? [];
}

/** @returns {Area} */
export function extent() {
  const { baseline, actual } = shown.image?.pictures ?? {};
  const most = (/** @type {keyof Size} */ key) =>
    Math.max(baseline?.[key] ?? 1, actual?.[key] ?? 1);
  return { x: 0, y: 0, width: most("width"), height: most("height") };
}

/** @returns {Size} */
export function paneSize() {
  return ($("stage").firstElementChild ?? $("stage")).getBoundingClientRect();
}

/**
 * @param {Size} area
 * @param {Size} pane
 */
export function scaleToFit(area, pane) {
  const across = (pane.width - 2 * MARGIN) / area.width;
  return Math.max(Math.min(across, (pane.height - 2 * MARGIN) / area.height), 1e-4);
}

/**
 * Some of the picture always stays in sight.
 * @param {number} x
 * @param {number} y
 * @param {number} scale
 */
function moveCamera(x, y, scale) {
  const pane = paneSize();
  const { width, height } = extent();
  x = clamp(x, MARGIN - width * scale, pane.width - MARGIN);
  y = clamp(y, MARGIN - height * scale, pane.height - MARGIN);
  Object.assign(camera, { x, y, scale, fitted: false });
  const lengths = { x: `${Math.round(x)}px`, y: `${Math.round(y)}px`, scale: `${scale}px` };
  setVariables($("stage"), lengths).classList.toggle("enlarged", scale >= 2);
  $("zoom").textContent = `${Math.round(scale * 100)}%`;
}

/**
 * An enlargement is by a whole number, so that all pixels look alike.
 * @param {Area} area
 * @param {number} margin
 * @param {number} largest
 */
function centreOn({ x, y, width, height }, margin, largest) {
  const pane = paneSize();
  const room = { width: width + 2 * margin, height: height + 2 * margin };
  const fitting = Math.min(scaleToFit(room, pane), largest);
  const scale = fitting > 1 ? Math.floor(fitting) : fitting;
  const left = pane.width / 2 - (x + width / 2) * scale;
  moveCamera(left, pane.height / 2 - (y + height / 2) * scale, scale);
}

/**
 * @param {number} factor
 * @param {Point} [about] The point in a pane that stays where it is; by default its middle.
 */
export function zoomBy(factor, about) {
  const pane = paneSize();
  const { x, y } = about ?? { x: pane.width / 2, y: pane.height / 2 };
  const least = Math.min(scaleToFit(extent(), pane), 1) / 2;
  const scale = clamp(camera.scale * factor, least, MAX_SCALE);
  const growth = scale / camera.scale;
  moveCamera(x - (x - camera.x) * growth, y - (y - camera.y) * growth, scale);
}

/**
 * @param {number} right
 * @param {number} down
 */
export function panBy(right, down) {
  moveCamera(camera.x + right, camera.y + down, camera.scale);
}

export function markRegion() {
  const total = regions().length;
  $("region").textContent =
    camera.region < 0 ? plural(total, "region") : `Region ${camera.region + 1} of ${total}`;
  for (const box of all($("stage"), ".box"))
    box.classList.toggle("current", Number(box.dataset.index) === camera.region);
}

/** @param {number} index */
export function showRegion(index) {
  camera.region = index;
  markRegion();
  if (index < 0) centreOn(extent(), 0, 16);
  else centreOn(regions()[index], REGION_MARGIN, 8);
  camera.fitted = true;
}

/** @param {number} by */
export function stepRegion(by) {
  const stops = regions().length + 1;
  showRegion(((camera.region + 1 + by + stops) % stops) - 1);
}
