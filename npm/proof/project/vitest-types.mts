// It is only type-checked.
import { playwright } from '@vitest/browser-playwright';
import { screen } from 'gpufilter/vitest';
import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    browser: {
      provider: playwright(),
      expect: {
        toMatchScreenshot: {
          comparators: { screen },
          comparatorName: 'screen',
          comparatorOptions: { maxSizeDiff: 1 },
        },
      },
    },
  },
});
