import type {
  Expect,
  ExpectMatcherState,
  Locator,
  Page,
  PageAssertionsToHaveScreenshotOptions,
} from '@playwright/test';

import type { Options } from './index.js';

export { test } from '@playwright/test';

/** As for `toHaveScreenshot`. `clip` and `fullPage` are for pages. */
export type CaptureOptions = Pick<
  PageAssertionsToHaveScreenshotOptions,
  | 'animations'
  | 'caret'
  | 'clip'
  | 'fullPage'
  | 'mask'
  | 'maskColor'
  | 'omitBackground'
  | 'scale'
  | 'stylePath'
  | 'timeout'
>;

export interface ScreenOptions extends Options, CaptureOptions {
  name?: string | readonly string[];
}

export type ScreenMatcher = (
  this: ExpectMatcherState,
  received: Page | Locator | Uint8Array,
  nameOrOptions?: string | readonly string[] | ScreenOptions,
  options?: ScreenOptions,
) => Promise<{ pass: boolean; message(): string }>;

/** For `expect.extend`, where a project has an `expect` of its own. Always await it. */
export const toMatchScreen: ScreenMatcher;

/** A `toMatchScreen` with other defaults. */
export function createMatcher(defaults: Omit<ScreenOptions, 'name'>): ScreenMatcher;

/** Playwright's, with `toMatchScreen`. */
export const expect: Expect<{ toMatchScreen: ScreenMatcher }>;
