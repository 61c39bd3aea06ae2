// The panes that show the chosen image: side by side, under a slider, blinking, or as a diff.
import { camera, extent, markRegion, paneSize, panBy } from "./camera.js";
import { regions, scaleToFit, showRegion } from "./camera.js";
import { $, all, clamp, element, setPressed, setVariables } from "./dom.js";
import { shown } from "./results.js";

/** @typedef {import("./results.js").Role} Role */

const BLINK_MS = 500;

/** @type {Role[]} */
const SIDES = ["baseline", "actual"];

const viewing = { view: "side", split: 0.5, blinker: 0, pane: { width: 0, height: 0 } };

function sides() {
  return SIDES.filter((role) => shown.image?.pictures[role]);
}

/**
 * Until its picture has loaded, a layer has no chequerboard, which would pass for transparency.
 * @param {Role} role
 */
function makeLayer(role) {
  const { src = "", width = 0, height = 0 } = shown.image?.pictures[role] ?? {};
  const picture = element("img", "");
  const label = element("span", "label", `${role} · ${width}×${height}`);
  const layer = element("div", "layer", setVariables(picture, { width, height }), label);
  picture.onload = () => picture.classList.add("loaded");
  picture.onerror = () => {
    const title = element("b", "", `The ${role} picture could not be loaded`);
    const advice = "Keep that folder beside this page, or reload if the suite has run again.";
    const notice = element("p", "", title, element("code", "", src), advice);
    picture.replaceWith(element("div", "lost", notice));
  };
  Object.assign(picture, { src, alt: role, draggable: false });
  return layer;
}

/** @param {Role[]} roles */
function makePane(roles) {
  const boxes = regions().map(({ x, y, width, height }, index) => {
    const box = setVariables(element("div", "box"), { left: x, top: y, width, height });
    box.dataset.index = String(index);
    return box;
  });
  return element("div", "pane", ...roles.map(makeLayer), ...boxes);
}

/** @param {string} view */
function makePanes(view) {
  if (view === "side") return sides().map((role) => makePane([role]));
  const pane = makePane(view === "diff" ? ["diff"] : SIDES);
  if (view === "slider") pane.append(element("div", "handle"));
  return [pane];
}

function stackingPays() {
  const { width, height } = $("stage").getBoundingClientRect();
  const beside = scaleToFit(extent(), { width: width / 2, height });
  return scaleToFit(extent(), { width, height: height / 2 }) > 1.15 * beside;
}

/** Follows a change in the panes' size. What was in their middle stays there. */
export function refitStage() {
  const before = viewing.pane;
  $("stage").classList.toggle("stacked", stackingPays());
  const after = (viewing.pane = paneSize());
  if (camera.fitted) showRegion(camera.region);
  else panBy((after.width - before.width) / 2, (after.height - before.height) / 2);
}

/** @param {string} [message] Takes the place of pictures where there are none. */
function drawStage(message = "") {
  const stage = $("stage");
  const comparable = Boolean(shown.image?.pictures.diff);
  const view = (stage.dataset.view = comparable ? viewing.view : "side");
  $("tools").hidden = sides().length === 0;
  $("views").hidden = !comparable;
  $("regions").hidden = regions().length === 0;
  $("legend").hidden = view !== "diff";
  for (const button of all($("views"), "button"))
    setPressed(button, button.dataset.action === view);
  stage.replaceChildren(...(sides().length ? makePanes(view) : [element("p", "message", message)]));
  markRegion();
  refitStage();

  clearInterval(viewing.blinker);
  if (view === "blink")
    viewing.blinker = window.setInterval(() => stage.classList.toggle("flipped"), BLINK_MS);
}

/** @param {string} message */
export function showImage(message) {
  Object.assign(camera, { region: -1, fitted: true });
  drawStage(message);
}

/** @param {import("./results.js").Case | undefined} image */
export function preload(image) {
  for (const role of viewing.view === "diff" ? /** @type {Role[]} */ (["diff"]) : SIDES) {
    const picture = image?.pictures[role];
    if (picture) new Image().src = picture.src;
  }
}

/** @param {string} view */
export function setView(view) {
  viewing.view = view;
  if (shown.image?.pictures.diff) drawStage();
}

/** @param {number} split The slider's place, from 0 to 1. */
export function setSplit(split) {
  viewing.split = clamp(split, 0, 1);
  setVariables($("stage"), { split: `${viewing.split * 100}%` });
}

/** @param {number} direction -1 for left, 1 for right. */
export function nudge(direction) {
  const { view } = $("stage").dataset;
  if (view === "slider") return setSplit(viewing.split + direction / 20);
  if (view !== "blink") return panBy(-60 * direction, 0);
  clearInterval(viewing.blinker);
  $("stage").classList.toggle("flipped", direction > 0);
}

export function toggleBoxes() {
  setPressed($("region"), !$("stage").classList.toggle("unboxed"));
}
