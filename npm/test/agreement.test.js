// The WebAssembly build gives what the program gives.
'use strict';

const assert = require('node:assert/strict');
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');

const { compareSync } = require('../gpufilter');
const { blank, painted, png, profile, scenes, seeded } = require('./images.js');
const {
  NATIVE,
  assertAgreement,
  assertRandomAgreement,
  temporaryFolder,
  using,
} = require('./support.js');

const [first, second] = scenes(seeded(11));

function convert(image, ...options) {
  return execFileSync(NATIVE, ['convert', '-', '-', ...options], {
    input: png(image, { type: 2 }),
  });
}

test('random pairs in every kind of PNG', () => {
  const results = Array.from({ length: 60 }, (_, seed) => assertRandomAgreement(seed));
  assert.deepEqual(
    results.filter((result) => result.error),
    [],
  );
  assert.ok(
    results.some((result) => result.same) && results.some((result) => result.excusedPixels > 0),
  );
});

test("a Mac's profile changes what the same numbers mean", () => {
  const red = painted(blank(20, 20), { x: 0, y: 0, width: 10, height: 20 }, [200, 60, 50, 255]);
  const [wide, usual] = ['p3', 'srgb'].map((name) => png(red, { chunks: [profile(name)] }));
  assert.equal(assertAgreement(usual, wide, { metric: 'exact', tolerance: 2 }).diffPixels, 200);
  assert.equal(assertAgreement(wide, wide, { metric: 'exact' }).diffPixels, 0);
});

test('JPEG', () => {
  for (const options of [[], ['--progressive'], ['--quality', '100']]) {
    const jpeg = convert(first, '--format', 'jpeg', ...options);
    assert.ok(assertAgreement(jpeg, png(second), { metric: 'exact' }).diffPixels > 0);
  }
});

test('animated PNG', (t) => {
  const cwd = temporaryFolder(t);
  const frames = [0, 5, 10].map((x) =>
    png(painted(blank(20, 20), { x, y: 0, width: 4, height: 4 })),
  );
  frames.forEach((frame, i) => fs.writeFileSync(path.join(cwd, `${i}.png`), frame));
  const [a, b] = ['012', '010'].map((order) => {
    execFileSync(NATIVE, ['join', ...[...order].map((i) => `${i}.png`), '-o', `${order}.png`], {
      cwd,
    });
    return path.join(cwd, `${order}.png`);
  });
  assert.deepEqual(assertAgreement(a, b, { metric: 'exact' }).frames.list, [{ from: 2, count: 1 }]);
  assert.ok(assertAgreement(a, a, {}).same);
});

test('files that are cut short or damaged', () => {
  const files = [png(first), png(first, { type: 3 }), convert(first, '--format', 'jpeg')];
  const results = files.flatMap((file) => {
    const flipped = Buffer.from(file);
    flipped[file.length - 30] ^= 16;
    const variants = [
      flipped,
      ...[0, 20, file.length >> 1, file.length - 12].map((size) => file.subarray(0, size)),
    ];
    return variants.map((variant, i) => assertAgreement(file, variant, {}, `variant ${i}`));
  });
  assert.ok(results.filter((result) => result.error).length >= 11);
  assert.ok(
    results.some((result) => result.same),
    'a PNG needs no IEND',
  );
});

test('a page that is compared band by band', () => {
  const page = blank(1400, 1600);
  const changed = painted(page, { x: 700, y: 1500, width: 30, height: 10 });
  assert.equal(assertAgreement(page, changed, { metric: 'exact' }).diffPixels, 300);
});

test('what WebAssembly cannot read is refused by name', () => {
  const refuses = (file, message) =>
    assert.throws(() => using('wasm', () => compareSync(file, file)), message);
  refuses(
    convert(first, '--format', 'webp'),
    /image a: the WebAssembly build reads .* but not WebP/,
  );
  refuses(Buffer.from('P5 20000 20000 255 '), /20000x20000 is too large for the WebAssembly build/);
});
