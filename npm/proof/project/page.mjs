// A small page. VARIANT is `edited` for a change that matters, or `noisy` for one that does not.
// The padding keeps glyphs that overhang their box under a mask.
export function html(variant) {
  const price = variant === 'edited' ? '$79.00' : '$19.00';
  const shift = variant === 'noisy' ? 'transform: translateX(0.4px)' : '';
  return `<main style="width: 260px; padding: 12px; font: 18px sans-serif; background: white">
    <h1 style="${shift}">Your cart</h1>
    <p id="total" style="padding: 2px; ${shift}">Total: ${price}</p></main>`;
}
