import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import fc from 'fast-check';
import ts from 'typescript';
import { expect, test } from 'vitest';
import { generateModules } from '../../src/cli/codegen/module.js';
import { command, folderWith } from '../cli/command.js';

const WIDGETS = fileURLToPath(new URL('widgets.yaml', import.meta.url));
const V1 = 'widgetpolicies.v1.codegen.example.com.ts';
const V1BETA1 = 'widgetpolicies.v1beta1.codegen.example.com.ts';
const widgets = readFileSync(WIDGETS, 'utf8');

function crd(spec: object, { kind = 'Foo', plural = 'foos', ...rest }: Record<string, unknown> = {}) {
  const versions = [
    { name: 'v1', served: true, schema: { openAPIV3Schema: { type: 'object', properties: { spec } } } },
  ];
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.example.com` },
    spec: { group: 'example.com', scope: 'Cluster', names: { kind, plural }, versions, ...rest },
  };
}
const generate = (object: Record<string, unknown>) => generateModules([{ object, source: 'test' }])[0]!.text;
const codegen = (stdin: string, out: string, ...flags: string[]) =>
  command(['codegen', '-', '--out', out, ...flags], { stdin });

const USE = `
import type { Manifest, ObjectOf, Resource } from 'kube-informers';
import { Bars, type Bar, type BarInput } from './bars.js';
import { WidgetPolicies, type WidgetPolicy, type WidgetPolicySpec as Spec } from './${V1.replace(/ts$/, 'js')}';
import type { WidgetPolicy as Open } from './${V1BETA1.replace(/ts$/, 'js')}';

type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;
type Field<K extends keyof Spec> = Required<Spec>[K];
export const checks: [
  Same<ObjectOf<typeof WidgetPolicies>, WidgetPolicy>,
  Same<WidgetPolicy['kind'], 'WidgetPolicy'>,
  Same<WidgetPolicy['metadata']['name'], string>,
  Same<Spec['size'], 'small' | 'large'>,
  Same<Spec['replicas'], number | undefined>,
  Same<Field<'note'>, string | null>,
  Same<Field<'port'>, number | string>,
  Same<Field<'limits'>, { readonly [key: string]: number }>,
  Same<Field<'grid'>, readonly (readonly (boolean | null)[])[]>,
  Same<Field<'anything'>, unknown>,
  Same<Field<'values'>['log-level'], string | undefined>,
  Same<Field<'values'>['other'], unknown>,
  Same<Field<'template'>['kind'], string>,
  Same<Open['whatever'], unknown>,
] extends true[] ? 'hold' : 'fail' = 'hold';

export const least: Manifest<WidgetPolicy> = { spec: { size: 'small', marker: {} } };
// @ts-expect-error
export const noSpec: Manifest<WidgetPolicy> = {};
// @ts-expect-error
export const pruned: Spec = { size: 'small', marker: { a: 1 } };
// @ts-expect-error
least.spec.size = 'large';

export const defaulted: Same<Bar['spec']['ports'][number]['protocol'], string> = true;
export const bars: Resource<Bar, BarInput> = Bars;
export const short: Manifest<BarInput> = { spec: { ports: [{ port: 80 }] } };
// @ts-expect-error
export const tooShort: Manifest<BarInput> = { spec: { ports: [{}] } };
`;

test('writes a module for each served version, whose types say what the schema says', async () => {
  const out = folderWith();
  expect(await command(['codegen', WIDGETS, '--out', out])).toMatchObject({ code: 0, stderr: '' });
  expect(readdirSync(out)).toEqual([V1, V1BETA1]);

  const odd = {
    KubeObject: 'kubeobjects',
    class: 'classes',
    'my-kind': 'my-kinds',
    Partial: 'partials',
    Sheep: 'sheep',
  };
  const embedded = { type: 'object', 'x-kubernetes-embedded-resource': true };
  for (const [kind, plural] of Object.entries(odd)) {
    writeFileSync(join(out, `${plural}.ts`), generate(crd(embedded, { kind, plural })));
  }
  const allRequired = (properties) => ({ type: 'object', required: Object.keys(properties), properties });
  const items = allRequired({ port: { type: 'integer' }, protocol: { type: 'string', default: 'TCP' } });
  const bars = crd({}, { kind: 'Bar', plural: 'bars' });
  bars.spec.versions[0].schema.openAPIV3Schema = allRequired({
    spec: allRequired({ ports: { type: 'array', items } }),
  });
  writeFileSync(join(out, 'bars.ts'), generate(bars));
  writeFileSync(join(out, 'use.ts'), USE);
  const files = readdirSync(out).map((name) => join(out, name));
  const program = ts.createProgram(files, {
    strict: true,
    noUnusedLocals: true,
    module: ts.ModuleKind.Preserve,
    lib: ['lib.es2023.d.ts'],
    types: [],
    // All that generated code imports is in this folder, which compiles in a fraction of the time of the whole.
    paths: { 'kube-informers': [fileURLToPath(new URL('../../src/objects/resources/index.ts', import.meta.url))] },
  });
  const problems = files
    .map((file) => program.getSourceFile(file))
    .flatMap((file) => [...program.getSyntacticDiagnostics(file), ...program.getSemanticDiagnostics(file)]);
  expect(
    problems.map(({ file, messageText }) => [file?.fileName, ts.flattenDiagnosticMessageText(messageText, ' ')]),
  ).toEqual([]);
});

test('keeps descriptions, defaults and deprecations as comments', async () => {
  const out = folderWith();
  await codegen(widgets, out);
  const text = readFileSync(join(out, V1), 'utf8');
  expect(text).toContain(
    '  /**\n   * How large a widget is.\n   *\n   * Large ones cost more.\n   */\n  readonly size:',
  );
  expect(text).toContain('  /** @defaultValue `1` */\n  readonly replicas?:');
  expect(readFileSync(join(out, V1BETA1), 'utf8')).toContain(
    ' * @deprecated Use v1.\n */\nexport const WidgetPolicies',
  );
});

test('no text in a CRD becomes code, a directive or a control character', () => {
  const pieces = [
    '*/',
    '/*',
    '*',
    '/',
    '\n',
    '\r',
    '\u2028',
    '\u202e',
    '\x1b',
    '\\',
    "'",
    '`',
    '${',
    '@ts-ignore',
    'a',
    ';',
    '__proto__',
    '\ud800',
    '$&',
  ];
  const text = fc.array(fc.constantFrom(...pieces), { maxLength: 6 }).map((parts) => parts.join(''));
  fc.assert(
    fc.property(text, text, text, (description, name, choice) => {
      const field = { type: 'string', description, enum: [choice], default: choice };
      const code = generate(crd({ type: 'object', description, properties: { [name]: field } }));
      const file = ts.createSourceFile('foo.ts', code, ts.ScriptTarget.Latest);
      const { parseDiagnostics, commentDirectives } = file as unknown as Record<string, unknown>;
      expect([parseDiagnostics, commentDirectives, file.statements.length]).toEqual([[], undefined, 4]);
      const { members } = (file.statements[3] as ts.TypeAliasDeclaration).type as ts.TypeLiteralNode;
      expect([...members]).toMatchObject([{ name: { text: name }, type: { literal: { text: choice } } }]);
      expect(code.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\p{Cs}\u2028\u202e]/u);
    }),
    { seed: 7, numRuns: 500 },
  );
});

