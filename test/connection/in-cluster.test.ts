import { connect } from 'kube-informers';
import { beforeEach, expect, test, vi } from 'vitest';
import { ca, configOf, inHome, open, project, seenBy, startMirror, useEmptyHome, write } from './fixtures.js';

const mount = vi.hoisted(() => ({ folder: '' }));

vi.mock('node:fs/promises', async (original) => {
  const fs = await original();
  const moved = (path) => path.replace('/var/run/secrets/kubernetes.io/serviceaccount', mount.folder);
  return { ...fs, readFile: (path, ...rest) => fs.readFile(moved(path), ...rest) };
});

useEmptyHome();

let mirror;
beforeEach(async () => {
  mirror = await startMirror();
  mount.folder = inHome('volume');
  project({ token: 'first', 'ca.crt': ca.cert, namespace: 'team\n' });
  vi.stubEnv('KUBERNETES_SERVICE_HOST', '127.0.0.1');
  vi.stubEnv('KUBERNETES_SERVICE_PORT', String(mirror.port));
});

test("uses the pod's service account, and follows its token", async () => {
  const cluster = await open();
  expect(cluster.namespace).toBe('team');
  expect((await seenBy(cluster)).authorization).toBe('Bearer first');

  project({ token: 'second', 'ca.crt': ca.cert });
  mirror.accepts = ({ authorization }) => authorization === 'Bearer second';
  expect((await seenBy(cluster)).authorization).toBe('Bearer second');
});

test('puts brackets around an IPv6 address', async () => {
  vi.stubEnv('KUBERNETES_SERVICE_HOST', '::1');
  expect((await open()).server).toBe(`https://[::1]:${mirror.port}`);
});

test("a context's namespace comes before POD_NAMESPACE, and that before the service account's", async () => {
  vi.stubEnv('POD_NAMESPACE', 'variable');
  expect((await open()).namespace).toBe('variable');
  write('.kube/config', { 'current-context': 'a', contexts: [{ name: 'a', context: { namespace: 'context' } }] });
  expect(await open()).toMatchObject({ server: mirror.url, namespace: 'context' });
});

test("a kubeconfig comes first, and takes the pod's namespace if it has none", async () => {
  write('.kube/config', configOf({ ...mirror.entry, server: `${mirror.url}/other` }));
  expect(await open()).toMatchObject({ server: `${mirror.url}/other`, namespace: 'team' });
});

test("a mistake in what was asked for never leads to the pod's own cluster", async () => {
  await expect(connect({ context: 'staging' })).rejects.toThrow('Found no kubeconfig');
  await expect(connect({ kubeConfig: write('empty', '') })).rejects.toThrow('No current-context');
  write('.kube/config', configOf(mirror.entry, {}, { cluster: 'typo' }));
  await expect(connect()).rejects.toThrow('no cluster "typo"');
});

test('a pod without a token has no configuration', async () => {
  project({ 'ca.crt': ca.cert });
  await expect(connect()).rejects.toThrow('Found no kubeconfig');
});
