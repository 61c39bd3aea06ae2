const { expect: baseExpect, test } = require('@playwright/test');
const { createMatcher } = require('gpufilter/playwright');

const expect = baseExpect.extend({ toMatchScreen: createMatcher({ caret: 'initial' }) });

/** A box that slides a pixel a frame, which no `animations` setting stops. */
function slide(page, frames) {
  return page.setContent(`<div style="position: absolute; width: 40px; height: 40px; background: red"></div>
    <script>{ let x = 0; const step = () => {
      document.querySelector('div').style.left = (++x % 251) + 'px';
      if (x < ${frames}) requestAnimationFrame(step);
    }; step(); }</script>`);
}

test('settles', async ({ page }) => {
  await slide(page, 60);
  await expect(page).toMatchScreen('rest.png');
  await page.waitForFunction("document.querySelector('div').style.left === '60px'");
  await expect(page).toHaveScreenshot('rest.png');
  await slide(page, 1);
  await expect(page).not.toMatchScreen('rest.png');
});

test('never settles', async ({ page }) => {
  await slide(page, Infinity);
  await expect(page).toMatchScreen('unrest.png', { timeout: 3000 });
});
