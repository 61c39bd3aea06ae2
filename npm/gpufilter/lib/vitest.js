'use strict';

const { compareAndDraw } = require('./compare.js');
const { describeFailure } = require('./matching.js');
const { decodeCorner } = require('./pam.js');

/** @type {typeof import('../vitest.js').screen} */
async function screen(reference, actual, { createDiff, ...options }) {
  const [a, b] = [reference, actual].map(({ metadata, data }) => ({ ...metadata, data }));
  const result = await compareAndDraw(a, b, { ...options, diffImage: createDiff }, 'diff.pam');
  return {
    pass: result.same,
    diff: result.diffImage ? decodeCorner(result.diffImage, a) : null, // Vitest takes it for that size
    message: result.same ? null : describeFailure(result),
  };
}

module.exports = { screen };
