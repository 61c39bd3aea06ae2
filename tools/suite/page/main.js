// Starts the page, and binds its buttons and keys.
import { camera, showRegion, stepRegion, zoomBy } from "./camera.js";
import { $, all, dialog } from "./dom.js";
import { watchGestures } from "./gestures.js";
import { drawList, refitList } from "./list.js";
import { canMark, copyCommand, marked, offerCommand, restoreMarks } from "./marks.js";
import { images, shown } from "./results.js";
import { clearSearch, drawHeader, filterList, fitHeading, followAddress } from "./review.js";
import { onListClick, step, toggleList, toggleMarks } from "./review.js";
import { nudge, refitStage, setView, toggleBoxes } from "./stage.js";

function startSearch() {
  toggleList(true);
  $("search").focus();
}

/** @type {Record<string, () => unknown>} */
const ACTIONS = {
  next: () => step(1),
  previous: () => step(-1),
  first: () => step(-Infinity),
  last: () => step(Infinity),
  side: () => setView("side"),
  slider: () => setView("slider"),
  blink: () => setView("blink"),
  diff: () => setView("diff"),
  nextRegion: () => stepRegion(1),
  previousRegion: () => stepRegion(-1),
  left: () => nudge(-1),
  right: () => nudge(1),
  zoomIn: () => zoomBy(2),
  zoomOut: () => zoomBy(1 / 2),
  fullSize: () => zoomBy(1 / camera.scale),
  fit: () => showRegion(-1),
  boxes: toggleBoxes,
  mark: () => toggleMarks([shown.image]),
  markListed: () => toggleMarks(shown.listed),
  unmark: () => toggleMarks([...marked]),
  acceptMarked: () => offerCommand(images.filter((image) => marked.has(image))),
  acceptShown: () => shown.image && offerCommand([shown.image].filter(canMark)),
  copy: copyCommand,
  browse: () => toggleList(),
  search: startSearch,
  clearSearch,
  help: () => dialog("help").showModal(),
  dismiss: () => document.querySelectorAll("dialog").forEach((one) => one.close()),
};

/** @type {Record<string, string>} */
// prettier-ignore
const KEYS = {
  j: "next", ArrowDown: "next", k: "previous", ArrowUp: "previous", Home: "first", End: "last",
  1: "side", 2: "slider", 3: "blink", 4: "diff", n: "nextRegion", p: "previousRegion",
  ArrowLeft: "left", ArrowRight: "right", "+": "zoomIn", "=": "zoomIn", "-": "zoomOut",
  0: "fullSize", f: "fit", b: "boxes", m: "mark", M: "markListed", a: "acceptMarked",
  c: "acceptShown", "/": "search", Escape: "clearSearch", "?": "help",
};

/** @param {KeyboardEvent} event */
function onKey(event) {
  const elsewhere = event.isComposing || document.querySelector("dialog[open]");
  if (event.ctrlKey || event.metaKey || event.altKey || elsewhere) return;
  if (event.target === $("search")) {
    if (event.key === "Enter") $("search").blur();
    if (!["ArrowDown", "ArrowUp", "Escape"].includes(event.key)) return;
  }
  if (!Object.hasOwn(KEYS, event.key)) return;
  event.preventDefault();
  ACTIONS[KEYS[event.key]]();
}

function start() {
  document.documentElement.classList.add("scripted");
  $("app").hidden = false;
  restoreMarks();
  drawHeader();
  followAddress(location.href);

  for (const button of all(document, "[data-action]"))
    button.addEventListener("click", () => ACTIONS[button.dataset.action ?? ""]());
  $("search").addEventListener("input", filterList);
  $("list").addEventListener("scroll", drawList);
  $("list").addEventListener("click", onListClick);
  addEventListener("keydown", onKey);
  addEventListener("hashchange", (event) => followAddress(event.newURL));
  addEventListener("resize", fitHeading);
  watchGestures();
  new ResizeObserver(refitList).observe($("list"));
  new ResizeObserver(refitStage).observe($("stage"));
}

// The build joins the modules in the order of their names, and the later ones must run first.
queueMicrotask(start);
