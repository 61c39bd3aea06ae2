'use strict';

const assert = require('node:assert/strict');
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { beforeEach, describe, test } = require('node:test');
const { pathToFileURL } = require('node:url');

const { compare, compareSync, nativeProgram } = require('../gpufilter');
const { screen } = require('../gpufilter/lib/vitest.js');
const { blank, painted, png } = require('./images.js');
const { NATIVE, temporaryFolder, using } = require('./support.js');

const BOX = { x: 10, y: 20, width: 12, height: 5 };
const before = blank(40, 30);
const after = painted(before, BOX);

for (const program of [NATIVE, 'wasm']) {
  describe(path.basename(program), () => {
    beforeEach(() => {
      process.env.GPUFILTER_PROGRAM = program;
    });

    test('paths, URLs, bytes and pixels are all images', async (t) => {
      const file = path.join(temporaryFolder(t), '-é $x.png');
      fs.writeFileSync(file, png(after));
      const inside = new Uint8Array([0, ...png(after)]).subarray(1);
      for (const image of [file, path.relative('.', file), pathToFileURL(file), inside, after]) {
        const { same, diffPixels, comparedPixels, regions } = await compare(before, image, {
          metric: 'exact',
        });
        assert.deepEqual([same, diffPixels, comparedPixels, regions], [false, 60, 1200, [BOX]]);
      }
    });

    test('the default is screen, and only a failure has a picture', async () => {
      const failure = await compare(before, after, { diffImage: true });
      assert.match(failure.metric, /^screen\d+$/);
      assert.deepEqual(compareSync(failure.diffImage, before).a, { width: 40, height: 30 });
      const pass = compareSync(before, before, { diffImage: true });
      assert.deepEqual([pass.same, pass.psnr, pass.diffImage], [true, Infinity, undefined]);
    });

    test('limits and exclusions', () => {
      const passes = (options, b = after) =>
        compareSync(before, b, { metric: 'exact', ...options }).same;
      assert.deepEqual(
        [59, 60].map((maxDiffPixels) => passes({ maxDiffPixels })),
        [false, true],
      );
      assert.deepEqual(
        [0.04, 0.06].map((maxDiffPixelRatio) => passes({ maxDiffPixelRatio })),
        [false, true],
      );
      assert.deepEqual(
        [1, 2].map((maxSizeDiff) => passes({ maxSizeDiff }, blank(42, 29))),
        [false, true],
      );
      assert.ok(passes({ ignore: [{ x: 10.9, y: -3, width: 10.2, height: 27.5 }] }));
      assert.ok(!passes({ ignore: ['11x5+10+20'] }));
      const black = painted(before, { x: 0, y: 0, width: 40, height: 30 });
      assert.ok(passes({ maskImage: painted(black, BOX, [255, 255, 255, 255]) }));
    });

    test('mistakes are errors, and leave no files', async (t) => {
      const [folder, usual] = [temporaryFolder(t), process.env.TMPDIR ?? ''];
      process.env.TMPDIR = folder;
      t.after(() => (process.env.TMPDIR = usual));
      await assert.rejects(
        compare('absent.png', after),
        /^Error: gpufilter: absent.png: No such file/,
      );
      await assert.rejects(
        compare(before, Buffer.from('some text')),
        /gpufilter: image b: not an image/,
      );
      await assert.rejects(compare(before, Promise.resolve(after)), /image b must be a path/);
      await assert.rejects(
        compare(before, { ...after, width: 41 }),
        /41x30 RGBA pixels need 4920 bytes/,
      );
      await assert.rejects(
        compare(before, after, { maxDiffPixel: 60 }),
        /unknown option maxDiffPixel;/,
      );
      await assert.rejects(compare(before, after, { maxDiffPixels: NaN }), /--max-diff-pixels/);
      await assert.rejects(compare(before, after, { threshold: 0.2 }), /is for --metric yiq/);
      await assert.rejects(
        compare(before, after, { ignore: [null] }),
        /needs x, y, width and height/,
      );
      await assert.rejects(
        compare(before, after, { maxDiffRatio: 0, maxDiffPixelRatio: 1 }),
        /one option/,
      );
      assert.deepEqual(fs.readdirSync(folder), []);
    });

    test("Vitest's comparator draws at the reference's size", async () => {
      const shot = ({ data, ...metadata }) => ({ metadata, data });
      const { pass, diff, message } = await screen(
        shot(before),
        shot(painted(blank(44, 31), BOX)),
        { createDiff: true, metric: 'exact' },
      );
      assert.deepEqual([pass, diff.length], [false, before.data.length]);
      const [red, green, , alpha] = diff.subarray(4 * (22 * 40 + 15));
      assert.ok(red > 200 && green < 80 && alpha === 255);
      assert.match(message, /The size was 40x30, and is 44x31/);
      assert.deepEqual(await screen(shot(after), shot(after), { createDiff: true }), {
        pass: true,
        diff: null,
        message: null,
      });
    });
  });
}

test('without a package for the platform, there is WebAssembly', () => {
  assert.equal(using('', nativeProgram), null);
  assert.throws(() => using('/absent', () => compareSync(before, after)), /cannot run \/absent/);
});

test('a program without Little CMS leaves the pair to WebAssembly', (t) => {
  const program = path.join(temporaryFolder(t), 'gpufilter');
  fs.writeFileSync(program, '#!/bin/sh\necho "gpufilter: a: this needs Little CMS" >&2; exit 2\n', {
    mode: 0o755,
  });
  assert.equal(
    using(program, () => compareSync(before, after, { metric: 'exact' })).diffPixels,
    60,
  );
});

test("the package has the program's version", () => {
  assert.equal(
    `gpufilter ${require('../gpufilter/package.json').version}\n`,
    execFileSync(NATIVE, ['--version']).toString(),
  );
});
