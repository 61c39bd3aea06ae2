import type { Options } from './index.js';

interface Screenshot {
  metadata: { width: number; height: number };
  data: Uint8Array | Uint8ClampedArray;
}

/** A comparator for `toMatchScreenshot`. Its `comparatorOptions` are `Options`. */
export function screen(
  reference: Screenshot,
  actual: Screenshot,
  options: Options & { createDiff: boolean },
): Promise<{ pass: boolean; diff: Uint8Array | null; message: string | null }>;

declare module 'vitest/browser' {
  interface ScreenshotComparatorRegistry {
    screen: { [Name in keyof Options]: Options[Name] };
  }
}
