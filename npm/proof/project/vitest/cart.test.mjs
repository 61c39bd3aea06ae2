import { expect, test } from 'vitest';
import { page } from 'vitest/browser';

import { html } from '../page.mjs';

test('cart', async () => {
  document.body.innerHTML = html(import.meta.env.VARIANT);
  await expect(page.getByRole('main')).toMatchScreenshot('cart');
});
