'use strict';

const fs = require('node:fs');
const path = require('node:path');

const { expect: baseExpect, test } = require('@playwright/test');

const { screenshots, settle } = require('./capture.js');
const { checkOptions, compare } = require('./compare.js');
const { describeFailure, extensionOf, mergeArguments, save } = require('./matching.js');

/** @import {Locator, Page} from '@playwright/test' */
/** @import {Comparison, Options} from '../index.js' */
/** @import {CaptureOptions, ScreenMatcher, ScreenOptions} from '../playwright.js' */

/**
 * The private members let unnamed snapshots share one count with Playwright's own matchers, and
 * keep a retry from passing against the baseline that the first try wrote.
 * @typedef {import('@playwright/test').TestInfo & {
 *   _resolveSnapshotPaths(kind: string, name: unknown, count: 'updateSnapshotIndex', extension: string):
 *     {absoluteSnapshotPath: string, relativeOutputPath: string},
 *   _projectInternal: {project: {ignoreSnapshots?: boolean}, ignoreSnapshots?: boolean,
 *     expect?: {toHaveScreenshot?: CaptureOptions}},
 *   _failWithError(error: Error): void,
 *   _hasNonRetriableError: boolean,
 * }} TestInfo
 */

const CONFIGURABLE = ['animations', 'caret', 'scale', 'stylePath', 'timeout'];
const CAPTURING = [...CONFIGURABLE, 'clip', 'fullPage', 'mask', 'maskColor', 'omitBackground'];

/** @type {Record<string, string>} */
const CONTENT_TYPES = {
  '.png': 'image/png',
  '.jpg': 'image/jpeg',
  '.jpeg': 'image/jpeg',
  '.webp': 'image/webp',
};

/** A baseline, and the pictures that a report shows with it. */
class Snapshot {
  /**
   * @param {TestInfo} info
   * @param {ScreenOptions['name']} name
   * @param {string} [bufferType] the extension for a buffer, which is named as by `toMatchSnapshot`
   */
  constructor(info, name, bufferType) {
    const kind = bufferType ? 'snapshot' : 'screenshot';
    const paths = info._resolveSnapshotPaths(
      kind,
      name,
      'updateSnapshotIndex',
      bufferType ?? '.png',
    );
    this.info = info;
    this.path = paths.absoluteSnapshotPath;
    this.exists = fs.existsSync(this.path);
    this.extension = path.extname(paths.relativeOutputPath);
    this.stem = paths.relativeOutputPath.slice(0, -this.extension.length);
    if (bufferType ? !CONTENT_TYPES[this.extension] : this.extension !== '.png')
      throw new Error(
        `toMatchScreen: the name ${path.basename(this.path)} must end in ${bufferType ?? '.png'}`,
      );
  }

  /**
   * Reports know the pictures by the ends of their names, and group them by the rest.
   * @param {Record<string, Uint8Array | undefined>} pictures
   */
  attach(pictures) {
    for (const [role, bytes] of Object.entries(pictures)) {
      if (!bytes) continue;
      const name = `${this.stem}-${role}${this.extension}`;
      const type = extensionOf(bytes) ?? this.extension;
      const file = this.info.outputPath(`${this.stem}-${role}${type}`);
      save(file, bytes);
      // Tools that accept a change look for the baseline where `expected` points.
      this.info.attachments.push({
        name,
        contentType: CONTENT_TYPES[type],
        path: role === 'expected' ? this.path : file,
      });
    }
  }
}

/**
 * A plain run writes a missing baseline, and fails. Its mode was called `missing` until
 * Playwright 1.64 named it `default`, and let `missing` pass.
 * @param {TestInfo} info
 */
function updateMode({ config }) {
  const [major, minor] = config.version.split('.').map(Number);
  return config.updateSnapshots === 'missing' && major === 1 && minor < 64
    ? 'default'
    : config.updateSnapshots;
}

/**
 * @param {Snapshot} snapshot
 * @param {Buffer} actual
 * @returns {string | undefined} why the assertion fails
 */
function handleMissing(snapshot, actual) {
  const mode = updateMode(snapshot.info);
  const absence = `There is no baseline at ${snapshot.path}`;
  if (mode !== 'none') save(snapshot.path, actual);
  snapshot.attach({ expected: mode === 'none' ? undefined : actual, actual });
  if (mode === 'none') return `${absence}.`;
  if (mode === 'default') {
    // The test goes on, so that one run writes all of its baselines.
    snapshot.info._hasNonRetriableError = true;
    snapshot.info._failWithError(new Error(`${absence}, so this screenshot was written there.`));
  } else {
    console.log(`${absence}, so this screenshot was written there.`);
  }
  return undefined;
}

