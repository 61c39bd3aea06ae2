// What the matchers share.
'use strict';

const crypto = require('node:crypto');
const fs = require('node:fs');
const path = require('node:path');

const { formatArea } = require('./compare.js');

const SHOWN_REGIONS = 6;

/** @param {import('../index.js').Comparison['moves'][number]} move */
function describeMove({ lines, from, by }) {
  const [back, forth] = lines === 'rows' ? ['up', 'down'] : ['left', 'right'];
  return `The ${lines} from ${from} moved ${by < 0 ? back : forth} by ${Math.abs(by)}.`;
}

/** @param {import('../index.js').Comparison} result */
function describeFailure({ a, b, diffPixels, comparedPixels, metric, moves, regions, ssim, psnr }) {
  const share = Number(((100 * diffPixels) / Math.max(comparedPixels, 1)).toPrecision(3));
  const measures =
    ssim === undefined ? '' : `; SSIM ${ssim.toFixed(6)}, PSNR ${psnr.toFixed(2)} dB`;
  const lines = [
    `${diffPixels} of ${comparedPixels} pixels differ (${share}%, ${metric})${measures}.`,
  ];
  if (a.width !== b.width || a.height !== b.height)
    lines.push(`The size was ${a.width}x${a.height}, and is ${b.width}x${b.height}.`);
  lines.push(...moves.map(describeMove));
  const shown = regions.slice(0, SHOWN_REGIONS).map(formatArea).join(' ');
  if (shown) lines.push(`Regions: ${shown}${regions.length > SHOWN_REGIONS ? ' ...' : ''}`);
  return lines.join('\n');
}

/**
 * @param {Uint8Array} file
 * @returns {string | undefined}
 */
function extensionOf(file) {
  const head = Buffer.from(file.subarray(0, 12)).toString('latin1');
  if (head.startsWith('\x89PNG')) return '.png';
  if (head.startsWith('\xFF\xD8\xFF')) return '.jpg';
  return head.startsWith('RIFF') && head.endsWith('WEBP') ? '.webp' : undefined;
}

/**
 * The file appears whole, so a run that is killed spoils no baseline. A link is written through.
 * @param {string} file
 * @param {Uint8Array} bytes
 */
function save(file, bytes) {
  const target = fs.existsSync(file) ? fs.realpathSync(file) : file;
  const draft = path.join(path.dirname(target), `.gpufilter-${crypto.randomUUID()}.tmp`);
  fs.mkdirSync(path.dirname(target), { recursive: true });
  try {
    fs.writeFileSync(draft, bytes);
    fs.renameSync(draft, target);
  } finally {
    fs.rmSync(draft, { force: true });
  }
}

/**
 * @template {object} Options
 * @param {Options} defaults
 * @param {unknown} nameOrOptions
 * @param {Options} [options]
 * @returns {Options}
 */
function mergeArguments(defaults, nameOrOptions, options) {
  const named = typeof nameOrOptions === 'string' || Array.isArray(nameOrOptions);
  return Object.assign({}, defaults, named ? { name: nameOrOptions } : nameOrOptions, options);
}

module.exports = { describeFailure, extensionOf, mergeArguments, save };
