// Opens the report of an earlier run, which was moved to reviewed/.
import { pathToFileURL } from 'node:url';

import { expect, test } from '@playwright/test';

test.use({ viewport: { width: 1000, height: 1200 } });

test('report', async ({ page }) => {
  await page.goto(pathToFileURL('reviewed/index.html').href);
  await page.getByRole('link', { name: 'locator', exact: true }).click();
  const mismatch = page.getByTestId('test-result-image-mismatch').first();
  for (const tab of ['Diff', 'Actual', 'Expected']) {
    await mismatch.getByText(tab, { exact: true }).first().click();
    await expect(mismatch.getByRole('img', { name: tab })).toHaveJSProperty('naturalWidth', 568);
  }
});