/**
 * @param {Snapshot} snapshot
 * @param {(accepts: (first: Buffer) => Promise<boolean>) => ReturnType<typeof settle>} capture
 * @param {Options} options
 * @returns {Promise<string | undefined>} why the assertion fails
 */
async function expectMatch(snapshot, capture, options) {
  const mode = updateMode(snapshot.info);
  const judged = snapshot.exists && mode !== 'all';
  /** @type {{actual: Buffer, result: Comparison} | undefined} */
  let latest;
  const judge = async (/** @type {Buffer} */ actual) => {
    // A new baseline is compared with itself, which finds damage and wrong options now.
    if (!latest?.actual.equals(actual))
      latest = {
        actual,
        result: await compare(judged ? snapshot.path : actual, actual, {
          ...options,
          diffImage: true,
        }),
      };
    return latest.result;
  };

  const { actual, previous, unrest } = await capture(
    async (first) => judged && (await judge(first)).same,
  );
  const expected = snapshot.exists ? fs.readFileSync(snapshot.path) : undefined;
  if (unrest) {
    snapshot.attach({ expected, previous, actual, diff: unrest.diffImage });
    return `The page did not hold still. Between its last two screenshots:\n${describeFailure(unrest)}`;
  }
  const result = await judge(actual);
  if (!expected) return handleMissing(snapshot, actual);
  if (mode === 'all' ? expected.equals(actual) : result.same) return undefined;
  if (mode === 'all' || mode === 'changed') {
    save(snapshot.path, actual);
    console.log(`${snapshot.path} was updated.`);
    return undefined;
  }
  snapshot.attach({ expected, actual, diff: result.diffImage });
  return `The screenshot does not match ${snapshot.path}\n${describeFailure(result)}`;
}

/**
 * @param {Snapshot} snapshot
 * @param {AsyncIterable<Buffer> | Buffer[]} shots
 * @param {Options} options
 * @returns {Promise<string | undefined>} why the assertion fails
 */
async function expectDifference(snapshot, shots, options) {
  if (!snapshot.exists) return `There is no baseline at ${snapshot.path}, and .not writes none.`;
  for await (const actual of shots)
    if (!(await compare(snapshot.path, actual, options)).same) return undefined;
  return `The screenshot should differ from ${snapshot.path}, but matches it.`;
}

/**
 * @param {object} options
 * @param {(name: string) => boolean} wanted
 */
function pick(options, wanted) {
  return Object.fromEntries(
    Object.entries(options).filter(([name, value]) => value !== undefined && wanted(name)),
  );
}

/**
 * @param {Page | Locator | Uint8Array} received
 * @param {ScreenOptions} given
 * @param {{isNot: boolean, timeout: number}} state
 * @returns {Promise<string | undefined>} why the assertion fails
 */
async function match(received, { name, ...given }, { isNot, timeout }) {
  const info = /** @type {TestInfo} */ (test.info());
  const project = info._projectInternal;
  checkOptions(given, CAPTURING);
  if (project.project.ignoreSnapshots ?? project.ignoreSnapshots) return undefined;
  const options = pick(given, (key) => !CAPTURING.includes(key));

  const bufferType = ArrayBuffer.isView(received) ? extensionOf(received) : undefined;
  if (!bufferType && typeof (/** @type {Page} */ (received)?.screenshot) !== 'function')
    throw new TypeError("toMatchScreen: it needs a page, a locator, or a PNG or JPEG file's bytes");
  const snapshot = new Snapshot(info, name, bufferType);
  if (ArrayBuffer.isView(received)) {
    const actual = Buffer.from(received);
    return isNot
      ? expectDifference(snapshot, [actual], options)
      : expectMatch(snapshot, async () => ({ actual }), options);
  }

  // These are the defaults of `toHaveScreenshot`, so that its baselines still hold.
  const shots = screenshots(received, {
    animations: 'disabled',
    caret: 'hide',
    scale: 'css',
    timeout,
    ...pick(project.expect?.toHaveScreenshot ?? {}, (key) => CONFIGURABLE.includes(key)),
    ...pick(given, (key) => CAPTURING.includes(key)),
  });
  if (isNot) return expectDifference(snapshot, shots, options);
  return expectMatch(snapshot, (accepts) => settle(shots, options, accepts), options);
}

/**
 * @param {ScreenOptions} defaults
 * @returns {ScreenMatcher}
 */
function createMatcher(defaults) {
  return async function toMatchScreen(received, nameOrOptions, options) {
    const failure = await match(received, mergeArguments(defaults, nameOrOptions, options), this);
    return { pass: failure ? this.isNot : !this.isNot, message: () => failure ?? '' };
  };
}

const toMatchScreen = createMatcher({});
const expect = baseExpect.extend({ toMatchScreen });

module.exports = { createMatcher, expect, test, toMatchScreen };
