'use strict';

const { compare, compareSync } = require('./compare.js');
const { nativeProgram } = require('./program.js');

module.exports = { compare, compareSync, nativeProgram };
