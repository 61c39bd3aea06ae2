// It is only type-checked, as an ES module and again as CommonJS.
import { expect as jestExpect } from '@jest/globals';
import { compare, type Comparison } from 'gpufilter';
import 'gpufilter/jest';
import { expect, test } from 'gpufilter/playwright';

test('types', async ({ page }) => {
  const result: Comparison = await compare('a.png', await page.screenshot(), { diffImage: true });
  await expect(page).toMatchScreen('a.png', { fullPage: true, ignore: result.regions });
  await expect(page.locator('p')).not.toMatchScreen({ metric: 'screen1' });
  jestExpect(result.diffImage).toMatchScreen({ maxSizeDiff: 1 });
  // @ts-expect-error: no such metric
  await expect(page).toMatchScreen({ metric: 'fuzzy' });
  // @ts-expect-error: no such option
  jestExpect(result.diffImage).toMatchScreen({ fullPage: true });
});
