// Runs the WebAssembly build as one would a program. Each run has a memory of its own.
'use strict';

const fs = require('node:fs');
const path = require('node:path');

const { Process, importsFor } = require('./wasi.js');

const EXIT_ERROR = 2;

/** @type {WebAssembly.Module | undefined} */
let compiled;

/**
 * @param {Process} p
 * @returns {number} the exit status
 */
function start(p) {
  compiled ??= new WebAssembly.Module(fs.readFileSync(path.join(__dirname, 'gpufilter.wasm')));
  const { exports } = new WebAssembly.Instance(compiled, importsFor(compiled, p));
  p.memory = /** @type {WebAssembly.Memory} */ (exports.memory);
  try {
    /** @type {Function} */ (exports._start)();
    return 0;
  } catch (error) {
    const { status, message } = /** @type {Error & {status?: number}} */ (error);
    if (status !== undefined) return status;
    const line = Buffer.from(`gpufilter: ${message}\n`);
    if (p.captured) p.captured[2].push(line);
    else fs.writeSync(2, line);
    return EXIT_ERROR;
  } finally {
    p.closeAll();
  }
}

/**
 * On this process's own streams.
 * @param {string[]} args
 * @param {NodeJS.ProcessEnv} env
 */
function runAttached(args, env) {
  const variables = Object.entries(env).map(([name, value]) => `${name}=${value}`);
  return start(new Process(['gpufilter', ...args], variables));
}

/**
 * @param {string[]} args
 * @returns {import('./program.js').Outcome}
 */
function runCaptured(args) {
  /** @type {Buffer[][]} */
  const captured = [[], [], []];
  const status = start(new Process(['gpufilter', ...args], [], captured));
  const [, stdout, stderr] = captured.map((parts) => Buffer.concat(parts).toString());
  return { status, stdout, stderr };
}

module.exports = { runAttached, runCaptured };
