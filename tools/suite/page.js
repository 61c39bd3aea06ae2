// The report's page. Users' text reaches the document through textContent alone, never as markup.
"use strict";

const STATUSES = ["error", "changed", "missing", "added", "same"];
const ROW_HEIGHT = 66;
const BLINK_MS = 500;
const MAX_SCALE = 64;
const MARGIN = 16; // around a picture that is fitted

const $ = (id) => document.getElementById(id);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const plural = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

const results = JSON.parse($("results").textContent);
const byStatus = STATUSES.flatMap((status) => results.images.filter((i) => i.status === status));
const images = [...byStatus.filter((i) => !i.skipped), ...byStatus.filter((i) => i.skipped)];
const stage = $("stage");

const state = {
  hidden: new Set(), // statuses
  listed: images,
  image: null,
  view: "side",
  region: -1,
  camera: { x: 0, y: 0, scale: 1 }, // where the picture's corner lies in a pane
  fitted: true,
  split: 0.5,
  blinker: 0,
};

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

function picture(image, role, className = "") {
  const { src } = image.pictures[role];
  return Object.assign(element("img", className), { src, alt: role, draggable: false });
}

function setVariables(target, values) {
  for (const [name, value] of Object.entries(values)) target.style.setProperty(`--${name}`, value);
  return target;
}

// The list holds only the rows that are in sight, so its length costs nothing.

const rows = new Map();

function makeRow(image) {
  const slash = image.path.lastIndexOf("/") + 1;
  const thumbnail = image.pictures.thumbnail
    ? picture(image, "thumbnail", "thumbnail")
    : element("span", "thumbnail", image.status === "same" ? "✓" : image.skipped ? "–" : "!");
  const amount = image.diff_pixels ? ` · ${image.diff_pixels.toLocaleString("en")} px` : "";
  const text = element("div", "",
    element("div", "dim", image.path.slice(0, slash)),
    element("div", "", image.path.slice(slash)),
    element("div", "dim", element("b", "", image.status), amount));
  const row = element("div", "row", thumbnail, text);
  row.setAttribute("role", "option");
  row.dataset.status = image.status;
  row.title = image.path;
  row.onclick = () => select(image);
  return row;
}

function drawList() {
  $("rows").style.height = `${state.listed.length * ROW_HEIGHT}px`;
  const { scrollTop, clientHeight } = $("list");
  const first = Math.max(Math.floor(scrollTop / ROW_HEIGHT) - 3, 0);
  const visible = state.listed.slice(first, first + Math.ceil(clientHeight / ROW_HEIGHT) + 7);
  for (const image of rows.keys()) if (!visible.includes(image)) rows.delete(image);
  $("rows").replaceChildren(...visible.map((image, i) => {
    if (!rows.has(image)) rows.set(image, makeRow(image));
    const row = rows.get(image);
    row.style.top = `${(first + i) * ROW_HEIGHT}px`;
    row.setAttribute("aria-selected", image === state.image);
    return row;
  }));
}

function revealRow() {
  const list = $("list");
  const top = state.listed.indexOf(state.image) * ROW_HEIGHT;
  list.scrollTop = clamp(list.scrollTop, top + ROW_HEIGHT - list.clientHeight, top);
  drawList();
}

function filterList() {
  const words = $("search").value.toLowerCase().split(/\s+/);
  state.listed = images.filter(({ status, path }) =>
    !state.hidden.has(status) && words.every((word) => path.toLowerCase().includes(word)));
  drawList();
  select(state.listed.includes(state.image) ? state.image : state.listed[0]);
}

function step(by) {
  const index = clamp(state.listed.indexOf(state.image) + by, 0, state.listed.length - 1);
  if (state.listed[index] !== state.image) select(state.listed[index]);
}

// The camera

const regions = () => state.image?.regions ?? [];
const sides = () => ["baseline", "actual"].filter((role) => state.image?.pictures[role]);

function extent() {
  const sizes = sides().map((role) => state.image.pictures[role]);
  const most = (key) => Math.max(1, ...sizes.map((size) => size[key]));
  return { x: 0, y: 0, width: most("width"), height: most("height") };
}

