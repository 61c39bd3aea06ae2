// For all of the repository's JavaScript. Patterns start at its root, where scripts/lint-npm runs.
import js from '@eslint/js';
import globals from 'globals';

export default [
  js.configs.recommended,
  { rules: { eqeqeq: 'error', 'no-var': 'error', 'prefer-const': 'error' } },
  { files: ['npm/**/*.js'], languageOptions: { sourceType: 'commonjs', globals: globals.node } },
  { files: ['npm/**/*.mjs'], languageOptions: { globals: globals.node } },
  { files: ['npm/proof/project/jest/*'], languageOptions: { globals: globals.jest } },
  {
    files: ['tools/suite/**/*.js', 'npm/proof/project/vitest/*.test.mjs'],
    languageOptions: { globals: globals.browser },
  },
];
