const js = require('@eslint/js');
const ts = require('typescript-eslint');

// jsii checks the types, with tsc's strict settings. Rules that need them would load aws-cdk-lib's a second time.
module.exports = [
  { ignores: ['lib/', 'src/generated/'] },
  js.configs.recommended,
  ...ts.configs.strict.map((config) => ({ ...config, files: ['src/**/*.ts'] })),
  {
    files: ['**/*.js'],
    languageOptions: { sourceType: 'commonjs', globals: { __dirname: 'readonly', console: 'readonly', process: 'readonly' } },
  },
  { rules: { eqeqeq: 'error', 'prefer-const': 'error', 'no-var': 'error' } },
];
