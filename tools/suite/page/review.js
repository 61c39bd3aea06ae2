// Choosing, filtering and marking images, and the headings that follow from that.
import { readAddress, updateAddress } from "./address.js";
import { $, all, around, clamp, element, field, fitName } from "./dom.js";
import { numeral, plural, setPressed } from "./dom.js";
import { drawList, imageClicked, revealRow } from "./list.js";
import { canMark, marked, setMarks } from "./marks.js";
import { images, results, shown, STATUSES } from "./results.js";
import { preload, showImage } from "./stage.js";

/** @typedef {import("./results.js").Case} Case */

/** The one status that is listed; or empty, for all. */
let onlyStatus = "";

/**
 * Where a range of marks starts.
 * @type {Case | undefined}
 */
let lastToggled;

function drawMarks() {
  const { image } = shown;
  const markable = shown.listed.filter(canMark);
  const count = markable.filter((one) => marked.has(one)).length;
  Object.assign(field("mark-all"), {
    checked: count > 0 && count === markable.length,
    indeterminate: count > 0 && count < markable.length,
    disabled: markable.length === 0,
  });
  $("mark-all-label").textContent = `Mark ${numeral(markable.length)} listed`;
  $("accept-marked").textContent = `Accept ${marked.size ? numeral(marked.size) : ""} marked…`;
  field("accept-marked").disabled = $("unmark").hidden = marked.size === 0;
  $("mark").hidden = !image || !canMark(image);
  setPressed($("mark"), Boolean(image && marked.has(image)));
  drawList();
}

export function fitHeading() {
  fitName($("path"), shown.image?.path ?? "");
}

/**
 * @param {Case | undefined} image
 * @param {string} [absence] What to say if there is no image.
 */
function choose(image, absence = "No image matches.") {
  shown.image = image;
  $("heading").hidden = $("facts").hidden = !image;
  $("status").textContent = $("status").dataset.status = image?.status ?? "";
  $("path").title = image?.path ?? "";
  $("facts").textContent = image?.summary ?? "";
  const place = image ? numeral(shown.listed.indexOf(image) + 1) : "–";
  $("place").textContent = `${place} of ${numeral(shown.listed.length)}`;
  drawMarks();
  fitHeading();
  revealRow();
  const passed = "This image passed. The report holds pictures of failures only.";
  showImage(!image ? absence : image.status === "same" ? passed : image.summary);
  updateAddress();
  if (image) preload(shown.listed[shown.listed.indexOf(image) + 1]);
}

/** @param {number} by */
export function step(by) {
  const { listed, image } = shown;
  const next = listed[clamp((image ? listed.indexOf(image) : -1) + by, 0, listed.length - 1)];
  if (next !== image) choose(next);
}

function applyFilters() {
  const words = field("search").value.toLowerCase().split(/\s+/);
  shown.listed = images.filter(
    ({ status, path }) =>
      (!onlyStatus || status === onlyStatus) &&
      words.every((word) => path.toLowerCase().includes(word)),
  );
  for (const button of all($("filters"), "button"))
    setPressed(button, button.dataset.status === onlyStatus);
  $("filters").classList.toggle("narrowed", Boolean(onlyStatus));
}

export function filterList() {
  applyFilters();
  choose(shown.image && shown.listed.includes(shown.image) ? shown.image : shown.listed[0]);
}

export function clearSearch() {
  $("search").blur();
  if (!field("search").value) return toggleList(false);
  field("search").value = "";
  filterList();
}

/** @param {string} address */
export function followAddress(address) {
  const { name, image } = readAddress(address);
  if (image && !shown.listed.includes(image)) field("search").value = onlyStatus = "";
  applyFilters();
  if (name) choose(image, `This report has no image named ${name}`);
  else choose(shown.listed[0]);
}

/**
 * Marks them all, unless all are marked.
 * @param {(Case | undefined)[]} some
 */
export function toggleMarks(some) {
  const markable = some.flatMap((image) => (image && canMark(image) ? [image] : []));
  setMarks(markable, !markable.every((image) => marked.has(image)));
  drawMarks();
}

/**
 * On a narrow screen the list takes the picture's place.
 * @param {boolean} [open]
 */
export function toggleList(open) {
  $("browse").setAttribute("aria-expanded", String($("app").classList.toggle("browsing", open)));
}

/** @param {MouseEvent} event */
export function onListClick(event) {
  const image = imageClicked(event);
  if (!image) return;
  if (!around(event, ".check") || !canMark(image)) {
    toggleList(false);
    return choose(image);
  }
  const to = shown.listed.indexOf(image);
  const start = event.shiftKey && lastToggled ? shown.listed.indexOf(lastToggled) : -1;
  const from = start < 0 ? to : start;
  setMarks(shown.listed.slice(Math.min(from, to), Math.max(from, to) + 1), !marked.has(image));
  lastToggled = image;
  drawMarks();
}

/**
 * @param {string} status
 * @param {number} count
 */
function makeFilter(status, count) {
  const button = element("button", "", `${numeral(count)} ${status}`);
  button.dataset.status = status;
  button.title = "List only these, or all again";
  button.onclick = () => {
    onlyStatus = onlyStatus === status ? "" : status;
    filterList();
  };
  return button;
}

export function drawHeader() {
  const judged = images.filter((image) => !image.skipped);
  const failures = judged.filter((image) => image.status !== "same").length;
  const total = plural(judged.length, "image");
  const outcome = results.updated ? "accepted" : "failed";
  const verdict = failures ? `${numeral(failures)} of ${total} ${outcome}` : `${total} passed`;
  $("verdict").textContent = verdict;
  $("header").dataset.status = failures && !results.updated ? "changed" : "same";
  $("trees").textContent = $("trees").title = `${results.baseline} → ${results.actual}`;
  $("marking").hidden = $("accept-marked").hidden = !images.some(canMark);
  document.title = `${verdict} · gpufilter regress`;
  for (const status of STATUSES) {
    const count = images.filter((image) => image.status === status).length;
    if (count) $("filters").append(makeFilter(status, count));
  }
}
