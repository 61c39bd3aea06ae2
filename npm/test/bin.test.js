// The command, whose WebAssembly build has file handling of its own.
'use strict';

const assert = require('node:assert/strict');
const { execFileSync, spawnSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');

const { Process, allCalls } = require('../gpufilter/lib/wasi.js');
const { blank, painted, png } = require('./images.js');
const { NATIVE, temporaryFolder } = require('./support.js');

const before = png(blank(40, 30));
const after = png(painted(blank(40, 30), { x: 10, y: 20, width: 12, height: 5 }));

function makeFiles(t, files) {
  const folder = temporaryFolder(t);
  for (const [name, bytes] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    fs.writeFileSync(path.join(folder, name), bytes);
  }
  return folder;
}

function gpufilter(program, cwd, line, input) {
  const bin = path.join(__dirname, '../gpufilter/bin/gpufilter.js');
  const env = { ...process.env, GPUFILTER_PROGRAM: program };
  const { status, stdout, stderr } = spawnSync(process.execPath, [bin, ...line.split(' ')], {
    cwd,
    env,
    input,
    encoding: 'utf8',
  });
  return { status, stdout, stderr };
}

function listFiles(folder) {
  return fs.readdirSync(folder, { recursive: true }).sort();
}

test('a suite is judged, reported and accepted alike', (t) => {
  const jpeg = execFileSync(NATIVE, ['convert', '-', '-', '--format', 'jpeg'], { input: after });
  const files = {
    'base/same.png': before,
    'base/shop/cart.png': before,
    'base/gone/old.png': before,
    'base/lax.png': before,
    'new/same.png': before,
    'new/shop/cart.png': after,
    'new/more/é.jpg': jpeg,
    'new/lax.png': after,
    'rules.json': '{"version": 1, "rules": [{"glob": "lax.png", "max-diff-pixels": 100}]}',
  };
  const [native, wasm] = [NATIVE, 'wasm'].map((program) => {
    const folder = makeFiles(t, files);
    const run = (options, input) =>
      gpufilter(program, folder, `regress base new --config rules.json ${options}`, input);
    const judged = run('--report report --markdown summary.md');
    const summary = fs.readFileSync(path.join(folder, 'summary.md'), 'utf8');
    const { fingerprint } = JSON.parse(run('--json').stdout).images.find(
      (image) => image.path === 'shop/cart.png',
    );
    const accepted = run('--update --accept -', `${fingerprint} shop/cart.png\n`);
    const cart = fs.readFileSync(path.join(folder, 'base/shop/cart.png'));
    const statuses = [judged, accepted, run('--update --prune'), run('--json')].map(
      ({ status }) => status,
    );
    return { statuses, stderr: judged.stderr, summary, cart, files: listFiles(folder) };
  });
  assert.deepEqual(wasm, native);
  assert.deepEqual([wasm.statuses[0], wasm.statuses[3], wasm.cart], [1, 0, after]);
  assert.match(wasm.summary, /npx gpufilter regress/);
});

test('WebAssembly replaces only its own diff image, through a link and with its permissions', (t) => {
  const folder = makeFiles(t, { 'a.png': before, 'b.png': after, 'photo.png': before });
  const diff = (rest) => gpufilter('wasm', folder, `diff a.png ${rest}`, after);
  const [photo, link] = ['photo.png', 'link.png'].map((name) => path.join(folder, name));
  assert.match(diff('b.png photo.png').stderr, /not a diff image/);
  assert.match(diff('b.png ./b.png --overwrite').stderr, /would replace an input/);
  fs.chmodSync(photo, 0o444);
  assert.match(diff('b.png photo.png --overwrite').stderr, /Permission denied/);
  assert.deepEqual(fs.readFileSync(photo), before);

  fs.chmodSync(photo, 0o640);
  fs.symlinkSync('photo.png', link);
  assert.equal(diff('- link.png --overwrite').status, 1);
  assert.ok(
    fs.lstatSync(link).isSymbolicLink() && fs.readFileSync(photo).includes('gpufilter diff'),
  );
  assert.equal(fs.statSync(photo).mode & 0o777, 0o640);
  assert.equal(diff('a.png photo.png').status, 0);
  assert.deepEqual(listFiles(folder), ['a.png', 'b.png', 'link.png']);
});

test('WebAssembly says which commands it has', () => {
  const { status, stderr } = gpufilter('wasm', '.', 'sobel a.png b.png');
  assert.equal(status, 2);
  assert.match(stderr, /diff or regress/);
});

test('every system call that the module can reach is there', () => {
  const unreachable = ['fd_fdstat_set_flags', 'fd_pwrite', 'poll_oneoff'];
  const module = new WebAssembly.Module(
    fs.readFileSync(path.join(__dirname, '../gpufilter/lib/gpufilter.wasm')),
  );
  const calls = allCalls(new Process([], []));
  const lacking = WebAssembly.Module.imports(module).filter(
    ({ name }) => !(name in calls || name.startsWith('gf_') || unreachable.includes(name)),
  );
  assert.deepEqual(lacking, []);
});
