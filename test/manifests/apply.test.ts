import { ConfigMaps } from 'kube-informers';
import { applyAll } from 'kube-informers/manifests';
import { ManualClock } from 'kube-informers/testing';
import { expect, test } from 'vitest';
import { deployment, serve, widget, WIDGET_CRD, Widgets } from '../cli/server.js';
import { hastyClock } from './fixtures.js';

const configMap = (name: string, rest = {}) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name }, ...rest });

test('applies what pods need before them, webhooks last, and a repeated object once', async () => {
  const { cluster } = await serve();
  const applied = await applyAll(cluster, [
    { apiVersion: 'admissionregistration.k8s.io/v1', kind: 'ValidatingWebhookConfiguration', metadata: { name: 'a' } },
    widget('b'),
    { apiVersion: 'apps/v1', kind: 'Deployment', ...deployment('c') },
    configMap('d'),
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'e' } },
    configMap('d'),
  ]);
  expect(applied.map(({ metadata }) => metadata.name).join('')).toBe('edbca');
});

test.each([
  [configMap('b', { kind: 'Configmap' }), 'UNKNOWN_RESOURCE', /Configmap b: The server has no kind Configmap/],
  [configMap('a', { data: { k: 'v' } }), 'INVALID_ARGUMENT', /differs from an object of the same name/],
  [configMap('b', { metadata: { generateName: 'b-' } }), 'INVALID_ARGUMENT', /only a generateName/],
  [configMap('a/b'), 'INVALID_ARGUMENT', /metadata.name must be/],
  [{ kind: 'ConfigMap' }, 'INVALID_ARGUMENT', /an object with apiVersion, kind and metadata/],
])('refuses %j before it applies anything', async (bad, code, message) => {
  const { cluster } = await serve();
  await expect(applyAll(cluster, [configMap('a'), bad])).rejects.toMatchObject({
    code,
    message: expect.stringMatching(message),
  });
  expect((await cluster.api(ConfigMaps).list()).items).toEqual([]);
});

test('gives a changed CRD a moment to take effect, and then takes a refusal for final', async () => {
  const clock = new ManualClock();
  const { server } = await serve({ clock });
  const cluster = await server.connect({ fieldManager: 'test' });
  const outcomeAfter = async (refusals: number) => {
    let outcome: string | undefined;
    server.failNext(422, { resource: Widgets, times: refusals });
    applyAll(cluster, [widget('a'), WIDGET_CRD], { timeoutMs: Infinity }).then(
      () => (outcome = 'applied'),
      ({ code }) => (outcome = code),
    );
    await expect.poll(() => clock.advance(1000).then(() => outcome), { interval: 5 }).toBeDefined();
    return outcome;
  };
  expect([await outcomeAfter(2), await outcomeAfter(Infinity)]).toEqual(['applied', 'INVALID']);
});

test('tries an object again while its CRD is not served, until the timeout or the signal', async () => {
  const clock = new ManualClock();
  const { server } = await serve({ clock });
  const cluster = await server.connect({ fieldManager: 'test' });
  const attempts = () => server.requests({ resource: Widgets }).length;
  server.failNext(404, { resource: Widgets, times: Infinity });

  const applying = applyAll(cluster, [widget('a'), WIDGET_CRD], { timeoutMs: 60_000 }).catch((error) => error);
  await expect.poll(() => clock.advance(10).then(attempts)).toBeGreaterThan(1);
  await clock.advance(60_000);
  expect(await applying).toMatchObject({
    code: 'TIMEOUT',
    message: expect.stringMatching(/Widget default\/a: The time of 1m is up.*404/),
    applied: [{ kind: 'CustomResourceDefinition' }],
  });

  const stop = new AbortController();
  const options = { signal: stop.signal, onProgress: () => stop.abort('enough') };
  await expect(applyAll(cluster, [widget('a'), WIDGET_CRD], options)).rejects.toBe('enough');
});

test('skips the hooks of a chart that an install would not create, unless there is nothing else', async () => {
  const { cluster } = await serve();
  const hook = (name: string, events: string) =>
    configMap(name, { metadata: { name, annotations: { 'helm.sh/hook': events } } });
  const outcomes: string[] = [];
  await applyAll(cluster, [configMap('a'), hook('b', 'pre-upgrade, pre-install'), hook('c', 'pre-delete')], {
    onProgress: ({ name }, outcome) => outcomes.push(`${name} ${outcome}`),
  });
  expect(outcomes).toEqual(['c skipped', 'a applied', 'b applied']);
  expect((await cluster.api(ConfigMaps).list()).items).toHaveLength(2);
  expect(await applyAll(cluster, [hook('d', 'test')])).toHaveLength(1);
});

test('refuses an object that states another namespace than the option', async () => {
  const { cluster } = await serve();
  const inProd = configMap('b', { metadata: { name: 'b', namespace: 'prod' } });
  await expect(applyAll(cluster, [configMap('a'), inProd], { namespace: 'default' })).rejects.toMatchObject({
    code: 'INVALID_ARGUMENT',
    message: expect.stringMatching(/ConfigMap prod\/b: It states another namespace than the "default"/),
  });
  expect((await cluster.api(ConfigMaps).list()).items).toEqual([]);
});

test('outlasts a few 503s, but not an outage', async () => {
  const { server } = await serve();
  const cluster = await server.connect({ clock: hastyClock, fieldManager: 'deploy' });
  server.failNext(503, { resource: ConfigMaps, times: 3 });
  expect(await applyAll(cluster, [configMap('a'), configMap('b')])).toHaveLength(2);
  server.failNext(503, { resource: ConfigMaps, times: Infinity });
  await expect(applyAll(cluster, [configMap('c')])).rejects.toMatchObject({ code: 'SERVER_ERROR' });
});