function paneSize() {
  return stage.firstElementChild.getBoundingClientRect();
}

function scaleToFit(area, pane) {
  const scale = Math.min((pane.width - 2 * MARGIN) / area.width, (pane.height - 2 * MARGIN) / area.height);
  return Math.max(scale, 1e-4);
}

function moveCamera(x, y, scale) {
  // Some of the picture always stays in sight.
  const pane = paneSize();
  const { width, height } = extent();
  x = clamp(x, MARGIN - width * scale, pane.width - MARGIN);
  y = clamp(y, MARGIN - height * scale, pane.height - MARGIN);
  state.camera = { x, y, scale };
  state.fitted = false;
  setVariables(stage, { x: `${Math.round(x)}px`, y: `${Math.round(y)}px`, scale: `${scale}px` });
  stage.classList.toggle("enlarged", scale >= 2);
  $("zoom").textContent = `${Math.round(scale * 100)}%`;
}

// An enlargement is by a whole number, so that all pixels look alike.
function frame(area, largest) {
  const pane = paneSize();
  const fitting = Math.min(scaleToFit(area, pane), largest);
  const scale = fitting > 1 ? Math.floor(fitting) : fitting;
  moveCamera(pane.width / 2 - (area.x + area.width / 2) * scale,
    pane.height / 2 - (area.y + area.height / 2) * scale, scale);
}

function zoomBy(factor, about) {
  const pane = paneSize();
  about ??= { x: pane.width / 2, y: pane.height / 2 };
  const { x, y, scale } = state.camera;
  const next = clamp(scale * factor, Math.min(scaleToFit(extent(), pane), 1) / 2, MAX_SCALE);
  moveCamera(about.x - ((about.x - x) * next) / scale, about.y - ((about.y - y) * next) / scale, next);
}

function panBy(dx, dy) {
  moveCamera(state.camera.x + dx, state.camera.y + dy, state.camera.scale);
}

// Region -1 is the whole picture.
function showRegion(index) {
  state.region = index;
  if (index < 0) {
    frame(extent(), 16);
  } else {
    const { x, y, width, height } = regions()[index];
    frame({ x: x - 12, y: y - 12, width: width + 24, height: height + 24 }, 8);
  }
  state.fitted = true;
  markRegion();
}

function markRegion() {
  const total = regions().length;
  $("region").textContent = state.region < 0 ? plural(total, "region") : `Region ${state.region + 1} of ${total}`;
  for (const box of stage.querySelectorAll(".box"))
    box.classList.toggle("current", Number(box.dataset.index) === state.region);
}

function stepRegion(by) {
  const stops = regions().length + 1;
  showRegion(((state.region + 1 + by + stops) % stops) - 1);
}

// The stage

function makeLayer(role) {
  const { width, height } = state.image.pictures[role];
  const label = element("span", "label", `${role} · ${width}×${height}`);
  return element("div", "layer", setVariables(picture(state.image, role), { width, height }), label);
}

function makePane(...roles) {
  const boxes = regions().map(({ x, y, width, height }, index) => {
    const box = setVariables(element("div", "box"), { left: x, top: y, width, height });
    box.dataset.index = index;
    return box;
  });
  return element("div", "pane", ...roles.map(makeLayer), ...boxes);
}

function makePanes(view) {
  if (view === "side") return sides().map((role) => makePane(role));
  const pane = view === "diff" ? makePane("diff") : makePane("baseline", "actual");
  if (view === "slider") pane.append(element("div", "handle"));
  return [pane];
}

function makeMessage(image) {
  const passed = "This image passed. The report holds pictures of failures only.";
  return element("p", "message", !image ? "No image matches." : image.status === "same" ? passed : image.summary);
}

function stackingPays() {
  const { width, height } = stage.getBoundingClientRect();
  return scaleToFit(extent(), { width, height: height / 2 }) > 1.15 * scaleToFit(extent(), { width: width / 2, height });
}

