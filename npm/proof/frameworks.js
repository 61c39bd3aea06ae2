// Runs real Playwright, Jest and Vitest in the current folder, which is a copy of project/ with the
// packed package installed. The argument says which build must be there: native or wasm.
'use strict';

const assert = require('node:assert/strict');
const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const { createRequire } = require('node:module');
const path = require('node:path');
const { test } = require('node:test');

const { compareSync, nativeProgram } = createRequire(path.resolve('package.json'))('gpufilter');

function npx(line, env = {}) {
  const { status, stdout, stderr } = spawnSync('npx', ['--no', '--', ...line.split(' ')], {
    env: { ...process.env, CI: '', NO_COLOR: '1', ...env },
    encoding: 'utf8',
  });
  return { status, output: stdout + stderr };
}

function remove(...paths) {
  for (const each of paths) fs.rmSync(each, { recursive: true, force: true });
}

/** The bytes of the pictures in these folders, by path. */
function pictures(...folders) {
  const files = folders
    .filter(fs.existsSync)
    .flatMap((folder) =>
      fs.readdirSync(folder, { recursive: true }).map((name) => path.join(folder, name)),
    );
  return Object.fromEntries(
    files
      .filter((file) => file.endsWith('.png'))
      .sort()
      .map((file) => [file, fs.readFileSync(file)]),
  );
}

const BASELINES = ['shots', 'playwright/cart.spec.mjs-snapshots'];

function playwright(line, env) {
  const { status, output } = npx(`playwright test ${line}`, env);
  const specs = JSON.parse(fs.readFileSync('results.json')).suites.flatMap((suite) => suite.specs);
  const results = Object.fromEntries(
    specs.map(({ title, tests }) => [title, tests[0].results.at(-1)]),
  );
  const failed = Object.keys(results).filter((title) => results[title].status !== 'passed');
  return {
    status,
    failed,
    results,
    output: output + JSON.stringify(Object.values(results).map((result) => result.errors)),
  };
}

function assertStatus({ status, output }, expected) {
  assert.equal(status, expected, output);
}

test('the expected build is installed', () => {
  const wasm = process.argv[2] === 'wasm';
  assert.equal(nativeProgram() === null, wasm);
  assert.equal(npx('gpufilter --version').output.includes('WebAssembly'), wasm);
});

test('types', () => {
  fs.copyFileSync('types.mts', 'types.cts');
  for (const files of ['types.mts types.cts', 'vitest-types.mts'])
    assertStatus(
      npx(`tsc --noEmit --strict --skipLibCheck --module nodenext --types node ${files}`),
      0,
    );
});

test("Playwright: each mode treats missing baselines as Playwright's own matchers do", () => {
  for (const mode of [
    '',
    ...['none', 'missing', 'changed', 'all'].map((name) => ` --update-snapshots=${name}`),
  ]) {
    const [ours, theirs] = ['', '1'].map((BUILT_IN) => {
      remove(...BASELINES);
      const { status, failed } = playwright(`cart${mode}`, { BUILT_IN, RETRIES: mode ? 0 : 1 });
      return { mode, status, failed, written: pictures(...BASELINES) };
    });
    assert.deepEqual(ours, theirs);
    assert.equal(Object.keys(ours.written).length, mode.endsWith('none') ? 0 : 5);
  }
});

test('Playwright: noise passes, and a change fails with its pictures in the report', () => {
  const before = pictures(...BASELINES);
  assertStatus(playwright('cart', { VARIANT: 'noisy' }), 0);
  assertStatus(playwright('cart --ignore-snapshots', { VARIANT: 'edited' }), 0);
  const { failed, results } = playwright('cart --update-snapshots=missing', { VARIANT: 'edited' });
  assert.deepEqual(failed, ['page: twice', 'locator', 'bytes']);
  assert.deepEqual(pictures(...BASELINES), before);

  const [expected, actual, diff] = results.locator.attachments;
  assert.deepEqual(
    [expected.name, actual.name, diff.name],
    ['expected', 'actual', 'diff'].map((role) => `parts/main-${role}.png`),
  );
  const result = compareSync(expected.path, actual.path, { diffImage: true });
  assert.deepEqual(fs.readFileSync(diff.path), result.diffImage);
  assert.match(
    results.locator.error.message,
    new RegExp(`${result.diffPixels} of \\d+ pixels differ`),
  );
  remove('reviewed');
  fs.renameSync('playwright-report', 'reviewed');
  assertStatus(playwright('report'), 0);
});

