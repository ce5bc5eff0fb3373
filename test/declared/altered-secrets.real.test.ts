// A Secret's values are not in its digest, so they are compared. A webhook may store others than were declared.
import { randomUUID } from 'node:crypto';
import { MutatingWebhookConfigurations, Secrets, type Cluster } from 'kube-informers';
import { deploy } from 'kube-informers/manifests';
import { mutating } from 'kube-informers/webhooks';
import { expect, onTestFinished, test } from 'vitest';
import { setUpOperator } from '../controller/declared-fixtures.js';
import type { Widget } from '../controller/fixtures.js';
import { isWrite, object, recordRequests } from '../manifests/fixtures.js';
import { freshResource } from '../support/real.js';
import { until } from '../support/until.js';
import { serve } from '../webhooks/fixture.js';

const Widgets = await freshResource<Widget>();
const secret = (password: string) => object('Secret', 's', { stringData: { password } });

/** Has a webhook append to the password of each Secret in the namespace. Resolves to a way to read that of `s`. */
async function appending(cluster: Cluster, namespace: string, suffix: () => string) {
  const { clientConfig } = await serve(() => ({
    '/': mutating(Secrets, (one) => ({ ...one, data: { password: btoa(atob(one.data?.password ?? '') + suffix()) } })),
  }));
  const webhook = {
    name: 'test.example.com',
    clientConfig: clientConfig('/'),
    rules: [{ apiGroups: [''], apiVersions: ['v1'], resources: ['secrets'], operations: ['CREATE', 'UPDATE'] }],
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': namespace } },
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
  };
  const [configurations, secrets] = [cluster.api(MutatingWebhookConfigurations), cluster.api(Secrets)];
  await configurations.create({ metadata: { name: namespace }, webhooks: [webhook] });
  onTestFinished(async () => void (await configurations.delete(namespace)));
  const probe = { metadata: { name: 'probe' } };
  await until('the webhook', async () => (await secrets.create(probe, { dryRun: true })).data);
  return async () => atob((await secrets.get('s')).data?.password ?? '');
}

test('a child that a webhook alters anew on each write is written once, and still follows changes', async (context) => {
  const { operate, want, ready, person, namespace } = await setUpOperator(context, Widgets);
  const password = await appending(person, namespace, () => ` ${randomUUID()}`);
  await want({ children: [secret('one')] });
  const { again } = await operate({ owns: [Secrets] });
  await ready();
  const first = await password();
  expect([await again(), await password()]).toEqual([[], first]);

  await want({ children: [secret('two')] });
  await ready();
  expect(await password()).toMatch(/^two /);
  await person.api(Secrets).patch('s', { stringData: { password: 'edited' } });
  await expect.poll(password).toMatch(/^two /);
});

test('a second deploy does not write a Secret that a webhook alters', async (context) => {
  const { person, namespace } = await setUpOperator(context, Widgets);
  const password = await appending(person, namespace, () => '!');
  const make = async (text: string) => (await deploy(person, [secret(text)], { name: 'shop' })).changes[0]?.action;
  await make('one');
  const requests = recordRequests();
  expect(await make('one')).toBe('none');
  // The plan's dry run.
  expect(requests.filter(isWrite)).toHaveLength(1);
  expect([await make('two'), await password()]).toEqual(['update', 'two!']);
});