test('the order of fields in the file does not matter', () => {
  const [a, b] = [{ type: 'string' }, { type: 'integer' }];
  expect(generate(crd({ type: 'object', properties: { b, a } }))).toBe(
    generate(crd({ type: 'object', properties: { a, b } })),
  );
});

test('--check writes nothing, and fails for a missing, changed or leftover file', async () => {
  const out = folderWith();
  expect(await codegen(widgets, out, '--check')).toMatchObject({ code: 1, stderr: expect.stringContaining(V1) });
  expect(readdirSync(out)).toEqual([]);

  await codegen(widgets, out);
  writeFileSync(join(out, V1), readFileSync(join(out, V1), 'utf8').replaceAll('\n', '\r\n'));
  expect(await codegen(widgets, out, '--check')).toMatchObject({ code: 0, stderr: '' });

  const changed = await codegen(widgets.replace('[small, large]', '[small]'), out, '--check');
  expect(changed).toMatchObject({ code: 1, stderr: expect.stringContaining(V1) });
  expect(changed.stderr).not.toContain(V1BETA1);
  const retired = await codegen(widgets.replace('served: true', 'served: false'), out, '--check');
  expect(retired).toMatchObject({ code: 1, stderr: expect.stringContaining(V1BETA1) });
});

test('removes the module of a version that is no longer served, and no other file', async () => {
  const out = folderWith({ 'mine.ts': '' });
  await codegen(JSON.stringify(crd({ type: 'string' })), out);
  await codegen(widgets, out);
  writeFileSync(join(out, 'copy.ts'), readFileSync(join(out, V1BETA1)));
  const { stdout } = await codegen(widgets.replace('served: true', 'served: false'), out);
  expect(stdout).toBe(`removed ${join(out, V1BETA1)}\n`);
  expect(readdirSync(out)).toEqual(['copy.ts', 'foos.v1.example.com.ts', 'mine.ts', V1]);
});

test('does not overwrite a file that somebody wrote', async () => {
  const out = folderWith({ [V1BETA1]: '// mine' });
  expect(await codegen(widgets, out)).toMatchObject({ code: 2, stderr: expect.stringContaining('was not generated') });
  expect(readdirSync(out)).toEqual([V1BETA1]);
});

const nested = (depth: number): object =>
  depth === 0 ? { type: 'string' } : { type: 'object', properties: { a: nested(depth - 1) } };

test.each([
  [[{ ...crd({}), kind: 'Pod' }], /no CustomResourceDefinition/],
  [
    [{ ...crd({}), apiVersion: 'apiextensions.k8s.io/v1beta1' }],
    /input:1: apiVersion must be apiextensions.k8s.io\/v1/,
  ],
  [[crd({}, { plural: '../foos' })], /input:1: .*plural must be/],
  [[crd({}, { scope: 'namespaced' })], /input:1: spec.scope must be/],
  [[crd({}, { versions: [{ name: 'v1' }] })], /spec.versions\[0\].served must be/],
  [[crd({}, { versions: [{ name: 'v1', served: false }] })], /None of the CRDs serves/],
  [[crd({ type: 'object', properties: { a: { type: 'int' } } })], /v1.spec.a has a type other than/],
  [[crd(nested(101))], /nests more than 100 levels/],
  [
    [crd({ type: 'string' }), crd({ type: 'integer' })],
    /input:2: standard input:1 defines the same resource differently/,
  ],
])('refuses what it cannot generate, and writes nothing (%#)', async (objects, message) => {
  const out = folderWith();
  const result = await codegen(objects.map((object) => JSON.stringify(object)).join('\n'), out);
  expect(result).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
  expect(readdirSync(out)).toEqual([]);
});
