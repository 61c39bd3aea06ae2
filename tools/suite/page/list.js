// The list of images. It holds only the rows that are in sight, so its length costs nothing.
import { $, all, around, clamp, element, fitName, numeral, setVariables } from "./dom.js";
import { canMark, marked } from "./marks.js";
import { shown } from "./results.js";

/** @typedef {import("./results.js").Case} Case */

const ROW_HEIGHT = 72;
const SPARE_ROWS = 3;

/** @type {Map<Case, HTMLElement>} */
const rows = new Map();

/** @param {Case} image */
function makeThumbnail(image) {
  const sign = (/** @type {string} */ text) => element("span", "thumbnail", text);
  if (!image.pictures.thumbnail)
    return sign(image.status === "same" ? "✓" : image.skipped ? "–" : "!");
  const picture = element("img", "thumbnail");
  picture.onerror = () => picture.replaceWith(element("span", "thumbnail lost", "?"));
  return Object.assign(picture, { src: image.pictures.thumbnail.src, alt: "", draggable: false });
}

/** @param {Case} image */
function makeCheckbox(image) {
  const box = Object.assign(element("input", ""), { type: "checkbox", tabIndex: -1 });
  box.setAttribute("aria-label", `Mark ${image.path}`);
  return element("span", "check", ...(canMark(image) ? [box] : []));
}

/** @param {Case} image */
function makeRow(image) {
  const amount = image.diff_pixels ? ` · ${numeral(image.diff_pixels)} px` : "";
  const facts = element("div", "amount", element("b", "", image.status), amount);
  const text = element("div", "text", element("div", "folder"), element("div", "name"), facts);
  const row = element("div", "row", makeCheckbox(image), makeThumbnail(image), text);
  row.setAttribute("role", "option");
  row.dataset.status = image.status;
  row.title = image.path;
  return row;
}

/** @param {HTMLElement} row */
function fitNames(row) {
  const slash = row.title.lastIndexOf("/") + 1;
  fitName(all(row, ".folder")[0], row.title.slice(0, slash));
  fitName(all(row, ".name")[0], row.title.slice(slash));
}

export function drawList() {
  setVariables($("rows"), { row: `${ROW_HEIGHT}px`, count: shown.listed.length });
  const { scrollTop, clientHeight } = $("list");
  const first = Math.max(Math.floor(scrollTop / ROW_HEIGHT) - SPARE_ROWS, 0);
  const end = Math.ceil((scrollTop + clientHeight) / ROW_HEIGHT) + SPARE_ROWS;
  const visible = shown.listed.slice(first, end);
  const fresh = visible.filter((image) => !rows.has(image));
  for (const image of rows.keys()) if (!visible.includes(image)) rows.delete(image);
  const placed = visible.map((image, i) => {
    const row = rows.get(image) ?? makeRow(image);
    rows.set(image, row);
    row.dataset.index = String(first + i);
    row.setAttribute("aria-selected", String(image === shown.image));
    for (const box of row.querySelectorAll("input")) box.checked = marked.has(image);
    return setVariables(row, { index: first + i });
  });
  // Rows that stay are left in place, or a finger that is scrolling would lose its row.
  for (const row of all($("rows"), ".row")) if (!placed.includes(row)) row.remove();
  placed.forEach((row, i) => {
    if (!row.isConnected) $("rows").insertBefore(row, $("rows").children[i] ?? null);
    if (fresh.includes(visible[i])) fitNames(row);
  });
}

export function revealRow() {
  const list = $("list");
  drawList();
  if (!shown.image) return;
  const top = shown.listed.indexOf(shown.image) * ROW_HEIGHT;
  list.scrollTop = clamp(list.scrollTop, top + ROW_HEIGHT - list.clientHeight, top);
  drawList();
}

export function refitList() {
  rows.forEach(fitNames);
  revealRow();
}

/**
 * @param {Event} event
 * @returns {Case | undefined}
 */
export function imageClicked(event) {
  return shown.listed[Number(around(event, ".row")?.dataset.index)];
}
