// The same arguments go to `kubectl wait` and to `kube-informers wait`. docs/cli.md lists the differences at the end.
import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ConfigMaps, Pods, Services } from 'kube-informers';
import { expect, test } from 'vitest';
import { connectReal, controlPlane, freshNamespace, userWith } from '../support/real.js';
import { command } from './command.js';

const [cluster, namespace] = await Promise.all([connectReal(), freshNamespace()]);
const reader = await userWith([{ resources: ['configmaps'], verbs: ['get', 'list', 'watch'] }], { namespace });
const labels = { app: 'web' };
await cluster.api(ConfigMaps).create({ metadata: { name: 'a', namespace, labels }, data: { k: 'v', sum: 'a=b' } });
await cluster.api(ConfigMaps).create({ metadata: { name: 'b', namespace } });
await cluster.api(Services).create({ metadata: { name: 'web', namespace, labels }, spec: { ports: [{ port: 80 }] } });
const spec = { containers: [{ name: 'app', image: 'web' }] };
await cluster.api(Pods).create({ metadata: { name: 'web', namespace, labels }, spec });
const conditions = [
  { type: 'Ready', status: 'True' },
  { type: 'Other', status: 'False' },
];
await cluster.api(Pods).patch('web', { status: { conditions } }, { namespace, subresource: 'status' });

function fileWith(...metadatas: object[]): string {
  const path = join(controlPlane.dir, `${namespace}-${metadatas.length}.json`);
  writeFileSync(
    path,
    metadatas.map((metadata) => JSON.stringify({ apiVersion: 'v1', kind: 'ConfigMap', metadata })).join('\n'),
  );
  return path;
}
const WORDS: Record<string, string> = {
  FILE: fileWith({ name: 'a' }, { name: 'b', labels: { only: 'here' } }),
  UNAPPLIED: fileWith({ name: 'a' }, { name: 'b' }, { name: 'absent' }),
  READER: reader.name,
};

/** What each program made of a call: the names for which the goal holds, or `fails`. */
async function outcomes(call: string): Promise<{ kubectl: string; ours: string }> {
  const given = call.split(' ').map((word) => WORDS[word] ?? word);
  const args = ['wait', '--timeout=0', ...given, '-n', namespace, '--kubeconfig', controlPlane.kubeConfig];
  const kubectl = new Promise<string>((resolve) => {
    const more = ['--cache-dir', join(controlPlane.dir, 'kubectl-wait'), '-o', 'name'];
    execFile(join(controlPlane.bin, 'kubectl'), [...args, ...more], (error, stdout) => {
      resolve(error ? 'fails' : (stdout.match(/(?<=\/).*/g) ?? []).sort().join());
    });
  });
  const { code, stdout } = await command([...args, '-o', 'json']);
  const names = () => JSON.parse(stdout).objects.flatMap(({ name }) => name ?? []);
  return { kubectl: await kubectl, ours: code === 0 ? names().sort().join() : 'fails' };
}

const EXISTS = '--for=jsonpath={.metadata.uid}';

test.each([
  ['cm/a --for=jsonpath={.data.k}=v', 'a'],
  ['cm/a --for=jsonpath=data.k="v"', 'a'],
  ['cm/a --for=jsonpath=.data.k=V', 'fails'],
  ['cm/a --for=jsonpath={.data}', 'a'],
  ['cm/a --for=jsonpath={.data.absent}', 'fails'],
  ['cm/a --for=jsonpath={.data}=v', 'fails'],
  ['cm/a --for=jsonpath={.data.k}=', 'fails'],
  ['svc/web --for=jsonpath={.spec.ports[0].port}=80', 'web'],
  ['po/web --for=jsonpath={.status.conditions[?(@.type=="Ready")].status}=True', 'web'],
  ['po/web --for=jsonpath={.status.conditions[*].status}', 'fails'],
  ['cm/a --for=create', 'a'],
  ['cm -l app --for=create', 'a'],
  ['cm/absent --for=create', 'fails'],
  [`cm/a --for=create ${EXISTS}`, 'a'],
  [`-f FILE -l app=web ${EXISTS}`, 'a'],
  [`-f FILE -l only=here ${EXISTS}`, 'fails'],
  [`-f FILE --all ${EXISTS}`, 'a,b'],
  ['-f FILE -l app=none --for=delete', ''],
  [`all -l app=web ${EXISTS}`, 'web,web'],
  [`all,cm -l app=web ${EXISTS}`, 'a,web,web'],
  [`all -l app=none ${EXISTS}`, 'fails'],
  ['all -l app=none --for=delete', ''],
  ['all -l app=none --for=delete --for=create', 'fails'],
  [`all web ${EXISTS}`, 'fails'],
  [`cm/a ${EXISTS} --as READER`, 'a'],
  [`cm/a ${EXISTS} --as stranger`, 'fails'],
  [`cm/a ${EXISTS} --as stranger --as-group staff --as-group system:masters`, 'a'],
  [`cm/a ${EXISTS} --as-group system:masters`, 'fails'],
  [`cm/a ${EXISTS} --request-timeout 60 --timeout=-1s`, 'a'],
])('wait %s', async (call, outcome) => {
  expect(await outcomes(call)).toEqual({ kubectl: outcome, ours: outcome });
});

test.each([
  ['cm/a --for=jsonpath={.data.sum}=a=b', { kubectl: 'fails', ours: 'a' }],
  [`-f UNAPPLIED -l app=web ${EXISTS}`, { kubectl: 'fails', ours: 'a' }],
  [`cm,secrets -l app=web ${EXISTS}`, { kubectl: 'a', ours: 'fails' }],
  [`-f FILE --field-selector metadata.name=a ${EXISTS}`, { kubectl: 'a,b', ours: 'fails' }],
  // Before 1.36, kubectl looks only at the last goal.
  [`cm/a --for=condition=Absent ${EXISTS}`, { kubectl: 'a', ours: 'fails' }],
])('wait %s differs on purpose', async (call, expected) => {
  expect(await outcomes(call)).toEqual(expected);
});
