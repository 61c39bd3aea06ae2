#!/usr/bin/env node
'use strict';

const { spawn } = require('node:child_process');

const { nativeProgram } = require('../lib/program.js');
const { runAttached } = require('../lib/webassembly.js');

/** @type {NodeJS.Signals[]} */
const STOPPING_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'];

/**
 * @param {string} program
 * @param {string[]} args
 * @param {NodeJS.ProcessEnv} env
 */
function runNative(program, args, env) {
  const child = spawn(program, args, { stdio: 'inherit', env });
  // A terminal sends Ctrl-C to both processes, and the program would take a second for impatience.
  for (const signal of STOPPING_SIGNALS)
    process.on(signal, () => (signal === 'SIGINT' && process.stderr.isTTY) || child.kill(signal));
  child.on('error', (error) => {
    console.error(`gpufilter: cannot run ${program}: ${error.message}`);
    process.exitCode = 2;
  });
  child.on('exit', (status, signal) => {
    process.exitCode = status ?? 2;
    if (signal) process.removeAllListeners(signal).kill(process.pid, signal);
  });
}

const args = process.argv.slice(2);
const env = { GPUFILTER_COMMAND: 'npx gpufilter', ...process.env }; // for commands in reports
const program = nativeProgram();
if (program) runNative(program, args, env);
else process.exitCode = runAttached(args, env);
