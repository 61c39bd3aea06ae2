// Takes screenshots of a Playwright page or locator until they settle.
'use strict';

const fs = require('node:fs');
const { setTimeout: sleep } = require('node:timers/promises');

const { compare } = require('./compare.js');

/** @import {Locator, Page} from '@playwright/test' */
/** @import {Comparison, Options} from '../index.js' */
/** @import {CaptureOptions} from '../playwright.js' */

const PAUSES = [100, 250, 500]; // in ms; the last repeats

/**
 * Yields at least one screenshot, and then more until the time is up.
 * @param {Page | Locator} target
 * @param {CaptureOptions} options
 */
async function* screenshots(target, { stylePath = [], timeout = 0, ...options }) {
  const deadline = timeout ? performance.now() + timeout : Infinity;
  const style = [stylePath]
    .flat()
    .map((file) => fs.readFileSync(file, 'utf8'))
    .join('\n');
  const take = (/** @type {number} */ limit) =>
    target.screenshot({ ...options, style: style || undefined, timeout: limit });
  yield await take(timeout);
  // The second is taken however long the first took, so a slow machine alone fails no page.
  for (let i = 0; i === 0 || performance.now() < deadline; i++) {
    await sleep(PAUSES[Math.min(i, PAUSES.length - 1)]);
    yield await take(timeout);
  }
}

/**
 * Stops at a screenshot that the caller accepts, or that has the pixels of the one before it. `screen`
 * excuses small moves, so it could take a slow slide for rest: it judges only the last two of a page
 * that never holds still. `unrest` is set if they differ even so.
 * @param {AsyncIterable<Buffer>} shots
 * @param {Options} options
 * @param {(first: Buffer) => Promise<boolean>} accepts is asked of the first alone
 * @returns {Promise<{actual: Buffer, previous?: Buffer, unrest?: Comparison}>}
 */
async function settle(shots, options, accepts) {
  /** @type {Options} */
  const exactly = { metric: 'exact', ignore: options.ignore, maskImage: options.maskImage };
  /** @type {Buffer[]} */
  let latest = [];
  for await (const actual of shots) {
    const previous = latest[1];
    const done = previous
      ? previous.equals(actual) || (await compare(previous, actual, exactly)).same
      : await accepts(actual);
    if (done) return { actual };
    latest = [previous, actual];
  }
  const [previous, actual] = latest;
  const result = await compare(previous, actual, { ...options, diffImage: true });
  return result.same ? { actual } : { actual, previous, unrest: result };
}

module.exports = { screenshots, settle };
