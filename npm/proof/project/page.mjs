// A small page. VARIANT is `edited` for a change that matters, or `noisy` for one that does not.
export function html(variant) {
  const price = variant === 'edited' ? '$79.00' : '$19.00';
  const shift = variant === 'noisy' ? 'transform: translateX(0.4px)' : '';
  return `<main style="width: 260px; padding: 12px; font: 18px sans-serif; background: white">
    <h1 style="${shift}">Your cart</h1><p id="total" style="${shift}">Total: ${price}</p></main>`;
}
