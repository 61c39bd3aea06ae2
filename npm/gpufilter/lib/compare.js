// Puts a comparison to `gpufilter diff --json`, which holds all the rules.
'use strict';

const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { fileURLToPath } = require('node:url');

const { encodePam } = require('./pam.js');
const { run, runSync } = require('./program.js');

/** @import {Area, CompareOptions, Comparison, Image} from '../index.js' */

const VALUES = {
  metric: 'metric',
  tolerance: 'tolerance',
  threshold: 'threshold',
  maxDiffPixels: 'max-diff-pixels',
  maxDiffRatio: 'max-diff-ratio',
  maxDiffPixelRatio: 'max-diff-ratio',
  maxSizeDiff: 'max-size-diff',
  minPsnr: 'min-psnr',
  minSsim: 'min-ssim',
};
const FLAGS = { includeAntialiasing: 'include-antialiasing', ssim: 'ssim', srgb: 'srgb' };
const OPTION_NAMES = [...Object.keys({ ...VALUES, ...FLAGS }), 'ignore', 'maskImage'];

/**
 * A misspelt limit would otherwise change verdicts in silence.
 * @param {object} options
 * @param {string[]} [others] the names that the caller takes, besides those of `Options`
 */
function checkOptions(options, others = []) {
  if (typeof options !== 'object' || options === null)
    throw new TypeError(`gpufilter: the options must be an object, not ${options}`);
  const known = [...OPTION_NAMES, ...others];
  const unknown = Object.keys(options).find((name) => !known.includes(name));
  if (unknown)
    throw new TypeError(`gpufilter: unknown option ${unknown}; choose from ${known.join(', ')}`);
}

/** @param {Area | string} area */
function formatArea(area) {
  if (typeof area === 'string') return area;
  if (![area?.x, area?.y, area?.width, area?.height].every(Number.isFinite))
    throw new TypeError(
      `gpufilter: an area to ignore needs x, y, width and height, not ${JSON.stringify(area)}`,
    );
  const [x, y] = [Math.floor(area.x), Math.floor(area.y)];
  const size = `${Math.ceil(area.x + area.width) - x}x${Math.ceil(area.y + area.height) - y}`;
  return `${size}+${x}+${y}`.replaceAll('+-', '-');
}

/** @param {CompareOptions} options */
function formatOptions(options) {
  if (options.maxDiffRatio !== undefined && options.maxDiffPixelRatio !== undefined)
    throw new TypeError(
      'gpufilter: maxDiffRatio and maxDiffPixelRatio are one option; give either',
    );
  /** @type {Record<string, unknown>} */
  const given = { ...options, metric: options.metric ?? 'screen' };
  const values = Object.entries(VALUES).filter(([name]) => given[name] !== undefined);
  return [
    ...values.map(([name, word]) => `--${word}=${given[name]}`),
    ...Object.entries(FLAGS).flatMap(([name, word]) => (given[name] ? [`--${word}`] : [])),
    ...[options.ignore ?? []].flat().map((area) => `--ignore=${formatArea(area)}`),
  ];
}

/** A folder for buffers and the diff picture, made only if there are any. */
class Scratch {
  directory = '';

  /** @param {string} name */
  path(name) {
    this.directory ||= fs.mkdtempSync(path.join(os.tmpdir(), 'gpufilter-'));
    return path.join(this.directory, name);
  }

  /**
   * Jest's tests have globals of their own, so `instanceof` is no use.
   * @param {Image} image
   * @param {string} name what messages call it, unless it has a path
   */
  pathOf(image, name) {
    if (typeof image === 'string') return image === '-' ? './-' : image;
    if (typeof image === 'object' && image !== null) {
      if ('href' in image) return fileURLToPath(image.href);
      const bytes = ArrayBuffer.isView(image)
        ? image
        : ArrayBuffer.isView(image.data) && encodePam(image);
      if (bytes) {
        fs.writeFileSync(this.path(name), bytes);
        return this.path(name);
      }
    }
    throw new TypeError(
      `gpufilter: ${name} must be a path, a file's bytes, or {width, height, data}`,
    );
  }

  /** @param {string} message */
  hidePaths(message) {
    return this.directory ? message.replaceAll(this.directory + path.sep, '') : message;
  }

  remove() {
    if (this.directory) fs.rmSync(this.directory, { recursive: true, force: true });
  }
}

/**
 * @param {Scratch} scratch
 * @param {Image} a
 * @param {Image} b
 * @param {CompareOptions} options
 * @param {string} picture the diff picture's name, whose extension is its format
 */
function formatCommand(scratch, a, b, options, picture) {
  checkOptions(options, ['diffImage']);
  const mask =
    options.maskImage === undefined
      ? []
      : [`--mask=${scratch.pathOf(options.maskImage, 'maskImage')}`];
  const files = [scratch.pathOf(a, 'image a'), scratch.pathOf(b, 'image b')];
  if (options.diffImage) files.push(scratch.path(picture));
  return ['diff', '--json', ...formatOptions(options), ...mask, '--', ...files];
}

/**
 * @param {Scratch} scratch
 * @param {import('./program.js').Outcome} outcome
 * @param {CompareOptions} options
 * @param {string} picture
 * @returns {Comparison}
 */
function parseOutcome(scratch, { status, stdout, stderr }, options, picture) {
  if (status > 1 || !stdout)
    throw new Error(
      scratch.hidePaths(stderr.trim()) || `gpufilter: it ended with status ${status}`,
    );
  const fields = Object.entries(JSON.parse(stdout)).map(([key, value]) => [
    key.replace(/_(.)/g, (_, letter) => letter.toUpperCase()),
    value,
  ]);
  const result = Object.fromEntries(fields);
  result.psnr ??= Infinity;
  if (options.diffImage && !result.same) result.diffImage = fs.readFileSync(scratch.path(picture));
  return result;
}

/**
 * @param {Image} a
 * @param {Image} b
 * @param {CompareOptions} options
 * @param {string} picture
 */
async function compareAndDraw(a, b, options, picture) {
  const scratch = new Scratch();
  try {
    return parseOutcome(
      scratch,
      await run(formatCommand(scratch, a, b, options, picture)),
      options,
      picture,
    );
  } finally {
    scratch.remove();
  }
}

/** @type {typeof import('../index.js').compare} */
function compare(a, b, options = {}) {
  return compareAndDraw(a, b, options, 'diff.png');
}

/** @type {typeof import('../index.js').compareSync} */
function compareSync(a, b, options = {}) {
  const scratch = new Scratch();
  try {
    return parseOutcome(
      scratch,
      runSync(formatCommand(scratch, a, b, options, 'diff.png')),
      options,
      'diff.png',
    );
  } finally {
    scratch.remove();
  }
}

module.exports = { checkOptions, compare, compareAndDraw, compareSync, formatArea };
