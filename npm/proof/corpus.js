// node corpus.js CORPUS [SEEDS] holds the WebAssembly build to the program, on real files and random ones.
'use strict';

const fs = require('node:fs');
const path = require('node:path');

const { assertAgreement, assertRandomAgreement } = require('../test/support.js');

const [corpus, seeds = 1000] = process.argv.slice(2);
const METRICS = [{}, { metric: 'screen1' }, { metric: 'yiq' }, { metric: 'exact', ssim: true }];

function list(folder) {
  const names = fs.readdirSync(path.join(corpus, folder), { recursive: true }).sort();
  return names
    .filter((name) => /\.(png|jpg)$/.test(name))
    .map((name) => path.join(corpus, folder, name));
}

const lettered = (files) =>
  files.filter((file) => file.endsWith('-a.png')).map((a) => [a, a.replace(/a\.png$/, 'b.png')]);
const withBase = (files) => files.map((b) => [b.replace(/(dark|light)-[^/]*$/, '$1-base.png'), b]);
const neighbours = (files) => files.map((a, i) => [a, files[(i + 1) % files.length]]);

function report(title, checks) {
  const counts = { passed: 0, failed: 0, refused: 0, disagreed: 0 };
  for (const check of checks) {
    try {
      const { error, same } = check();
      counts[error ? 'refused' : same ? 'passed' : 'failed']++;
    } catch (error) {
      console.error(error.message);
      counts.disagreed++;
    }
  }
  console.log(
    `${title}: ${checks.length} comparisons;`,
    Object.entries(counts)
      .map(([name, n]) => `${n} ${name}`)
      .join(', '),
  );
  if (counts.disagreed || !checks.length) process.exitCode = 1;
}

const FOLDERS = {
  pngsuite: neighbours,
  jpeg: neighbours,
  pairs: lettered,
  screens: withBase,
  'real-screens': lettered,
};
for (const [folder, pairUp] of Object.entries(FOLDERS)) {
  report(
    folder,
    pairUp(list(folder)).flatMap(([a, b]) =>
      METRICS.map((options) => () => assertAgreement(a, b, options, `${a} ${b}`)),
    ),
  );
}
report(
  'random',
  Array.from(
    { length: Number(seeds) },
    (_, i) => () => assertRandomAgreement(1000 + i, i % 10 ? 96 : 400),
  ),
);
