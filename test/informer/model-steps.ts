// What can happen in a run of the model. Steps are plain data, so a failure shrinks to a script that one can read.
import fc from 'fast-check';
import type { ConfigMap, InformerOptions, KubeObject } from 'kube-informers';

export const NAMESPACES = ['one', 'two', 'default'];
export const TIERS = ['web', 'db'];

/** A query, and what it means in terms that owe nothing to the library. */
export interface Query {
  readonly options: InformerOptions<ConfigMap, KubeObject>;
  readonly selects?: (object: KubeObject) => boolean;
  readonly shape?: (object: ConfigMap) => KubeObject;
}

export const tierOf = ({ metadata }: KubeObject) => metadata.labels?.tier;
const isWeb = (object: KubeObject) => tierOf(object) === 'web';
const metadataOf = ({ apiVersion, kind, metadata }: KubeObject) => ({ apiVersion, kind, metadata });
const summarize = (object: ConfigMap) => ({ ...metadataOf(object), serial: Number(object.data?.serial) });
const within =
  (...namespaces: string[]) =>
  (object: KubeObject) =>
    namespaces.includes(object.metadata.namespace!);

export const QUERIES = {
  all: { options: {} },
  namespace: { options: { namespace: 'one' }, selects: within('one') },
  namespaces: { options: { namespace: ['one', 'two'] }, selects: within('one', 'two') },
  label: { options: { labelSelector: 'tier=web' }, selects: isWeb },
  field: { options: { fieldSelector: 'metadata.name!=a' }, selects: ({ metadata }) => metadata.name !== 'a' },
  filter: { options: { filter: isWeb }, selects: isWeb },
  metadata: { options: { metadataOnly: true }, shape: metadataOf },
  transform: { options: { transform: summarize }, shape: summarize },
} satisfies Record<string, Query>;

const CONSUMERS = [
  'listener',
  'throwing listener',
  'rejecting listener',
  'listener that adds consumers',
  'listener that stops its handle',
  'iterator',
  'slow iterator',
  'blocked iterator',
] as const;
export type ConsumerKind = (typeof CONSUMERS)[number];

const step = <const Type extends string, Fields>(
  type: Type,
  fields: { [K in keyof Fields]: fc.Arbitrary<Fields[K]> },
) => fc.record<Fields>(fields, { noNullPrototype: true }).map((values) => ({ type, ...values }));

/** Few keys, so that writes meet. */
const key = { namespace: fc.constantFrom(...NAMESPACES), name: fc.constantFrom<string>('a', 'b') };
const tier = fc.constantFrom(...TIERS);
const consumer = fc.constantFrom(...CONSUMERS);
const handle = fc.nat(5);

const write = fc.oneof(
  { weight: 3, arbitrary: step('write', { ...key, tier }) },
  step('delete', key),
  step('recreate', { ...key, tier }),
);
const open = step('open', {
  query: fc.constantFrom(...(Object.keys(QUERIES) as (keyof typeof QUERIES)[])),
  resyncs: fc.boolean(),
  consumers: fc.array(consumer, { minLength: 1, maxLength: 3 }),
});
const fault = fc.oneof(
  step('drop connections', {}),
  step('go silent', {}),
  step('expire history', {}),
  step('corrupt a frame', {}),
  step('fail', {
    statusCode: fc.constantFrom(500, 401, 403, 404, 410, 429, 503, 504),
    times: fc.constantFrom(1, 2, 5, Infinity),
    verb: fc.constantFrom(undefined, 'list' as const, 'watch' as const),
  }),
  step('heal', {}),
);
const anyStep = fc.oneof(
  { weight: 8, arbitrary: write },
  { weight: 4, arbitrary: fault },
  { weight: 4, arbitrary: step('wait', { ms: fc.constantFrom(0, 400, 5_000, 45_000) }) },
  // The three together force a relist, which single steps seldom do.
  { weight: 2, arbitrary: step('outage', { writes: fc.array(write, { maxLength: 4 }) }) },
  { weight: 1, arbitrary: open },
  { weight: 1, arbitrary: step('consume', { handle, consumer }) },
  { weight: 1, arbitrary: step('stop', { handle }) },
);

export const scripts = fc.record(
  {
    // Each lists in another way: in one response, as a stream, and in pages.
    minorVersion: fc.constantFrom(34, 32, 29),
    bookmarks: fc.boolean(),
    http2: fc.boolean(),
    jitter: fc.constantFrom(0, 0.5, 0.999),
    steps: fc
      .tuple(fc.array(write, { maxLength: 6 }), open, fc.array(anyStep, { maxLength: 50, size: 'max' }))
      .map(([existing, first, rest]) => [...existing, first, ...rest]),
  },
  { noNullPrototype: true },
);

export type Script = typeof scripts extends fc.Arbitrary<infer Value> ? Value : never;
export type Step = Script['steps'][number];

const a = { namespace: 'one', name: 'a', tier: 'web' };
const b = { ...a, name: 'b' };
const following = (resyncs: boolean, ...steps: Step[]): Script => ({
  ...{ minorVersion: 34, bookmarks: true, http2: false, jitter: 0 },
  steps: [
    { type: 'write', ...a },
    { type: 'write', ...b },
    { type: 'open', query: 'all', resyncs, consumers: ['listener', 'blocked iterator', 'slow iterator'] },
    { type: 'wait', ms: 45_000 },
    ...steps,
  ],
});

/** What a short search seldom comes upon, since some later fault usually covers it up. These are always played. */
export const RARE_SCRIPTS = [
  // Writes pile up behind a full queue.
  following(
    true,
    { type: 'write', ...a },
    { type: 'write', ...a },
    { type: 'recreate', ...b },
    { type: 'write', ...b },
    { type: 'write', ...a, namespace: 'two' },
    { type: 'delete', ...a, namespace: 'two' },
  ),
  following(false, { type: 'go silent' }, { type: 'delete', ...a }),
  following(false, { type: 'corrupt a frame' }, { type: 'delete', ...a }, { type: 'write', ...b }),
];
