import { mkdtempSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ConfigMaps, SharedInformerFactory } from 'kube-informers';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { uniqueName } from '../support/access.js';
import { startControlPlane } from '../support/control-plane.js';
import { startFaultProxy } from '../support/fault-proxy.js';
import { until } from '../support/until.js';
import { createUser } from '../support/users.js';
import {
  base64,
  ca,
  configOf,
  createPlugin,
  execCredential,
  keyPairData,
  openAs,
  print,
  project,
  serving,
  useEmptyHome,
  whoAmI,
  write,
} from './fixtures.js';
import { createAuthority, EXPIRED, HIDDEN_HOST } from './pki.js';

useEmptyHome();

// kube-apiserver watches these files, and takes up new ones without a restart.
const serverFiles = mkdtempSync(join(tmpdir(), 'kube-informers-'));
function install(name, content) {
  writeFileSync(join(serverFiles, 'next'), content);
  renameSync(join(serverFiles, 'next'), join(serverFiles, name));
  return join(serverFiles, name);
}
const servingFile = install('serving.pem', serving.cert + serving.key);
const controlPlane = await startControlPlane({
  flags: [
    `--client-ca-file=${install('clients.pem', ca.cert)}`,
    `--tls-sni-cert-key=${servingFile},${servingFile}:${HIDDEN_HOST}`,
  ],
});
afterAll(async () => {
  await controlPlane.stop();
  rmSync(serverFiles, { recursive: true });
});

const entry = { server: controlPlane.url, 'certificate-authority': controlPlane.caFile };
const askAs = (cluster, user) => whoAmI({ kubeConfig: write('probe', configOf(cluster, user)) });
const untilRefused = (code, cluster, user) =>
  until(`the server to answer ${code}`, () =>
    askAs(cluster, user).then(
      () => false,
      (error) => error.code === code,
    ),
  );

/**
 * Starts an informer, and returns a function that cuts it off for a while and expects it to hear of every change all
 * the same. A relist would merge the changes, and a rejected credential that reached the informer would be an error.
 */
async function startWatching(cluster, user) {
  const proxy = await startFaultProxy(controlPlane.url);
  onTestFinished(() => proxy.close());
  const name = uniqueName('counter');
  const path = '/api/v1/namespaces/default/configmaps';
  const informers = new SharedInformerFactory(await openAs({ ...cluster, server: proxy.url }, user));
  const informer = informers.informer(ConfigMaps, { namespace: 'default' });
  const [heard, errors] = [[], []];
  const hear = (type) => (object) => object.metadata.name === name && heard.push(`${type} ${object.data.count}`);
  informer.on('add', hear('add')).on('update', hear('update')).on('delete', hear('delete'));
  informer.on('error', ({ code }) => errors.push(code));
  await informer.synced();
  await informer.caughtUp(await controlPlane.request('POST', path, { metadata: { name }, data: { count: '0' } }));
  const count = (to) => controlPlane.request('PATCH', `${path}/${name}`, { data: { count: String(to) } });

  return async function expectToLoseNothing() {
    await informer.caughtUp(await count(1));
    proxy.refuse();
    for (const to of [2, 3, 4]) await count(to);
    proxy.heal();
    await count(5);
    await expect.poll(() => heard.at(-1)).toBe('update 5');
    expect(heard).toEqual(['add 0', 'update 1', 'update 2', 'update 3', 'update 4', 'update 5']);
    expect(errors.filter((code) => code !== 'CONNECTION')).toEqual([]);
  };
}

test('a token rotates, in a file and behind a plugin', async () => {
  const rules = [{ resources: ['configmaps'], verbs: ['list', 'watch'] }];
  const reader = () => createUser(controlPlane, rules, { namespace: 'default' });
  const [before, after] = [await reader(), await reader()];
  project({ token: before.token });
  const plugin = createPlugin(print(execCredential({ token: '$(cat $HOME/volume/token)' })));
  const checks = [await startWatching(entry, { tokenFile: 'volume/token' }), await startWatching(entry, plugin.user)];

  project({ token: after.token });
  const account = before.name.split(':').at(-1);
  await controlPlane.request('DELETE', `/api/v1/namespaces/kube-system/serviceaccounts/${account}`);
  await untilRefused('UNAUTHORIZED', entry, { token: before.token });

  for (const expectToLoseNothing of checks) await expectToLoseNothing();
  expect(plugin.runs()).toHaveLength(2);
});

test('the client certificate rotates', async () => {
  const [oldCa, newCa] = [await createAuthority('old'), await createAuthority('new')];
  const subject = 'CN=jane, O=system:masters';
  const before = await oldCa.client(subject);
  install('clients.pem', ca.cert + oldCa.cert);
  await until('the old authority to be trusted', () => askAs(entry, keyPairData(before)).catch(() => false));
  project(before);
  const expectToLoseNothing = await startWatching(entry, {
    'client-certificate': 'volume/cert',
    'client-key': 'volume/key',
  });

  project(await newCa.client(subject));
  install('clients.pem', ca.cert + newCa.cert);
  await untilRefused('UNAUTHORIZED', entry, keyPairData(before));

  await expectToLoseNothing();
});

test("the server's authority rotates", async () => {
  const named = { server: controlPlane.url, 'tls-server-name': HIDDEN_HOST };
  const user = { token: controlPlane.token };
  project({ 'ca.crt': ca.cert });
  const expectToLoseNothing = await startWatching({ ...named, 'certificate-authority': 'volume/ca.crt' }, user);

  const newCa = await createAuthority('new');
  const { cert, key } = await newCa.server();
  project({ 'ca.crt': newCa.cert });
  install('serving.pem', cert + key);
  await untilRefused('TLS', { ...named, 'certificate-authority-data': base64(ca.cert) }, user);

  await expectToLoseNothing();
});

test('a client certificate that nobody rotated is named as the cause', async () => {
  expect(await askAs(entry, keyPairData(await ca.client('CN=jane')))).toMatchObject({ username: 'jane' });
  const expired = keyPairData(await ca.client('CN=jane', EXPIRED));
  await expect(askAs(entry, expired)).rejects.toThrow('the client certificate expired on 2002-02-02');
});
