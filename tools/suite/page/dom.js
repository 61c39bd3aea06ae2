// Small tools for the document. Users' text enters it only as text nodes, never as markup.

/** @param {string} id */
export function $(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} id */
export function field(id) {
  return /** @type {HTMLInputElement} */ ($(id));
}

/** @param {string} id */
export function dialog(id) {
  return /** @type {HTMLDialogElement} */ ($(id));
}

/**
 * @param {ParentNode} root
 * @param {string} selector
 */
export function all(root, selector) {
  return /** @type {HTMLElement[]} */ ([...root.querySelectorAll(selector)]);
}

/**
 * The element around an event's target that matches, if any does.
 * @param {Event} event
 * @param {string} selector
 * @returns {HTMLElement | null}
 */
export function around(event, selector) {
  return event.target instanceof Element ? event.target.closest(selector) : null;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

/**
 * @param {HTMLElement} target
 * @param {Record<string, string | number>} values
 */
export function setVariables(target, values) {
  for (const [name, value] of Object.entries(values))
    target.style.setProperty(`--${name}`, String(value));
  return target;
}

/**
 * @param {Element} button
 * @param {boolean} pressed
 */
export function setPressed(button, pressed) {
  button.setAttribute("aria-pressed", String(pressed));
}

/**
 * Shows as much of a name as its box has room for. Names differ most at their ends, so what is left
 * out lies near the start.
 * @param {HTMLElement} box
 * @param {string} name
 */
export function fitName(box, name) {
  const letters = [...name];
  const fits = (/** @type {number} */ count) => {
    const head = letters.slice(0, count / 5);
    const tail = letters.slice(letters.length - count + head.length);
    box.textContent = count < letters.length ? `${head.join("")}…${tail.join("")}` : name;
    return box.scrollHeight <= box.clientHeight + 2;
  };
  box.classList.remove("crowded");
  if (fits(letters.length)) return;
  box.classList.add("crowded");
  if (fits(letters.length)) return;
  let low = 0;
  for (let high = letters.length; high - low > 1; ) {
    const middle = (low + high) >> 1;
    if (fits(middle)) low = middle;
    else high = middle;
  }
  fits(low);
}

/**
 * @param {number} value
 * @param {number} low
 * @param {number} high
 */
export function clamp(value, low, high) {
  return Math.min(Math.max(value, low), high);
}

/** @param {number} count */
export function numeral(count) {
  return count.toLocaleString("en");
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function plural(count, noun) {
  return `${numeral(count)} ${noun}${count === 1 ? "" : "s"}`;
}