test('Playwright: -u rewrites what fails, and `all` what differs at all', () => {
  const rewritten = (line, VARIANT) => {
    const before = pictures(...BASELINES);
    assertStatus(playwright(line, { VARIANT }), 0);
    return Object.entries(pictures(...BASELINES)).filter(
      ([file, bytes]) => !bytes.equals(before[file]),
    ).length;
  };
  assert.equal(rewritten('cart -u', 'noisy'), 0);
  assert.equal(rewritten('cart --update-snapshots=all', 'noisy'), 5);
  assert.equal(rewritten('cart -u', 'edited'), 4);
  assert.equal(rewritten('cart', 'edited'), 0);
});

test('Playwright: it waits for a page to hold still', () => {
  const { failed, results, output } = playwright('motion -u');
  assert.deepEqual(failed, ['never settles'], output);
  assert.match(results['never settles'].error.message, /did not hold still/);
  assert.deepEqual(Object.keys(pictures('shots/desk/motion.spec.js')), [
    'shots/desk/motion.spec.js/rest.png',
  ]);
});

test('Jest', () => {
  for (const VARIANT of ['plain', 'noisy', 'edited']) {
    assertStatus(playwright('cart -g locator --update-snapshots=all', { VARIANT }), 0);
    fs.copyFileSync('shots/desk/cart.spec.mjs/parts/main.png', `${VARIANT}.png`);
  }
  const folder = 'jest/__screenshots__/cart.test.js';
  const names = () => Object.keys(pictures(folder)).map((file) => path.relative(folder, file));
  const jest = (options, variant, status, summary) => {
    const run = npx(`jest ${options}`, { SCREENSHOT: `${variant}.png` });
    assertStatus(run, status);
    assert.match(run.output, summary);
  };
  remove(folder);
  jest('--ci', 'plain', 1, /no baseline/);
  assert.ok(names().every((name) => name.startsWith('__failures__')));
  jest('--ci=false', 'plain', 0, /4 written/);
  const written = names();
  assert.match(
    written.join(' '),
    /^cart-looks-right-1.png cart-looks-right-2.png cart-looks-right-\w{6}-1.png lax.png$/,
  );
  jest('--ci', 'noisy', 0, /Snapshots: +4 passed/);
  jest('--ci=false', 'edited', 1, /pixels differ[^]*Snapshots: +2 failed, 1 passed/);
  assert.equal(names().filter((name) => /^__failures__.*-(actual|diff).png/.test(name)).length, 4);
  jest('-u', 'edited', 0, /3 updated/);
  jest('--ci', 'edited', 0, /Snapshots: +4 passed/);
  assert.deepEqual(names(), written);
});

test('Vitest', () => {
  remove('vitest/__screenshots__', '.vitest-attachments');
  assertStatus(npx('vitest run -u'), 0);
  assertStatus(npx('vitest run', { VARIANT: 'noisy' }), 0);
  const edited = npx('vitest run', { VARIANT: 'edited' });
  assertStatus(edited, 1);
  assert.match(edited.output, /pixels differ \(.*screen\d/);
  const find = (pattern) =>
    Object.keys(pictures('vitest/__screenshots__', '.vitest-attachments')).find((file) =>
      pattern.test(file),
    );
  const { diffImage } = compareSync(find(/cart-chromium-linux.png/), find(/-actual/), {
    diffImage: true,
  });
  assert.ok(compareSync(find(/-diff/), diffImage, { metric: 'exact' }).same);
});

test("the manual's workflow writes a summary, whose command accepts the change", () => {
  const manual = fs.readFileSync('node_modules/gpufilter/README.md', 'utf8');
  const step = /npx gpufilter regress .*\n.*/.exec(manual)[0].replace('\n', '');
  const shell = (line) =>
    spawnSync('bash', ['-c', line], { env: { ...process.env, GITHUB_STEP_SUMMARY: 'summary.md' } })
      .status;
  fs.cpSync('plain.png', 'baseline/cart.png');
  fs.cpSync('edited.png', 'actual/cart.png');
  assert.equal(shell(step), 1);
  assert.ok(fs.existsSync('report/index.html'));
  assert.equal(
    shell(/^echo '[^]*?npx gpufilter regress .*/m.exec(fs.readFileSync('summary.md', 'utf8'))[0]),
    0,
  );
  assert.equal(shell(step), 0);
});
