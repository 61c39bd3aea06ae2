import { playwright } from '@vitest/browser-playwright';
import { screen } from 'gpufilter/vitest';

import { launchOptions } from './browser.mjs';

export default {
  define: { 'import.meta.env.VARIANT': JSON.stringify(process.env.VARIANT ?? '') },
  test: {
    include: ['vitest/*.test.mjs'],
    testTimeout: 120_000,
    browser: {
      enabled: true,
      headless: true,
      provider: playwright({ launchOptions }),
      instances: [{ browser: 'chromium' }],
      expect: {
        toMatchScreenshot: { comparators: { screen }, comparatorName: 'screen', timeout: 60_000 },
      },
    },
  },
};
