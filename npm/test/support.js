// GPUFILTER_NATIVE is the program that the WebAssembly build is held to.
'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');

const { compareSync } = require('../gpufilter');
const { png, randomEncoding, scenes, seeded } = require('./images.js');

const NATIVE = process.env.GPUFILTER_NATIVE ?? path.join(__dirname, '../../build/gpufilter');

/** Calls `work` with the package set to use `program`, which is a path or 'wasm'. */
function using(program, work) {
  const before = process.env.GPUFILTER_PROGRAM ?? '';
  process.env.GPUFILTER_PROGRAM = program;
  try {
    return work();
  } finally {
    process.env.GPUFILTER_PROGRAM = before;
  }
}

function temporaryFolder(t) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'gpufilter-test-'));
  t.after(() => fs.rmSync(folder, { recursive: true }));
  return folder;
}

/** Requires the same figures and diff picture from both builds, or the same error. Returns either. */
function assertAgreement(a, b, options, label) {
  const [native, wasm] = [NATIVE, 'wasm'].map((program) =>
    using(program, () => {
      try {
        return compareSync(a, b, { ...options, diffImage: true });
      } catch (error) {
        return { error: error.message };
      }
    }),
  );
  assert.deepEqual({ ...wasm, diffImage: 0, label }, { ...native, diffImage: 0, label });
  if (native.diffImage && !native.diffImage.equals(wasm.diffImage))
    assert.ok(
      using(NATIVE, () => compareSync(native.diffImage, wasm.diffImage, { metric: 'exact' })).same,
      `${label}: diff pictures`,
    );
  return native;
}

function randomOptions(random) {
  const choose = (list) => list[random(list.length)];
  const area = {
    x: random(60) - 9,
    y: random(60) - 9,
    width: 1 + random(30),
    height: 1 + random(30),
  };
  return {
    ...choose([
      {},
      {},
      { metric: 'screen1' },
      { metric: 'yiq', threshold: random(30) / 100 },
      { metric: 'yiq', includeAntialiasing: true },
      { metric: 'exact', tolerance: random(20) },
    ]),
    ...choose([
      {},
      {},
      { maxDiffPixels: random(200) },
      { maxDiffRatio: 0.05 },
      { minSsim: 0.9 },
      { minPsnr: 20 },
    ]),
    ...choose([{}, {}, { ignore: [area] }, { srgb: true }, { maxSizeDiff: random(3) }]),
  };
}

/** Two scenes in random kinds of PNG, under random options. */
function assertRandomAgreement(seed, side) {
  const random = seeded(seed);
  const [a, b] = scenes(random, side);
  const encoding = randomEncoding(random);
  const other = [
    encoding,
    randomEncoding(random),
    { ...encoding, chunks: randomEncoding(random).chunks },
  ][random(3)];
  return assertAgreement(png(a, encoding), png(b, other), randomOptions(random), `seed ${seed}`);
}

module.exports = { NATIVE, assertAgreement, assertRandomAgreement, temporaryFolder, using };
