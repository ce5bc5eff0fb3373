// Generated schemas and writes go to both servers, which must answer alike. To search further:
// CONTRACT_SEED=7 CONTRACT_SCHEMAS=200 npx vitest run --project real test/testing/generated
import { readFileSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { startTestServer } from 'kube-informers/testing';
import { expect, onTestFinished, test } from 'vitest';
import { controlPlane } from '../support/real.js';
import { CRDS, install, named, widgetCrd } from './contract/fixtures.js';
import { shapes } from './contract/generator.js';
import { APPLY, MERGE, Wire, type Json } from './wire.js';

const SEED = Number(process.env.CONTRACT_SEED ?? 1);
const SCHEMAS = Number(process.env.CONTRACT_SCHEMAS ?? 30);
const OBJECTS_PER_SCHEMA = 6;
const WRITES_PER_OBJECT = 3;

interface Write {
  readonly how: 'create' | 'merge' | 'merge status' | 'apply' | 'apply another' | 'force another';
  readonly content: Json;
}

/** All that a client can act on in an answer. */
async function outcomeOf(api: Wire, apiVersion: string, name: string, { how, content }: Write) {
  const collection = `/apis/${apiVersion}/widgets`;
  const body = { apiVersion, kind: 'Widget', ...named(name), ...content };
  const [method, path, type] = {
    create: ['POST', collection, 'application/json'],
    merge: ['PATCH', `${collection}/${name}`, MERGE],
    'merge status': ['PATCH', `${collection}/${name}/status`, MERGE],
    apply: ['PATCH', `${collection}/${name}?fieldManager=one`, APPLY],
    'apply another': ['PATCH', `${collection}/${name}?fieldManager=two`, APPLY],
    'force another': ['PATCH', `${collection}/${name}?fieldManager=two&force=true`, APPLY],
  }[how];
  try {
    const { code, body: stored, warnings } = await api.exchange(method, path, body, { 'content-type': type });
    return {
      code,
      warnings: warnings.sort(),
      spec: stored.spec,
      status: stored.status,
      generation: stored.metadata.generation,
    };
  } catch (error) {
    const { code, details } = error as Json;
    const causes = details?.causes?.map(({ field, reason }: Json) => `${field} ${reason}`);
    return { code, causes: [...new Set(causes)].sort() };
  }
}

// The embedded server follows Kubernetes 1.34. Older ones differ from that, as in the paths of a refused status.
const isFollowed = (await controlPlane.minorVersion()) >= 34;

test.runIf(isFollowed)('generated objects are stored, warned of and refused alike', async () => {
  const { next, pick } = shapes(SEED);
  const cases = Array.from({ length: SCHEMAS }, (_, n) => [`s${n}`, next()] as const);
  // One CRD holds all the schemas, each under a field of its own, since a real server is slow to take up a CRD.
  const part = { type: 'object', properties: Object.fromEntries(cases.map(([field, { schema }]) => [field, schema])) };
  const schema = { openAPIV3Schema: { type: 'object', properties: { spec: part, status: part } } };
  const versions = [{ name: 'v1', served: true, storage: true, schema, subresources: { status: {} } }];
  const crd = widgetCrd({ scope: 'Cluster', versions });

  await using server = await startTestServer();
  const embedded = new Wire(server);
  const real = new Wire({ ...controlPlane, ca: readFileSync(controlPlane.caFile) });
  await Promise.all([embedded, real].map((api) => install(api, crd)));
  onTestFinished(() => real.delete(`${CRDS}/${crd.metadata.name}`));

  const codes: number[] = [];
  const differences: Json[] = [];
  for (const [field, shape] of cases) {
    const write = (how: Write['how']): Write => ({
      how,
      content: { [how === 'merge status' ? 'status' : 'spec']: { [field]: shape.value(pick([0, 0.03, 0.15])) } },
    });
    const histories = Array.from({ length: OBJECTS_PER_SCHEMA }, () => [
      write(pick(['create', 'apply'] as const)),
      ...Array.from({ length: WRITES_PER_OBJECT - 1 }, () =>
        write(pick(['merge', 'merge status', 'apply', 'apply another', 'force another'] as const)),
      ),
    ]);
    const compare = async (history: Write[], index: number) => {
      for (const [step, write] of history.entries()) {
        const send = (api: Wire) => outcomeOf(api, `${crd.spec.group}/v1`, `${field}-${index}`, write);
        const [ours, theirs] = await Promise.all([send(embedded), send(real)]);
        codes.push(theirs.code);
        if (isDeepStrictEqual(ours, theirs)) continue;
        return differences.push({ schema: shape.schema, writes: history.slice(0, step + 1), ours, theirs });
      }
    };
    await Promise.all(histories.map(compare));
  }
  expect(differences.slice(0, 1), `${differences.length} of ${codes.length} writes differ`).toEqual([]);
  // The writes are a fair mix, and not all refused for one mistake of the generator's.
  for (const code of [200, 201, 409, 422, 500]) {
    expect(codes.filter((other) => other === code).length).toBeGreaterThan(codes.length / 50);
  }
});
