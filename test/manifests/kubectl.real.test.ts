import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { readManifests } from 'kube-informers/manifests';
import { expect, test } from 'vitest';
import { controlPlane } from '../support/real.js';

const SCALARS =
  `yes No ON off y N True FALSE tRUE yES ~ null Null NULL nULL 0 -0 +1 007 0644 -0644 089 0o17 0x1F -0x1f 0X1F
  0b101 1_000 _1 1_ 0x_1 1.5 1. .5 -.5 +.5 1e3 1E-3 1e+3 1.0e3 1_0.5 e1 1e 1234e567 1.2.3 1.10 . + --1 0x 0b2 12:30
  1:2:3 2024-01-02 2024-01-02T03:04:05Z 100m 1Gi = a#b a:b inf nan`.split(/\s+/);

/** Each is the `spec` of an object. */
const SPECS = [
  SCALARS.map((scalar) => `- ${scalar}`).join('\n'),
  '- !!str 1\n- !!int "2"\n- !!float 3\n- !!bool "yes"\n- !!null ""\n- !!binary aGk=\n- !custom text\n- !!timestamp 2024-01-02',
  'name: "flags"#comment\nlist: [a]#comment\nmap: {a: 1}#comment\nsingle: \'a\'#comment\nblock: |#comment\n  text',
  "text: \"one\ntwo\n\nthree\"\nnext: 'it''s\nmore'\nafter: |\n  block\nlast: 1",
  'list:\n- name: "a \\"\nb: c"\n  "quoted key": |\n    block\n  other: "x\\\ny"\n- plain\n  continued',
  'a:\n  args: [\n  "x",\n  [y,\n  ],\n  {k: v,\nl: "m\nn"}\n  ]\n  b: [\n    1\n]\n  c: {\n  d: e # note\n  }\nz: 1',
  'a: |\n  "not a quote\n  [nor a list\nb: >-\n  \'folded\n  text\nc: it\'s "plain\nd: 1',
  'base: &base { a: 1, b: 1 }\nmore: &more { b: 2, c: 2 }\nlate: { a: 0, <<: *base }\nearly: { <<: *base, a: 0 }\nboth: { <<: [*base, *more] }',
  'a: &x 1\nb: *x\nc: &x [2]\nd: *x\n&k key: 1\nother: { *k : 2 }',
  'a: 1\na: 2\n80: http\nempty:\npairs: [a: 1, b]\nbare: { a, b: }\ntab:\tvalue\n"<<": text',
];

test('reads YAML to the same values as kubectl', async () => {
  const text = SPECS.map(
    (spec, index) =>
      `apiVersion: example.com/v1\nkind: Sample\nmetadata:\n  name: s${index}\nspec:\n${spec.replace(/^/gm, '  ')}\n`,
  ).join('---\n');
  const args = [
    '--kubeconfig',
    controlPlane.kubeConfig,
    'label',
    '--local',
    '-f',
    '-',
    'a=b',
    '-o',
    'jsonpath={.spec}{"\\n"}',
  ];
  const printed = execFileSync(join(controlPlane.bin, 'kubectl'), args, { input: text, encoding: 'utf8' });
  const theirs = printed
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

  const ours = await readManifests('-', { stdin: Readable.from([text]) });
  expect(ours).toHaveLength(SPECS.length);
  expect(ours.map(({ spec }) => spec)).toEqual(theirs);
});
