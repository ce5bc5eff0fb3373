import js from '@eslint/js';
import { defineConfig, globalIgnores } from 'eslint/config';
import ts from 'typescript-eslint';

/** The modules of `src/`, lowest first. A module imports only from the rows above its own. */
const LAYERS = [
  ['base/errors', 'base/time'],
  ['base/arguments', 'base/cancellation', 'base/diagnostics'],
  ['base/formats'],
  ['objects/resources', 'client/connection', 'client/codec'],
  ['objects/selectors', 'objects/diff', 'client/transport'],
  ['objects/readiness', 'client/cluster', 'caches/store'],
  ['client/watch-stream'],
  ['caches/reflector'],
  ['caches/cache'],
  ['caches/informer'],
  ['caches/compose', 'wait', 'declared'],
  ['manifests', 'logs'],
  ['controller', 'webhooks'],
  ['operations', 'rxjs', 'metrics', 'testing'],
  ['cli'],
];

const layerRules = LAYERS.flatMap((row, level) =>
  row.map((module) => {
    const others = LAYERS.slice(level)
      .flat()
      .filter((other) => other !== module);
    // A module of the same group is imported without the group's name.
    const forbidden = others.map((other) => other.replace(/^(\w+\/)/, '($1)?'));
    const pattern = {
      regex: `^((\\.\\./)+(${[...forbidden, 'index\\.js'].join('|')})(/|$)|kube-informers)`,
      message: `Imports run one way: "${module}" may use only the layers beneath it.`,
    };
    return { files: [`src/${module}/**`], rules: { 'no-restricted-imports': ['error', { patterns: [pattern] }] } };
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
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    rules: {
      '@typescript-eslint/consistent-type-imports': 'error',
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      // Whatever waits rejects with `signal.reason`, which can be any value.
      '@typescript-eslint/prefer-promise-reject-errors': ['error', { allowThrowingUnknown: true }],
    },
  },
  {
    rules: {
      '@typescript-eslint/no-unused-vars': [
        'error',
        { ignoreRestSiblings: true, varsIgnorePattern: '^_', argsIgnorePattern: '^_' },
      ],
    },
  },
  layerRules,
);
