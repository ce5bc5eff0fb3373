// Controllers that each have one bug, after the patterns that Sieve (OSDI 2022) and Kamera (SOSP 2026) report.
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  ConfigMaps,
  Deployments,
  Jobs,
  PersistentVolumeClaims,
  Pods,
  Secrets,
  SharedInformerFactory,
} from 'kube-informers';
import {
  addFinalizer,
  Controller,
  generationChanged,
  ownedBy,
  removeFinalizer,
  runAsLeader,
  TerminalError,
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
  type Site,
  type Step,
} from './fixtures.js';

const settings = (site: Site) => ({ metadata: ownedBy(site, { name: 'settings' }), data: { v: `${site.spec.v}` } });
const noDatabases: Step = ({ world }) => assert.equal(world.size, 0);

export const planted = {
  'takes its first child as proof of the second': scenario(
    (informers, { cluster }) => [
      new Controller(informers, Sites, {
        owns: [Secrets],
        async reconcile(site, { owned }) {
          if (owned(Secrets).length > 0) return;
          await cluster.api(Secrets).create({ metadata: ownedBy(site, { name: 'key' }) });
          await cluster.api(ConfigMaps).create(settings(site));
        },
      }),
    ],
    [create()],
  ),

  'records a generation before it acts on it': scenario(
    (informers, { cluster }) => [
      new Controller(informers, Sites, {
        async reconcile(site) {
          const { generation } = site.metadata;
          if (site.status?.observedGeneration === generation) return;
          await cluster.api(Sites).patchStatus('shop', { observedGeneration: generation });
          await cluster.api(ConfigMaps).apply(settings(site));
        },
      }),
    ],
    [create({ v: 1 }), change({ v: 2 })],
  ),

  'drops its finalizer before it cleans up': scenario(
    (informers, { cluster, world }) => [
      new Controller(informers, Sites, {
        async reconcile(site) {
          if (site.metadata.deletionTimestamp) {
            await removeFinalizer(cluster, Sites, site, 'example.com/database');
            world.delete('shop');
          } else if (await addFinalizer(cluster, Sites, site, 'example.com/database')) world.set('shop', {});
        },
      }),
    ],
    [create(), remove],
    noDatabases,
  ),

  'cleans up only when it sees the deletion': scenario(
    (informers, { world }) => [
      new Controller(informers, Sites, {
        reconcile: () => void world.set('shop', {}),
        onGone: () => void world.delete('shop'),
      }),
    ],
    [create(), remove],
    noDatabases,
  ),

  'knows its Job only from its status': scenario(
    (informers, { cluster }) => [
      new Controller(informers, Sites, {
        async reconcile(site) {
          if (site.status?.job) return;
          const metadata = ownedBy(site, { generateName: 'migrate-' });
          const job = await cluster.api(Jobs).create({ metadata, spec: jobSpec('migrate:1') });
          await cluster.api(Sites).patchStatus('shop', { job: job.metadata.name });
        },
      }),
    ],
    [create()],
  ),

  'makes a database before it can record which': scenario(
    (informers, { cluster, world }) => [
      new Controller(informers, Sites, {
        async reconcile(site) {
          if (site.status?.database) return;
          const database = randomUUID();
          world.set(database, {});
          await cluster.api(Sites).patchStatus('shop', { database });
        },
      }),
    ],
    [create()],
    ({ world }) => assert.equal(world.size, 1),
  ),

  'swallows a failed write': scenario(
    (informers, { cluster }) => [
      new Controller(informers, Sites, {
        reconcile: (site) => cluster.api(ConfigMaps).apply(settings(site)).catch(tolerate('SERVER_ERROR')),
      }),
    ],
    [create({ v: 1 })],
  ),

  'leaves a conflict to an event that it filters out': scenario(
    (informers, { cluster }) => [
      new Controller(informers, Sites, {
        filters: [generationChanged],
        async reconcile({ metadata: { resourceVersion } }) {
          const patch = { metadata: { resourceVersion }, status: { ready: true } };
          await cluster.api(Sites).patch('shop', patch, { subresource: 'status' }).catch(tolerate('CONFLICT'));
        },
      }),
    ],
    [create()],
  ),

  'takes every failure for final': scenario(
    (informers, { cluster }) => [
      new Controller(informers, Sites, {
        async reconcile(site) {
          try {
            await cluster.api(ConfigMaps).apply(settings(site));
          } catch {
            throw new TerminalError('The settings are invalid');
          }
        },
      }),
    ],
    [create({ v: 1 })],
  ),

  'scales down, and only then removes the claims that it no longer knows of': scenario(
    (informers, { cluster }) => [
      new Controller(informers, Sites, {
        owns: [Deployments],
        async reconcile(site, { owned }) {
          const [claims, { size }] = [cluster.api(PersistentVolumeClaims), site.spec];
          const before = owned(Deployments)[0]?.spec?.replicas ?? 0;
          for (let n = 0; n < size; n++) {
            await claims.apply({ metadata: ownedBy(site, { name: `data-${n}` }), spec: claimSpec('1Gi') });
          }
          const metadata = ownedBy(site, { name: 'db' });
          await cluster.api(Deployments).apply({ metadata, spec: workloadSpec('db', 'db:1', size) });
          for (let n = size; n < before; n++) await claims.delete(`data-${n}`).catch(tolerate('NOT_FOUND'));
        },
      }),
    ],
    [create({ size: 2 }), change({ size: 1 })],
  ),

  'sets a new password on each try, and stores only the first': scenario(
    (informers, { cluster, world }) => [
      new Controller(informers, Sites, {
        async reconcile(site) {
          if (site.status?.ready) return;
          const password = randomUUID();
          const secret = { metadata: ownedBy(site, { name: 'login' }), stringData: { password } };
          await cluster.api(Secrets).create(secret).catch(tolerate('ALREADY_EXISTS'));
          world.set('shop', password);
          await cluster.api(Sites).patchStatus('shop', { ready: true });
        },
      }),
    ],
    [create()],
    async ({ cluster, world }) => {
      const { data } = await cluster.api(Secrets).get('login');
      assert.ok(atob(data!.password!) === world.get('shop'), 'the Secret has the wrong password');
    },
  ),

  'remembers by name what it has done': scenario(
    (informers, { cluster }) => {
      const done = new Set<string>();
      return [
        new Controller(informers, Sites, {
          async reconcile(site) {
            if (!done.has(site.metadata.name)) await cluster.api(ConfigMaps).apply(settings(site));
            done.add(site.metadata.name);
            await cluster.api(Sites).patchStatus('shop', { ready: true });
          },
        }),
      ];
    },
    [create({ v: 1 })],
  ),

  'adds to a count, which it may do twice': scenario(
    (informers, { cluster }) => [
      new Controller(informers, Sites, {
        async reconcile({ metadata: { name }, status }) {
          if (status?.counted) return;
          const { data } = await cluster.api(ConfigMaps).get('quota');
          await cluster.api(ConfigMaps).patch('quota', { data: { used: `${Number(data!.used) + 1}` } });
          await cluster.api(Sites).patchStatus(name, { counted: true });
        },
      }),
    ],
    [({ cluster }) => cluster.api(ConfigMaps).create({ metadata: { name: 'quota' }, data: { used: '0' } }), create()],
  ),

  'looks into a cache that does not bring it back': scenario(
    (informers, { cluster }) => {
      const secrets = informers.informer(Secrets);
      return [
        new Controller(informers, Sites, {
          async reconcile(site) {
            await secrets.synced();
            if (secrets.get('token', site.metadata)) await cluster.api(ConfigMaps).apply(settings(site));
          },
        }),
      ];
    },
    [({ cluster }) => cluster.api(Secrets).create({ metadata: { name: 'token' } }), create({ v: 1 })],
  ),

  'deletes what its cache shows no owner for': scenario(
    (informers, { cluster }) => {
      const sites = informers.informer(Sites);
      return [
        new Controller(informers, Backups, {
          async reconcile({ metadata, spec }, { read }) {
            if (!read(sites).get(spec.site, metadata)) await cluster.api(Backups).delete(metadata.name);
          },
        }),
      ];
    },
    [create(), ({ cluster }) => cluster.api(Backups).create({ metadata: { name: 'nightly' }, spec: { site: 'shop' } })],
  ),

  'takes a set that its handlers have not yet filled for empty': scenario(
    (informers, { cluster, world }) => {
      const secrets = new Set<string>();
      informers
        .informer(Secrets)
        .on('add', ({ metadata }) => secrets.add(metadata.name))
        .on('delete', ({ metadata }) => secrets.delete(metadata.name));
      return [
        new Controller(informers, Sites, {
          async reconcile(site) {
            if (secrets.has('key')) return;
            const key = randomUUID();
            await cluster.api(Secrets).apply({ metadata: ownedBy(site, { name: 'key' }), stringData: { key } });
            world.set(site.metadata.uid!, (world.get(site.metadata.uid!) ?? 0) + 1);
          },
        }),
      ];
    },
    [create()],
    ({ world }) => assert.ok(Math.max(...world.values()) <= 1, 'the key was replaced'),
  ),

  'makes another pod while its cache lags': scenario(
    (informers, { cluster }) => [
      new Controller(informers, Sites, {
        owns: [Pods],
        reconcile(site, { owned }) {
          if (owned(Pods).length > 0) return {};
          // The controller waits for its caches to show a reconcile's writes, but this one comes after the reconcile.
          const pod = { metadata: ownedBy(site, { generateName: 'web-' }), spec: podSpec('web:1') };
          setTimeout(() => void cluster.api(Pods).create(pod), 100);
          return { requeueAfterMs: 5_000 };
        },
      }),
    ],
    [create()],
  ),

  'renews its settings only if it sees the pause': scenario(
    (informers, { cluster }) => [
      new Controller(informers, Sites, {
        async reconcile(site) {
          if (site.spec.paused) await cluster.api(ConfigMaps).delete('settings').catch(tolerate('NOT_FOUND'));
          else await cluster.api(ConfigMaps).create(settings(site)).catch(tolerate('ALREADY_EXISTS'));
        },
      }),
    ],
    [create({ v: 1 }), change({ paused: true }), change({ paused: false, v: 2 })],
  ),

  'runs its migration again at each start': scenario(
    (informers, { cluster }) => {
      const migrated = new Set<string | undefined>();
      return [
        new Controller(informers, Sites, {
          async reconcile(site) {
            if (migrated.has(site.metadata.uid)) return;
            await cluster.api(Jobs).delete('migrate', { propagationPolicy: 'Background' }).catch(tolerate('NOT_FOUND'));
            await cluster
              .api(Jobs)
              .create({ metadata: ownedBy(site, { name: 'migrate' }), spec: jobSpec('migrate:1') });
            migrated.add(site.metadata.uid);
          },
        }),
      ];
    },
    [create()],
  ),

  'cannot get past a child that exists': scenario(
    (informers, { cluster }) => [
      new Controller(informers, Sites, { reconcile: (site) => cluster.api(ConfigMaps).create(settings(site)) }),
    ],
    [create({ v: 1 })],
  ),

  'writes the time at every change': scenario(
    (informers, { cluster }) => [
      new Controller(informers, Sites, {
        reconcile: () => cluster.api(Sites).patchStatus('shop', { lastSeen: new Date().toISOString() }),
      }),
    ],
    [create()],
  ),

  'has two controllers that undo each other': scenario(
    (informers, { cluster }) =>
      ['red', 'blue'].map(
        (colour) =>
          new Controller(informers, Sites, {
            name: colour,
            reconcile: () => cluster.api(Sites).patchStatus('shop', { colour }),
          }),
      ),
    [create()],
  ),

  'leaves its last write to a real timer': scenario(
    (informers, { cluster }) => [
      new Controller(informers, Sites, {
        async reconcile(site) {
          if (site.status?.scheduled) return;
          const publish = (): Promise<unknown> =>
            cluster
              .api(ConfigMaps)
              .apply(settings(site))
              .catch(() => setTimeout(publish, 60_000));
          setTimeout(publish, 60_000);
          await cluster.api(Sites).patchStatus('shop', { scheduled: true });
        },
      }),
    ],
    [create({ v: 1 })],
  ),

  'under a Lease, deletes a workload to make it anew': {
    ...scenario(() => [], [create({ image: 'web:1' }), change({ image: 'web:2' })]),
    program({ cluster, signal }) {
      const controller = new Controller(new SharedInformerFactory(cluster), Sites, {
        async reconcile(site) {
          const api = cluster.api(Deployments);
          const old = await api.get('web').catch(tolerate('NOT_FOUND'));
          if (old?.spec?.template.spec?.containers[0]?.image === site.spec.image) return;
          if (!old && site.status?.installed) return;
          if (old) await api.delete('web');
          await api.create({ metadata: ownedBy(site, { name: 'web' }), spec: workloadSpec('web', site.spec.image) });
          await cluster.api(Sites).patchStatus('shop', { installed: true });
        },
      });
      return runAsLeader(cluster, { name: 'sites', signal }, (signal) => controller.run({ signal }));
    },
  },

  'restarts its pods only in the reconcile that changes their settings': scenario(
    (informers, { cluster }) => [
      new Controller(informers, Sites, {
        async reconcile(site) {
          const old = await cluster.api(ConfigMaps).get('settings', { ignoreNotFound: true });
          await cluster.api(ConfigMaps).apply(settings(site));
          const web = await cluster.api(Deployments).get('web', { ignoreNotFound: true });
          if (web && old?.data?.v === `${site.spec.v}`) return;
          const spec = workloadSpec('web', 'web:1');
          Object.assign(spec.template.metadata, { annotations: { restartedAt: new Date().toISOString() } });
          await cluster.api(Deployments).apply({ metadata: ownedBy(site, { name: 'web' }), spec });
        },
      }),
    ],
    [create({ v: 1 }), change({ v: 2 })],
  ),

  'makes a new password at each start': scenario(
    (informers, { cluster }) => {
      const stringData = { password: randomUUID() };
      return [
        new Controller(informers, Sites, {
          reconcile: (site) => cluster.api(Secrets).apply({ metadata: ownedBy(site, { name: 'login' }), stringData }),
        }),
      ];
    },
    [create()],
  ),

  'takes two caches of one kind to agree': scenario(
    (informers, { cluster }) => {
      const sites = new SharedInformerFactory(cluster).informer(Sites);
      return [
        new Controller(informers, Sites, {
          reconcile: ({ metadata: { name } }) => cluster.api(Backups).apply({ metadata: { name }, spec: {} }),
        }),
        new Controller(informers, Backups, {
          async reconcile({ metadata }, { read }) {
            if (!read(sites).get(metadata.name, metadata)) await cluster.api(Backups).delete(metadata.name);
          },
        }),
      ];
    },
    [create()],
  ),

  'writes the time at every change, after a slow call': scenario(
    (informers, { cluster }) => [
      new Controller(informers, Sites, {
        async reconcile() {
          await sleep(2_000);
          await cluster.api(Sites).patchStatus('shop', { lastSeen: new Date().toISOString() });
        },
      }),
    ],
    [create()],
  ),

  'counts its sites in a cache that may lack its own last write': scenario(
    (informers, { cluster }) => {
      const configMaps = new SharedInformerFactory(cluster).informer(ConfigMaps);
      informers.informer(Sites).on('add', async ({ metadata }) => {
        await configMaps.synced();
        const count = `${Number(configMaps.get('sites', metadata)?.data?.count ?? 0) + 1}`;
        await cluster.api(ConfigMaps).apply({ metadata: { name: 'sites' }, data: { count } });
      });
      return [];
    },
    [create(), create({}, 'blog')],
  ),
} satisfies Record<string, Scenario<Cloud>>;
