// Finds the native program, and runs it or else the WebAssembly build.
'use strict';

const childProcess = require('node:child_process');

const { version } = require('../package.json');
const webassembly = require('./webassembly.js');

/** @typedef {{status: number, stdout: string, stderr: string}} Outcome */

/** @type {string | null | undefined} */
let installed;

/** Older package managers install it whatever the C library, and it needs glibc 2.28. */
function findInstalled() {
  let file;
  try {
    file = require.resolve(`@gpufilter/${process.platform}-${process.arch}/gpufilter`);
  } catch {
    return null;
  }
  const { stdout } = childProcess.spawnSync(file, ['--version'], { encoding: 'utf8' });
  return stdout === `gpufilter ${version}\n` ? file : null;
}

/** The native program's path, or null for WebAssembly. */
function nativeProgram() {
  const chosen = process.env.GPUFILTER_PROGRAM;
  if (chosen) return chosen === 'wasm' ? null : chosen;
  if (installed === undefined) installed = findInstalled();
  return installed;
}

/**
 * A slim system may have no Little CMS for the program to load. The WebAssembly build has its own.
 * @param {Outcome} outcome
 */
function lacksColourLibrary({ status, stderr }) {
  return status === 2 && stderr.includes('this needs Little CMS');
}

/**
 * @param {string} program
 * @param {string[]} args
 * @param {{status: unknown, signal?: string | null, error?: Error | null, stdout: string, stderr: string}} ended
 * @returns {Outcome}
 */
function conclude(program, args, { status, signal, error, stdout, stderr }) {
  if (signal) throw new Error(`gpufilter: ${program} was ended by ${signal}`);
  if (typeof status !== 'number')
    throw new Error(`gpufilter: cannot run ${program}: ${error?.message}`);
  const outcome = { status, stdout, stderr };
  return lacksColourLibrary(outcome) ? webassembly.runCaptured(args) : outcome;
}

/**
 * @param {string[]} args
 * @returns {Outcome}
 */
function runSync(args) {
  const program = nativeProgram();
  if (!program) return webassembly.runCaptured(args);
  return conclude(program, args, childProcess.spawnSync(program, args, { encoding: 'utf8' }));
}

/**
 * @param {string[]} args
 * @returns {Promise<Outcome>}
 */
async function run(args) {
  const program = nativeProgram();
  if (!program) return webassembly.runCaptured(args);
  const ended = await new Promise((resolve) => {
    childProcess.execFile(program, args, (error, stdout, stderr) =>
      resolve({ status: error ? error.code : 0, signal: error?.signal, error, stdout, stderr }),
    );
  });
  return conclude(program, args, ended);
}

module.exports = { nativeProgram, run, runSync };
