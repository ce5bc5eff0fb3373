import { randomUUID } from 'node:crypto';
import { Secrets } from 'kube-informers';
import { Controller, ownedBy } from 'kube-informers/controller';
import { explore } from 'kube-informers/testing';
import { expect, test } from 'vitest';
import { create, scenario, Sites } from './fixtures.js';

/** Explores a controller that makes whichever of two Secrets is missing. Each also holds the time of its reconcile. */
async function findingsOf(choose: (stored: string | undefined) => string, copyOf: (password: string) => string) {
  const twoSecrets = scenario(
    (informers, { cluster }) => [
      new Controller(informers, Sites, {
        owns: [Secrets],
        async reconcile(site, { owned }) {
          const find = (name: string) => owned(Secrets).find(({ metadata }) => metadata.name === name);
          const stored = find('server')?.data?.password;
          const [password, at] = [choose(stored && atob(stored)), new Date().toISOString()];
          const wanted = { server: { password, at }, client: { login: copyOf(password), at } };
          for (const [name, stringData] of Object.entries(wanted))
            if (!find(name)) await cluster.api(Secrets).create({ metadata: ownedBy(site, { name }), stringData });
        },
      }),
    ],
    [create()],
  );
  const { findings } = await explore({ ...twoSecrets, faults: ['crash-after'] });
  return findings.map(({ message }) => message.split('\n')[0]);
}

const inUrl = (password: string) => `postgres://app:${password}@db`;

test('finds that a random password and its copy have come apart', async () => {
  expect(await findingsOf(() => randomUUID(), inUrl)).toEqual([
    'After a crash following `create secrets/server` in step 1, data.password of Secret `server` does not match ' +
      'data.login of Secret `client`, as it otherwise does',
  ]);
});

test('has no complaint if they match, although the times beside them do not', async () => {
  expect(await findingsOf((stored) => stored ?? randomUUID(), String)).toEqual([]);
});
