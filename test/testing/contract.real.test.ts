import { readFileSync } from 'node:fs';
import { startTestServer } from 'kube-informers/testing';
import { expect, test } from 'vitest';
import type { Access } from '../support/access.js';
import { startControlPlane } from '../support/control-plane.js';
import { controlPlane } from '../support/real.js';
import { describeContract } from './contract/index.js';
import { Wire, type Json } from './wire.js';

const wireTo = ({ url, token, caFile }: Access) => new Wire({ url, token, ca: readFileSync(caFile) });
const real = wireTo(controlPlane);

await describeContract({
  api: real,
  async startOwn({ streamingLists }) {
    // The one with streaming lists has no watch cache, so that compacting etcd expires watches too.
    const own = await startControlPlane({ lists: streamingLists ? 'streaming' : 'paged' });
    return { api: wireTo(own), expireHistory: () => own.compact(), [Symbol.asyncDispose]: () => own.stop() };
  },
});

test('every built-in resource that both servers have is discovered alike', async () => {
  await using server = await startTestServer();
  const double = new Wire(server);
  const groupVersions = async (api: Wire): Promise<string[]> =>
    (await api.get('/apis')).groups.flatMap(({ versions }: Json) => versions.map((v: Json) => v.groupVersion));
  const onReal = await groupVersions(real);
  const paths = (await groupVersions(double)).filter((name) => onReal.includes(name)).map((name) => `/apis/${name}`);
  const describe = async (api: Wire): Promise<Map<string, unknown>> => {
    const lists = await Promise.all(['/api/v1', ...paths].map((path) => api.get(path)));
    return new Map(
      lists.flatMap(({ groupVersion, resources }) =>
        resources.map(({ name, kind, namespaced, shortNames, categories }: Json) => {
          const has = (subresource: string) => resources.some((other: Json) => other.name === `${name}/${subresource}`);
          return [
            `${groupVersion}/${name}`,
            { kind, namespaced, shortNames, categories, status: has('status'), scale: has('scale') },
          ];
        }),
      ),
    );
  };
  const [ours, theirs] = [await describe(double), await describe(real)];
  const common = [...ours.keys()].filter((name) => theirs.has(name));
  expect(common.length).toBeGreaterThan(50);
  const pick = (all: Map<string, unknown>) => Object.fromEntries(common.map((name) => [name, all.get(name)]));
  expect(pick(ours)).toEqual(pick(theirs));
});
