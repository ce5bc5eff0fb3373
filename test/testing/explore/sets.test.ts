// `npm run bench:explore` searches both sets in full. To save time, a planted bug gets only the type of fault that shows it.
import { explore, type FaultType, type Finding } from 'kube-informers/testing';
import { expect, test } from 'vitest';
import { planted } from './planted.js';
import { sound } from './sound.js';

const EXPECTED: Record<keyof typeof planted, [FaultType, Finding['kind'], string]> = {
  'takes its first child as proof of the second': ['crash-after', 'end-state', '`settings` is never created'],
  'records a generation before it acts on it': ['lost-answer', 'end-state', 'has data.v "1", not "2"'],
  'drops its finalizer before it cleans up': ['crash-after', 'check', 'following `patch sites/shop` in step 2'],
  'cleans up only when it sees the deletion': ['down', 'check', 'down during step 2'],
  'knows its Job only from its status': ['lost-answer', 'end-state', 'Job `migrate-*` exists twice, not once'],
  'makes a database before it can record which': ['crash-before', 'check', '2 !== 1'],
  'swallows a failed write': ['error', 'end-state', 'fails with a 500, ConfigMap `settings` is never created'],
  'leaves a conflict to an event that it filters out': ['conflict', 'end-state', 'Site `shop` lacks status.ready'],
  'takes every failure for final': ['error', 'end-state', '`settings` is never created'],
  'scales down, and only then removes the claims that it no longer knows of': [
    'crash-before',
    'end-state',
    'PersistentVolumeClaim `data-1` is left over',
  ],
  'sets a new password on each try, and stores only the first': ['crash-after', 'check', 'the wrong password'],
  'remembers by name what it has done': ['recreate', 'end-state', 'ConfigMap `settings` is gone'],
  'adds to a count, which it may do twice': ['lost-answer', 'end-state', 'has data.used "2", not "1"'],
  'looks into a cache that does not bring it back': ['long-lag', 'end-state', 'view of secrets lags'],
  'deletes what its cache shows no owner for': ['long-lag', 'end-state', 'Backup `nightly` is gone'],
  'takes a set that its handlers have not yet filled for empty': ['slow-sync', 'end-state', 'the key was replaced'],
  'makes another pod while its cache lags': ['lag', 'end-state', 'Pod `web-*` exists'],
  'renews its settings only if it sees the pause': ['missed-state', 'end-state', 'step 3 follows step 2'],
  'runs its migration again at each start': ['crash-after', 'extra-writes', '`migrate` is created twice, not once'],
  'cannot get past a child that exists': ['crash-after', 'never-quiet', 'keeps failing'],
  'writes the time at every change': ['down', 'never-quiet', 'Without any fault'],
  'has two controllers that undo each other': ['down', 'never-quiet', 'it keeps changing Site shop'],
  'leaves its last write to a real timer': ['crash-after', 'end-state', '`settings` is never created'],
  'under a Lease, deletes a workload to make it anew': ['crash-after', 'end-state', 'Deployment `web` is gone'],
  'restarts its pods only in the reconcile that changes their settings': [
    'crash-after',
    'end-state',
    'restartedAt in step 1, not in step 2',
  ],
  'makes a new password at each start': ['slow-sync', 'end-state', 'new data.password at the restart after step 1'],
  'takes two caches of one kind to agree': ['lag', 'end-state', 'watch number 1 of sites lags'],
  'writes the time at every change, after a slow call': ['down', 'never-quiet', 'Site shop (status.lastSeen)'],
  'counts its sites in a cache that may lack its own last write': ['long-lag', 'end-state', 'data.count "1", not "2"'],
};

test.for(Object.entries(EXPECTED))('finds the bug of one that %s', async ([name, [fault, kind, words]]) => {
  const { findings } = await explore({ ...planted[name as keyof typeof planted], faults: [fault] });
  expect(findings).toMatchObject([{ kind, message: expect.stringContaining(words) }]);
});

test.for(Object.entries(sound))('has no complaint of one that %s', { timeout: 180_000 }, async ([, scenario]) => {
  // The faults that are left out here are close to one that is not.
  const faults: FaultType[] = ['crash-after', 'conflict', 'recreate', 'down', 'missed-state', 'long-lag'];
  const { findings, runs } = await explore({ ...scenario, faults });
  expect(findings).toEqual([]);
  expect(runs).toBeGreaterThan(6);
});
