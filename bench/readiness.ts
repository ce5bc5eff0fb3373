// Measures `readiness()` against objects that others have labelled: npm run bench:readiness -- CORPUS.json [--misses]
// A corpus is `{ cases: [{ group, kind, expected, object }] }`, where `expected` is a health as Argo CD words it.
import { readFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { readiness } from 'kube-informers';

interface Case {
  readonly group: string;
  readonly kind: string;
  readonly expected: string;
  readonly object: { readonly status?: object | null };
}

const { positionals, values } = parseArgs({ allowPositionals: true, options: { misses: { type: 'boolean' } } });
const [path] = positionals;
if (path === undefined) {
  console.error('Usage: npm run bench:readiness -- CORPUS.json [--misses]');
  process.exit(2);
}

const { cases } = JSON.parse(readFileSync(path, 'utf8')) as { cases: Case[] };
const judged = cases.map((one) => ({ ...one, ...readiness(one.object) }));
// Other labels, such as Suspended, say neither that a script may go on nor that it must not.
const healthy = judged.filter(({ expected }) => expected === 'Healthy');
const unhealthy = judged.filter(({ expected }) => expected === 'Progressing' || expected === 'Degraded');

function report(name: string, among: typeof judged, states: readonly string[]): void {
  const misses = among.filter(({ state }) => states.includes(state));
  const percent = among.length > 0 ? ((100 * misses.length) / among.length).toFixed(1) : '-';
  console.log(`${name.padEnd(24)}${percent.padStart(5)}%  (${misses.length} of ${among.length})`);
  for (const { kind, group, expected, message } of values.misses ? misses : []) {
    console.log(`  ${kind}.${group} (${expected}): ${message}`);
  }
}

console.log(`${cases.length} objects in ${new Set(cases.map(({ group }) => group)).size} API groups`);
report('Unhealthy called ready', unhealthy, ['ready']);
// A wait passes these too. It holds out for an object that has no status yet, by asking the server about its kind.
const reported = unhealthy.filter(({ object }) => Object.values(object.status ?? {}).flat().length > 0);
report('Unhealthy, but unknown', reported, ['unknown']);
report('Healthy held back', healthy, ['waiting', 'failed']);
report('Unknown', [...healthy, ...unhealthy], ['unknown']);
