// With BUILT_IN set, the same tests use Playwright's own matchers.
import { expect, test } from 'gpufilter/playwright';

import { html } from '../page.mjs';

const [forPages, forBytes] = process.env.BUILT_IN
  ? ['toHaveScreenshot', 'toMatchSnapshot']
  : ['toMatchScreen', 'toMatchScreen'];

test.beforeEach(({ page }) => page.setContent(html(process.env.VARIANT)));

test('page: twice', async ({ page }) => {
  await expect(page)[forPages]();
  await expect(page)[forPages]({ fullPage: true });
});

test('locator', async ({ page }) => {
  await expect(page.locator('main'))[forPages](['parts', 'main.png']);
});

test('bytes', async ({ page }) => {
  await expect(await page.screenshot())[forBytes]('my cart.png');
});

test('masked', async ({ page }) => {
  await expect(page)[forPages]('masked.png', { mask: [page.locator('#total')] });
});
