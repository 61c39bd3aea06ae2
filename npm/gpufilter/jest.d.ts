import type { Options } from './index.js';

export interface ScreenOptions extends Options {
  /** The baseline's name. By default it is the test's, with a count. */
  name?: string;
}

export type ScreenMatcher = (
  received: unknown,
  nameOrOptions?: string | ScreenOptions,
  options?: ScreenOptions,
) => { pass: boolean; message(): string };

/** Importing this module adds it to a global `expect`. */
export const toMatchScreen: ScreenMatcher;

/** A `toMatchScreen` with other defaults, for `expect.extend`. */
export function createMatcher(defaults: Options): ScreenMatcher;

interface ScreenMatchers<R> {
  /** Compares a PNG or JPEG file's bytes with the baseline in `__screenshots__`. */
  toMatchScreen(name: string, options?: Options): R;
  toMatchScreen(options?: ScreenOptions): R;
}

declare global {
  namespace jest {
    interface Matchers<R, T = {}> extends ScreenMatchers<R> {}
  }
}

declare module 'expect' {
  interface Matchers<R extends void | Promise<void>, T = unknown> extends ScreenMatchers<R> {}
}
