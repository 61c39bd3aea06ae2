// The address names the image in view, so that a link to it can be passed on.
import { images, shown } from "./results.js";

const ADDRESS_DELAY_MS = 300; // browsers limit how often it changes

let addressTimer = 0;

/**
 * What is no valid escape stands for itself, as in a name that was typed or pasted.
 * @param {string} text
 */
function decodeFragment(text) {
  return text.replace(/(%[\da-f]{2})+/gi, (escapes) => {
    try {
      return decodeURIComponent(escapes);
    } catch {
      return escapes;
    }
  });
}

/**
 * The name is empty if the address has none.
 * @param {string} address
 */
export function readAddress(address) {
  const name = decodeFragment(new URL(address).hash.slice(1));
  return { name, image: images.find((image) => image.path === name) };
}

export function updateAddress() {
  clearTimeout(addressTimer);
  if (!shown.image) return;
  const before = location.hash;
  const fragment = `#${encodeURIComponent(shown.image.path).replaceAll("%2F", "/")}`;
  addressTimer = window.setTimeout(() => {
    if (location.hash === before) history.replaceState(null, "", fragment);
  }, ADDRESS_DELAY_MS);
}
