import js from '@eslint/js';
import { defineConfig, globalIgnores } from 'eslint/config';
import ts from 'typescript-eslint';
import noImportCycles from './.ci/no-import-cycles.mjs';

/** The folders of `src/`, lowest first. A folder imports only from the rows above its own. */
const LAYERS = [
  ['errors', 'time'],
  ['arguments', 'cancellation', 'diagnostics'],
  ['formats'],
  ['resources', 'connection', 'codec'],
  ['selectors', 'transport'],
  ['cluster', 'store', 'readiness'],
  ['watch-stream', 'manifests'],
  ['reflector'],
  ['cache'],
  ['informer'],
  ['compose', 'wait'],
  ['controller', 'webhooks'],
  ['operations', 'rxjs', 'metrics', 'testing', 'codegen'],
  ['cli'],
];

const layerRules = LAYERS.flatMap((row, level) =>
  row.map((folder) => {
    const forbidden = LAYERS.slice(level)
      .flat()
      .filter((other) => other !== folder);
    const pattern = {
      regex: `^((\\.\\./)+(${[...forbidden, 'index\\.js'].join('|')})(/|$)|kube-informers)`,
      message: `Imports run one way: "${folder}" may use only the layers beneath it.`,
    };
    return { files: [`src/${folder}/**`], rules: { 'no-restricted-imports': ['error', { patterns: [pattern] }] } };
  }),
);

export default defineConfig(
  globalIgnores(['dist', 'docs/api', '**/node_modules']),
  js.configs.recommended,
  ts.configs.recommended,
  { rules: { 'no-undef': 'off' } },
  {
    files: ['src/**/*.ts'],
    extends: [ts.configs.strictTypeChecked],
    plugins: { project: { rules: { 'no-import-cycles': noImportCycles } } },
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    rules: {
      'project/no-import-cycles': 'error',
      '@typescript-eslint/consistent-type-imports': 'error',
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      // Whatever waits rejects with `signal.reason`, which can be any value.
      '@typescript-eslint/prefer-promise-reject-errors': ['error', { allowThrowingUnknown: true }],
    },
  },
  { rules: { '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true, varsIgnorePattern: '^_' }] } },
  layerRules,
);
