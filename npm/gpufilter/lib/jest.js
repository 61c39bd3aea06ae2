'use strict';

const crypto = require('node:crypto');
const fs = require('node:fs');
const path = require('node:path');

const { checkOptions, compareSync } = require('./compare.js');
const { describeFailure, extensionOf, mergeArguments, save } = require('./matching.js');

/** @import {Options} from '../index.js' */
/** @import {ScreenMatcher, ScreenOptions} from '../jest.js' */

/**
 * What Jest gives a matcher. It tells of -u and --ci, and of retries, only in private members.
 * @typedef {'added' | 'matched' | 'unmatched' | 'updated'} Tally
 * @typedef {object} Context
 * @property {boolean} [isNot]
 * @property {boolean} [testFailing]
 * @property {string} testPath
 * @property {string} [currentTestName]
 * @property {() => string | undefined} [currentConcurrentTestName]
 * @property {() => object | undefined} [currentTestIdentity]
 * @property {Record<Tally, number> & {
 *   _updateSnapshot: 'all' | 'new' | 'none',
 *   _counters: Map<string, number>,
 *   _bumpCounter?: (key: string, test?: object) => number,
 *   _incrementSnapshotCount?: (tally: Tally, test?: object) => void,
 * }} snapshotState
 */

const LONGEST_STEM = 100;

/**
 * The count is kept in Jest's state, which forgets it before a retry.
 * @param {Context} context
 * @param {string} test
 */
function countCall({ snapshotState: state, currentTestIdentity }, test) {
  const key = `toMatchScreen\0${test}`;
  if (state._bumpCounter) return state._bumpCounter(key, currentTestIdentity?.());
  const count = (state._counters.get(key) ?? 0) + 1;
  state._counters.set(key, count);
  return count;
}

/**
 * For the summary at the end of a run.
 * @param {Context} context
 * @param {Tally} tally
 */
function record({ snapshotState: state, currentTestIdentity }, tally) {
  if (state._incrementSnapshotCount) state._incrementSnapshotCount(tally, currentTestIdentity?.());
  else state[tally]++;
}

/**
 * Where more than spaces had to go, a hash keeps different tests' names apart.
 * @param {Context} context
 */
function automaticStem(context) {
  const test = context.currentConcurrentTestName?.() ?? context.currentTestName ?? '';
  const stem = test.replace(/[^A-Za-z0-9]+/g, '-').slice(0, LONGEST_STEM);
  const hash = crypto.createHash('sha256').update(test).digest('hex').slice(0, 6);
  return [
    stem,
    ...(stem.replaceAll('-', ' ') === test ? [] : [hash]),
    countCall(context, test),
  ].join('-');
}

/**
 * @param {Context} context
 * @param {string | undefined} name
 * @param {string} extension
 */
function choosePaths(context, name, extension) {
  const folder = path.join(
    path.dirname(context.testPath),
    '__screenshots__',
    path.basename(context.testPath),
  );
  const stem = name ? name.replace(/\.(png|jpe?g|webp)$/i, '') : automaticStem(context);
  const baseline = path.join(folder, name && name !== stem ? name : stem + extension);
  if (!baseline.startsWith(folder + path.sep))
    throw new Error(`toMatchScreen: ${name} leads out of ${folder}`);
  const output = path.join(folder, '__failures__', stem);
  return { baseline, actual: `${output}-actual${extension}`, diff: `${output}-diff.png` };
}

/**
 * @param {Context} context
 * @param {Uint8Array} received
 * @param {ReturnType<typeof choosePaths>} paths
 * @param {Options} options
 * @returns {{tally: Tally, failure?: string}}
 */
function judge(context, received, { baseline, actual, diff }, options) {
  const mode = context.testFailing ? 'none' : context.snapshotState._updateSnapshot;
  const exists = fs.existsSync(baseline);
  // A new baseline is compared with itself, which finds damage and wrong options now.
  const result = compareSync(exists ? baseline : received, received, {
    ...options,
    diffImage: mode !== 'all',
  });
  for (const stale of [actual, diff]) fs.rmSync(stale, { force: true });
  if (exists && result.same) return { tally: 'matched' };
  if (mode === 'all' || (mode === 'new' && !exists)) {
    save(baseline, received);
    return { tally: exists ? 'updated' : 'added' };
  }
  save(actual, received);
  if (result.diffImage) save(diff, result.diffImage);
  const failure = exists
    ? `${describeFailure(result)}\n\nExpected: ${baseline}\nReceived: ${actual}\nDiff:     ${diff}`
    : `There is no baseline at ${baseline}, and under --ci none is written without -u.\n\nReceived: ${actual}`;
  return { tally: 'unmatched', failure };
}

/**
 * @param {Options} defaults
 * @returns {ScreenMatcher}
 */
function createMatcher(defaults) {
  /** @this {Context} */
  return function toMatchScreen(received, nameOrOptions, moreOptions) {
    /** @type {ScreenOptions} */
    const { name, ...options } = mergeArguments(defaults, nameOrOptions, moreOptions);
    checkOptions(options);
    if (this.isNot) throw new Error('toMatchScreen: as with any snapshot, .not cannot be used');
    const bytes = /** @type {Uint8Array} */ (received);
    const extension = ArrayBuffer.isView(received) && extensionOf(bytes);
    if (!extension)
      throw new TypeError(
        "toMatchScreen: it needs a PNG or JPEG file's bytes, such as `await page.screenshot()`",
      );
    const { tally, failure = '' } = judge(this, bytes, choosePaths(this, name, extension), options);
    if (!this.testFailing) record(this, tally);
    return { pass: !failure, message: () => failure };
  };
}

const toMatchScreen = createMatcher({});

/** @type {{expect?: {extend?: (matchers: object) => void}}} */ (globalThis).expect?.extend?.({
  toMatchScreen,
});

module.exports = { createMatcher, toMatchScreen };
