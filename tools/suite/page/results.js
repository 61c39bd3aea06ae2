// The results, as page.c writes them, and which of them are in view.
import { $ } from "./dom.js";

/**
 * @typedef {{x: number, y: number}} Point
 * @typedef {{width: number, height: number}} Size
 * @typedef {Point & Size} Area
 * @typedef {Size & {src: string}} Picture A thumbnail has only its `src`.
 * @typedef {"baseline" | "actual" | "diff" | "thumbnail"} Role
 */

/**
 * @typedef {object} Case
 * @property {string} path For showing: control characters and broken UTF-8 are written as \xNN.
 * @property {string} status
 * @property {string} summary
 * @property {Partial<Record<Role, Picture>>} pictures
 * @property {string} [line] Its line in a list for --accept, if it can be accepted.
 * @property {boolean} [skipped]
 * @property {number} [diff_pixels]
 * @property {Area[]} [regions]
 */

/**
 * @typedef {object} Results
 * @property {boolean} updated
 * @property {string} baseline
 * @property {string} actual
 * @property {string} command It reads a list for --accept from standard input.
 * @property {string} pruning_command The same, for a list with missing images.
 * @property {Case[]} images
 */

export const STATUSES = ["error", "changed", "missing", "added", "same"];

/** @type {Results} */
export const results = JSON.parse($("results").textContent ?? "");

const rank = (/** @type {Case} */ image) =>
  image.skipped ? STATUSES.length : STATUSES.indexOf(image.status);

/** Failures come first. */
export const images = [...results.images].sort((a, b) => rank(a) - rank(b));

export const shown = {
  /** Those that the filters let through. */
  listed: images,
  /** @type {Case | undefined} */
  image: undefined,
};
