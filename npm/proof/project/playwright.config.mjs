import { launchOptions } from './browser.mjs';

export default {
  testDir: 'playwright',
  workers: 1,
  timeout: 120_000,
  retries: Number(process.env.RETRIES ?? 0),
  reporter: [
    ['json', { outputFile: 'results.json' }],
    ['html', { open: 'never' }],
  ],
  projects: [{ name: 'desk' }],
  use: { launchOptions, viewport: { width: 320, height: 200 }, deviceScaleFactor: 2 },
  expect: {
    timeout: 30_000,
    toHaveScreenshot: {
      scale: 'device',
      pathTemplate: 'shots/{projectName}/{testFileName}/{arg}{ext}',
    },
  },
};