function drawStage() {
  const comparable = Boolean(state.image?.pictures.diff);
  const view = (stage.dataset.view = comparable ? state.view : "side");
  $("tools").hidden = sides().length === 0;
  $("views").hidden = !comparable;
  $("regions").hidden = regions().length === 0;
  for (const button of $("views").children) button.setAttribute("aria-pressed", button.dataset.action === view);
  stage.replaceChildren(...(sides().length ? makePanes(view) : [makeMessage(state.image)]));
  stage.classList.toggle("stacked", stackingPays());

  clearInterval(state.blinker);
  if (view === "blink") state.blinker = setInterval(() => stage.classList.toggle("flipped"), BLINK_MS);
}

// What is in the middle of the pane stays there.
function setView(view) {
  const before = paneSize();
  state.view = view;
  drawStage();
  const after = paneSize();
  if (state.fitted) return showRegion(state.region);
  panBy((after.width - before.width) / 2, (after.height - before.height) / 2);
  markRegion();
}

function setSplit(split) {
  state.split = clamp(split, 0, 1);
  setVariables(stage, { split: `${state.split * 100}%` });
}

function nudge(direction) {
  if (stage.dataset.view === "slider") return setSplit(state.split + direction / 20);
  if (stage.dataset.view !== "blink") return panBy(-60 * direction, 0);
  clearInterval(state.blinker);
  stage.classList.toggle("flipped", direction > 0);
}

// The chosen image

// A backslash may stand for a byte that cannot be shown, and so cannot be copied.
function acceptCommand(image) {
  if (!image || image.skipped || results.updated || ["same", "error"].includes(image.status)) return null;
  if ((results.baseline + results.actual + image.path).includes("\\")) return null;
  const quote = (word) => (/^[\w./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);
  const glob = `/${image.path.replace(/[*?[]/g, "\\$&")}`;
  const prune = image.status === "missing" ? ["--prune"] : [];
  const words = ["--update", ...prune, "--include", glob, "--", results.baseline, results.actual];
  return `gpufilter regress ${words.map(quote).join(" ")}`;
}

async function copyCommand() {
  const command = acceptCommand(state.image);
  if (!command) return;
  try {
    await navigator.clipboard.writeText(command);
    $("copy").textContent = "Copied";
  } catch {
    prompt("Run this where the images are:", command); // plain HTTP has no clipboard
  }
}

function select(image) {
  state.image = image;
  $("heading").hidden = $("facts").hidden = !image;
  if (image) {
    $("status").textContent = $("status").dataset.status = image.status;
    $("path").textContent = image.path;
    $("facts").textContent = image.summary;
    $("copy").hidden = !acceptCommand(image);
    $("copy").textContent = "Copy accept command";
  }
  revealRow();
  drawStage();
  showRegion(-1);
  rememberInAddress();
}

// The address names the image, so that a link can be passed on. Browsers limit how often it changes.

const fragmentOf = (image) => `#${encodeURIComponent(image.path)}`;
let addressTimer = 0;

function imageAt(address) {
  const fragment = new URL(address).hash.replaceAll("%27", "'");
  return images.find((image) => fragmentOf(image) === fragment);
}

function rememberInAddress() {
  clearTimeout(addressTimer);
  if (state.image) addressTimer = setTimeout(() => history.replaceState(null, "", fragmentOf(state.image)), 300);
}

// Input

const actions = {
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
  fullSize: () => zoomBy(1 / state.camera.scale),
  fit: () => showRegion(-1),
  boxes: () => $("region").setAttribute("aria-pressed", !stage.classList.toggle("unboxed")),
  copy: copyCommand,
  search: () => $("search").focus(),
  help: () => $("help").showModal(),
};

const KEYS = {
  j: "next", ArrowDown: "next", k: "previous", ArrowUp: "previous", Home: "first", End: "last",
  1: "side", 2: "slider", 3: "blink", 4: "diff", n: "nextRegion", p: "previousRegion",
  ArrowLeft: "left", ArrowRight: "right", "+": "zoomIn", "=": "zoomIn", "-": "zoomOut",
  0: "fullSize", f: "fit", b: "boxes", c: "copy", "/": "search", "?": "help",
};

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || $("help").open) return;
  if (event.target === $("search")) {
    if (event.key === "Enter" || event.key === "Escape") $("search").blur();
    if (event.key !== "ArrowDown" && event.key !== "ArrowUp") return;
  }
  if (!Object.hasOwn(KEYS, event.key)) return;
  event.preventDefault();
  actions[KEYS[event.key]]();
}

