// The images that a reviewer has marked, and the command that accepts them.
import { $, dialog, field, plural } from "./dom.js";
import { images, results } from "./results.js";

/** @typedef {import("./results.js").Case} Case */

/** @type {Set<Case>} */
export const marked = new Set();

// Lines hold fingerprints, so a mark outlasts a rerun only if its image is still the same.
const MARKS_KEY = `gpufilter marks ${location.pathname}`;

/** @param {Case} image */
export function canMark(image) {
  return Boolean(image.line) && !results.updated;
}

export function restoreMarks() {
  try {
    const lines = new Set(sessionStorage.getItem(MARKS_KEY)?.split("\n"));
    for (const image of images.filter(canMark)) if (lines.has(image.line ?? "")) marked.add(image);
  } catch {
    // A sandboxed page has no storage.
  }
}

/**
 * @param {Case[]} some
 * @param {boolean} on
 */
export function setMarks(some, on) {
  for (const image of some.filter(canMark)) marked[on ? "add" : "delete"](image);
  try {
    sessionStorage.setItem(MARKS_KEY, [...marked].map((image) => image.line).join("\n"));
  } catch {
    // The marks then last until the page is left.
  }
}

/**
 * Shells have `echo` built in, so no limit on a program's arguments applies to the list.
 * @param {Case[]} some
 */
function acceptCommand(some) {
  const pruning = some.some((image) => image.status === "missing");
  const list = some.map((image) => image.line).join("\n");
  return `echo '${list}' | ${pruning ? results.pruning_command : results.command}`;
}

/**
 * Copies the command, and shows it.
 * @param {Case[]} some
 */
export function offerCommand(some) {
  if (some.length === 0) return;
  const removals = some.filter((image) => image.status === "missing").length;
  $("accept-title").textContent = `Accept ${plural(some.length, "image")}`;
  $("removals").textContent = removals ? `It removes ${plural(removals, "baseline")}.` : "";
  field("command").value = acceptCommand(some);
  dialog("accept").showModal();
  copyCommand();
}

// Plain HTTP has no navigator.clipboard.
export async function copyCommand() {
  const box = field("command");
  $("copied").textContent = "";
  box.focus();
  box.select();
  let copied = true;
  try {
    await navigator.clipboard.writeText(box.value);
  } catch {
    copied = document.execCommand("copy");
  }
  $("copied").textContent = copied ? "✓ Copied" : "Selected, for you to copy";
}
