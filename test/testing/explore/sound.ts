// Controllers without a bug, which do what could pass for one.
import assert from 'node:assert/strict';
import { createHash, randomBytes, randomInt, randomUUID, scrypt } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import {
  ConfigMaps,
  Deployments,
  Jobs,
  PersistentVolumeClaims,
  Pods,
  Secrets,
  SharedInformerFactory,
  type ApiError,
} from 'kube-informers';
import {
  Controller,
  EventRecorder,
  generationChanged,
  mergeConditions,
  ownedBy,
  runAsLeader,
} from 'kube-informers/controller';
import type { Scenario } from 'kube-informers/testing';
import {
  Backups,
  change,
  claimSpec,
  create,
  jobSpec,
  podSpec,
  remove,
  scenario,
  Sites,
  tolerate,
  workloadSpec,
  type Cloud,
} from './fixtures.js';

export const sound = {
  'keeps a database behind a finalizer': scenario(
    (informers, { cluster, world }) => [
      new Controller(informers, Sites, {
        finalizer: { name: 'example.com/database', cleanup: ({ metadata }) => void world.delete(metadata.uid!) },
        async reconcile({ metadata, spec }) {
          world.set(metadata.uid!, spec.size);
          await cluster.api(Sites).patchStatus('shop', { size: spec.size, observedGeneration: metadata.generation });
        },
      }),
    ],
    [create({ size: 1 }), change({ size: 2 }), remove],
    ({ world }) => assert.equal(world.size, 0),
  ),

  'makes a random password and port once, and hashes the password in another thread': scenario(
    (informers, { cluster }) => [
      new Controller(informers, Sites, {
        owns: [Secrets],
        async reconcile(site, { owned }) {
          const stringData = { password: randomBytes(18).toString('base64url'), port: `${8000 + randomInt(4)}` };
          const secret =
            owned(Secrets)[0] ??
            (await cluster.api(Secrets).create({ metadata: ownedBy(site, { name: 'login' }), stringData }));
          const hash = (await promisify(scrypt.bind(null, secret.data!.password!, 'salt', 8, { N: 1024 }))()) as Buffer;
          const data = { hash: hash.toString('hex'), version: secret.metadata.resourceVersion! };
          await cluster.api(ConfigMaps).apply({ metadata: ownedBy(site, { name: 'users' }), data });
        },
      }),
    ],
    [create(), change({ v: 2 })],
  ),

  'scales pods with generated names': scenario(
    (informers, { cluster }) => [
      new Controller(informers, Sites, {
        owns: [Pods],
        async reconcile(site, { owned }) {
          const pods = owned(Pods);
          for (const { metadata } of pods.slice(site.spec.size)) await cluster.api(Pods).delete(metadata.name);
          for (let n = pods.length; n < site.spec.size; n++) {
            await cluster.api(Pods).create({ metadata: ownedBy(site, { generateName: 'web-' }), spec: podSpec('web') });
          }
          await cluster.api(Sites).patchStatus('shop', { pods: pods.map(({ metadata }) => metadata.name).sort() });
        },
      }),
    ],
    [create({ size: 3 }), change({ size: 2 })],
  ),

  'names things by a UUID and by the time': scenario(
    (informers, { cluster }) => [
      new Controller(informers, Sites, {
        owns: [ConfigMaps, Jobs],
        async reconcile(site, { owned }) {
          const [id, stamp] = [randomUUID(), new Date().toISOString().slice(0, 19).replace(/\D/g, '-')];
          if (owned(ConfigMaps).length === 0) {
            await cluster
              .api(ConfigMaps)
              .create({ metadata: ownedBy(site, { name: id }), data: { [`key.${id}`]: '' } });
          }
          if (owned(Jobs).length > 0) return;
          const metadata = ownedBy(site, {
            name: `backup-${stamp}`,
            labels: { at: `${Math.floor(Date.now() / 1e3)}` },
          });
          await cluster.api(Jobs).create({ metadata, spec: jobSpec('backup:1') });
        },
      }),
    ],
    [create()],
  ),

  'names its settings by their hash, and prunes the old ones': scenario(
    (informers, { cluster }) => [
      new Controller(informers, Sites, {
        owns: [ConfigMaps, Deployments],
        async reconcile(site, { owned }) {
          const name = `settings-${createHash('sha256').update(site.spec.text).digest('hex').slice(0, 8)}`;
          await cluster.api(ConfigMaps).apply({ metadata: ownedBy(site, { name }), data: { text: site.spec.text } });
          const annotations = { settings: name, generation: `${site.metadata.generation}` };
          const metadata = ownedBy(site, { name: 'web', annotations });
          await cluster.api(Deployments).apply({ metadata, spec: workloadSpec('web', 'web:1') });
          for (const old of owned(ConfigMaps).filter(({ metadata }) => metadata.name !== name)) {
            await cluster.api(ConfigMaps).delete(old.metadata.name).catch(tolerate('NOT_FOUND'));
          }
        },
      }),
    ],
    [create({ text: 'a' }), change({ text: 'b' })],
  ),

  'lets a token expire after ten minutes by the real Date': scenario(
    (informers, { cluster }) => [
      new Controller(informers, Sites, {
        async reconcile(site) {
          const expiresAt = Date.parse(site.metadata.creationTimestamp!) + 600_000;
          const isValid = Date.now() < expiresAt;
          if (isValid) await cluster.api(Secrets).apply({ metadata: ownedBy(site, { name: 'token' }) });
          else await cluster.api(Secrets).delete('token').catch(tolerate('NOT_FOUND'));
          const conditions = mergeConditions(site, [
            { type: 'Valid', status: isValid ? 'True' : 'False', reason: 'Age' },
          ]);
          await cluster.api(Sites).patchStatus('shop', { conditions, expiresAt });
          return isValid ? { requeueAfterMs: Math.max(0, expiresAt - Date.now()) } : {};
        },
      }),
    ],
    [create()],
    async ({ cluster }) => assert.deepEqual((await cluster.api(Secrets).list()).items, []),
  ),

  'waits for a database by real timers, and looks again each minute': scenario(
    (informers, { cluster, world }) => [
      new Controller(informers, Sites, {
        async reconcile({ metadata: { uid } }) {
          if (!world.has(uid!)) world.set(uid!, Date.now() + 90_000);
          while (Date.now() < world.get(uid!)) await sleep(5_000);
          await cluster.api(Sites).patchStatus('shop', { ready: true });
          return { requeueAfterMs: 60_000 };
        },
      }),
    ],
    [create()],
    async ({ cluster }) => assert.ok((await cluster.api(Sites).get('shop')).status.ready),
  ),

  'polls every ten minutes for a Secret that it does not watch': scenario(
    (informers, { cluster }) => [
      new Controller(informers, Sites, {
        filters: [generationChanged],
        async reconcile() {
          const secret = await cluster.api(Secrets).get('token').catch(tolerate('NOT_FOUND'));
          await cluster.api(Sites).patchStatus('shop', { ready: secret !== undefined });
          return secret ? {} : { requeueAfterMs: 600_000 };
        },
      }),
    ],
    [create(), ({ cluster }) => cluster.api(Secrets).create({ metadata: { name: 'token' } })],
  ),

  'waits for a Job that a step completes': scenario(
    (informers, { cluster }) => [
      new Controller(informers, Sites, {
        owns: [Jobs],
        async reconcile(site, { owned }) {
          const [job] = owned(Jobs);
          if (!job) await cluster.api(Jobs).create({ metadata: ownedBy(site, { name: 'setup' }), spec: jobSpec('a') });
          await cluster.api(Sites).patchStatus('shop', { phase: job?.status?.succeeded ? 'Ready' : 'Waiting' });
        },
      }),
    ],
    [
      create(),
      async ({ cluster }) => {
        const { items } = await cluster.api(Jobs).list();
        for (const { metadata } of items) await cluster.api(Jobs).patchStatus(metadata.name, { succeeded: 1 });
      },
    ],
  ),

  'leaves a volume behind on purpose': scenario(
    (informers, { cluster }) => [
      new Controller(informers, Sites, {
        name: 'sites',
        reconcile: () =>
          cluster.api(PersistentVolumeClaims).apply({ metadata: { name: 'data' }, spec: claimSpec('1Gi') }),
      }),
    ],
    [create(), remove],
  ),

  'keeps the time at which it first saw a site': scenario(
    (informers, { cluster }) => [
      new Controller(informers, Sites, {
        reconcile: ({ spec, status }) =>
          cluster.api(Sites).patchStatus('shop', { size: spec.size, createdAt: status?.createdAt ?? Date.now() }),
      }),
    ],
    [create({ size: 1 }), change({ size: 2 })],
  ),

  'runs two controllers under a Lease, and records Events': {
    ...scenario(() => [], [create({ v: 1 }), change({ v: 2 })]),
    program({ cluster, signal }) {
      const informers = new SharedInformerFactory(cluster);
      const events = new EventRecorder(cluster, { component: 'sites' });
      const sites = new Controller(informers, Sites, {
        name: 'sites',
        owns: [Backups],
        async reconcile(site) {
          await cluster.api(Backups).apply({ metadata: ownedBy(site, { name: 'nightly' }), spec: site.spec });
          events.normal(site, 'Reconciled', 'Its backup is scheduled');
          return { requeueAfterMs: 120_000 };
        },
      });
      const backups = new Controller(informers, Backups, {
        name: 'backups',
        async reconcile(backup) {
          const conditions = mergeConditions(backup, [{ type: 'Ready', status: 'True', reason: 'Scheduled' }]);
          await cluster.api(Backups).patchStatus('nightly', { conditions });
        },
      });
      return runAsLeader(cluster, { name: 'sites', signal }, (signal) =>
        Promise.all([sites.run({ signal }), backups.run({ signal })]),
      );
    },
  },

  'takes a 409 for a create to mean that the object exists': scenario(
    (informers, { cluster }) => [
      new Controller(informers, Sites, {
        async reconcile(site) {
          await cluster
            .api(Secrets)
            .create({ metadata: ownedBy(site, { name: 'key' }) })
            .catch((error: ApiError) => assert.equal(error.statusCode, 409));
        },
      }),
    ],
    [create(), change({ v: 2 })],
  ),

  "counts the changes that it has seen, and quotes a child's generation in a condition": scenario(
    (informers) => [
      new Controller(informers, Sites, {
        name: 'sites',
        owns: [Deployments],
        readyCondition: true,
        reconcile({ metadata, spec: { image }, status }) {
          const spec = workloadSpec('web', image);
          return {
            children: [{ apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name: metadata.name }, spec }],
            status: { image, revision: (status?.revision ?? 0) + Number(status?.image !== image) },
          };
        },
      }),
    ],
    [create({ image: 'web:1' }), change({ image: 'web:2' })],
  ),

  'writes the time into its status each minute': scenario(
    (informers) => [
      new Controller(informers, Sites, {
        name: 'sites',
        reconcile: () => ({ status: { lastSyncTime: new Date().toISOString() }, requeueAfterMs: 60_000 }),
      }),
    ],
    [create()],
  ),
} satisfies Record<string, Scenario<Cloud>>;