function pointInPane(event) {
  const pane = event.target.closest(".pane")?.getBoundingClientRect();
  return pane && { x: event.clientX - pane.left, y: event.clientY - pane.top };
}

// A drag moves the slider or the picture. A click on a box zooms to it.
function onPointerDown(down) {
  const { target } = down;
  if (down.button !== 0 || !pointInPane(down)) return;
  let last = down;
  target.setPointerCapture(down.pointerId);
  target.onpointermove = (move) => {
    if (target.matches(".handle")) setSplit(pointInPane(move).x / paneSize().width);
    else panBy(move.clientX - last.clientX, move.clientY - last.clientY);
    last = move;
  };
  target.onpointerup = target.onpointercancel = () => {
    target.onpointermove = target.onpointerup = target.onpointercancel = null;
    const moved = Math.hypot(last.clientX - down.clientX, last.clientY - down.clientY) > 3;
    if (!moved && target.matches(".box")) showRegion(Number(target.dataset.index));
  };
}

function onWheel(event) {
  const point = pointInPane(event);
  if (!point) return;
  event.preventDefault();
  if (event.ctrlKey || event.metaKey) zoomBy(2 ** (-clamp(event.deltaY, -40, 40) / 80), point);
  else panBy(-event.deltaX, -event.deltaY);
}

function showPosition(event) {
  const point = pointInPane(event);
  const { x, y, scale } = state.camera;
  const [column, row] = point ? [point.x - x, point.y - y].map((v) => Math.floor(v / scale)) : [-1, -1];
  const inside = column >= 0 && row >= 0 && column < extent().width && row < extent().height;
  $("pointer").textContent = inside ? `${column}, ${row}` : "";
}

function makeFilter(status, count) {
  const button = element("button", "", `${count.toLocaleString("en")} ${status}`);
  button.dataset.status = status;
  button.setAttribute("aria-pressed", true);
  button.onclick = () => {
    const shown = state.hidden.delete(status);
    if (!shown) state.hidden.add(status);
    button.setAttribute("aria-pressed", shown);
    filterList();
  };
  return button;
}

function drawHeader() {
  const judged = images.filter((image) => !image.skipped);
  const failures = judged.filter((image) => image.status !== "same").length;
  const total = plural(judged.length, "image");
  const outcome = results.updated ? "accepted" : "failed";
  const verdict = failures ? `${failures.toLocaleString("en")} of ${total} ${outcome}` : `${total} passed`;
  $("verdict").textContent = verdict;
  $("verdict").parentElement.dataset.status = failures && !results.updated ? "changed" : "same";
  $("trees").textContent = $("trees").title = `${results.baseline} → ${results.actual}`;
  document.title = `${verdict} · gpufilter regress`;
  for (const status of STATUSES) {
    const count = images.filter((image) => image.status === status).length;
    if (count) $("filters").append(makeFilter(status, count));
  }
}

function start() {
  $("app").hidden = false;
  setVariables($("rows"), { row: `${ROW_HEIGHT}px` });
  $("region").setAttribute("aria-pressed", true);
  setSplit(state.split);
  drawHeader();
  state.image = imageAt(location.href);
  filterList();

  for (const button of document.querySelectorAll("[data-action]")) button.onclick = actions[button.dataset.action];
  $("search").oninput = filterList;
  $("list").onscroll = drawList;
  stage.onpointerdown = onPointerDown;
  stage.onpointermove = stage.onpointerleave = showPosition;
  stage.ondblclick = (event) => zoomBy(2, pointInPane(event));
  stage.addEventListener("wheel", onWheel, { passive: false });
  addEventListener("keydown", onKey);
  addEventListener("hashchange", (event) => select(imageAt(event.newURL) ?? state.image));
  addEventListener("resize", () => {
    drawList();
    setView(state.view);
  });
}

start();
