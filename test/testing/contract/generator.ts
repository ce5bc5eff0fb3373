// Makes CRD schemas that a real server accepts, and values that mostly fit them and sometimes do not.
import { Choices } from '../../soak/random.js';
import type { Json } from '../wire.js';

const NAMES = ['a', 'b', 'c', 'constructor', 'x/~y', 'metadata'];
const JUNK = [null, null, '', 'abc', 0, -1, 2.5, 1e3, true, [], [1, 1], [null], {}, { stray: { deep: null } }];

/** Schemas of single values, each with values that fit it, and near misses. */
const SCALARS: [schema: Json, good: Json[], bad: Json[]][] = [
  [{ type: 'boolean' }, [true, false], ['true']],
  [{ type: 'string' }, ['', 'text', 'é😀'], [1]],
  [{ type: 'string', enum: ['red', 'blue'] }, ['red', 'blue'], ['Red']],
  [{ type: 'string', minLength: 2, maxLength: 3 }, ['ab', '😀😀😀'], ['😀', 'abcd']],
  [{ type: 'string', maxLength: 4, pattern: '^[a-z]+$' }, ['abc'], ['ABC', 'ABCDE', 'abc\n']],
  [{ type: 'string', pattern: '(?i)^[[:alpha:]]\\_\\d\\z' }, ['A_1', 'b_2'], ['1_1']],
  [{ type: 'string', format: 'date-time' }, ['2030-01-01T00:00:00Z', '2030-01-01t10:00:00.5+01:00'], ['2030-01-01']],
  [{ type: 'string', format: 'date' }, ['2028-02-29'], ['2030-02-29', '2030-13-01']],
  [{ type: 'string', format: 'duration' }, ['1h30m', '3 days', '0'], ['soon', '5']],
  [{ type: 'string', format: 'byte' }, ['YQ==', 'YWJj'], ['a', '!!!!']],
  [{ type: 'string', format: 'uri' }, ['https://example.com', '/path'], ['example.com']],
  [{ type: 'string', format: 'email' }, ['a@example.com', 'A <a@b>'], ['a.example.com']],
  [{ type: 'string', format: 'uuid' }, ['123e4567-e89b-12d3-a456-426614174000'], ['123e4567']],
  [{ type: 'string', format: 'ipv4' }, ['192.0.2.1'], ['192.0.2', '::1']],
  [{ type: 'string', format: 'cidr' }, ['192.0.2.0/24', '2001:db8::/64'], ['192.0.2.0/33']],
  [{ type: 'string', format: 'mac' }, ['00:00:5e:00:53:01'], ['00:00:5e']],
  [{ type: 'string', format: 'invented' }, ['anything'], []],
  [{ type: 'integer' }, [0, 7, -3], [1.5, '1']],
  [{ type: 'integer', format: 'int32' }, [1, 2 ** 31 - 1], [2 ** 31]],
  [{ type: 'integer', format: 'int64', minimum: 1, maximum: 9 }, [1, 9], [0, 10]],
  [{ type: 'integer', enum: [1, 2] }, [1, 2], [3]],
  [{ type: 'integer', multipleOf: 5 }, [0, 10], [7]],
  [{ type: 'number', minimum: 0, maximum: 1, exclusiveMinimum: true, exclusiveMaximum: true }, [0.5], [0, 1]],
  [{ 'x-kubernetes-int-or-string': true }, [80, 'http'], [1.5, true]],
  [
    { 'x-kubernetes-int-or-string': true, anyOf: [{ type: 'integer' }, { type: 'string' }], pattern: '^\\d+m$' },
    [2, '5m'],
    ['5'],
  ],
];

/** A schema, with the way to make values for it. `slip` is the chance of a mistake at each place. */
export interface Shape {
  readonly schema: Json;
  value(slip: number): Json;
}

/** Returns a function that makes a new shape of an object at each call. */
export function shapes(seed: number) {
  const choices = new Choices(String(seed));
  const chance = (of: number) => choices.below(1000) < of * 1000;
  const pick = <T>(options: readonly T[]): T => choices.pick(options);
  const some = <T>(options: readonly T[], share: number) => options.filter(() => chance(share));
  const shape = (schema: Json, make: Shape['value']): Shape => ({
    schema,
    value: (slip) => (chance(slip / 2) ? pick(JUNK) : make(slip)),
  });
  /** Distinct keys, and now and then one of them twice. */
  const keys = (slip: number) => [...some(['p', 'q', 'r'], 0.6), ...(chance(slip * 2) ? ['p', 'p'] : [])];

  function scalar(): Shape {
    const [schema, good, bad] = pick(SCALARS);
    return shape(schema, (slip) => pick(chance(slip) && bad.length > 0 ? bad : good));
  }

  function object(depth: number, extra: Json = {}, fixed: Record<string, Json> = {}): Shape {
    const fields = [...new Set([pick(NAMES), ...some(NAMES, 0.3)])].map((name) => [name, field(depth - 1)] as const);
    const required = [...Object.keys(fixed), ...some(fields, 0.2).map(([name]) => name)];
    const properties = { ...Object.fromEntries(fields.map(([name, { schema }]) => [name, schema])), ...fixed };
    return shape({ type: 'object', properties, required, ...extra }, (slip) => {
      const given = fields.filter(([name]) => !chance(required.includes(name) ? slip : 0.35));
      const stray = chance(slip * 2) ? { stray: pick(JUNK) } : {};
      return { ...Object.fromEntries(given.map(([name, { value }]) => [name, value(slip)])), ...stray };
    });
  }

  const CONTAINERS: ((depth: number) => Shape)[] = [
    object,
    (depth) => object(depth, { 'x-kubernetes-preserve-unknown-fields': true }),
    (depth) => object(depth, { 'x-kubernetes-map-type': 'atomic' }),
    () => shape({ 'x-kubernetes-preserve-unknown-fields': true }, () => pick(JUNK.slice(2))),
    () => shape({ type: 'object' }, (slip) => (chance(slip * 3) ? { stray: 1 } : {})),
    function map(depth) {
      const { schema, value } = field(depth - 1);
      const make = (slip: number) => Object.fromEntries(['k', ...keys(slip)].map((key) => [key, value(slip)]));
      return shape({ type: 'object', additionalProperties: schema, maxProperties: 4 }, make);
    },
    function list(depth) {
      const { schema, value } = field(depth - 1);
      const make = (slip: number) => (chance(slip) ? [] : ['k', ...keys(slip)].map(() => value(slip)));
      return shape({ type: 'array', items: schema, minItems: 1, maxItems: 4 }, make);
    },
    () => shape({ type: 'array', items: { type: 'string' }, 'x-kubernetes-list-type': 'set' }, keys),
    function keyedList(depth) {
      const fixed = { name: { type: 'string' }, kind: { type: 'string', default: 'TCP' } };
      const { schema, value } = object(depth, {}, fixed);
      const keyed = {
        'x-kubernetes-list-type': 'map',
        'x-kubernetes-list-map-keys': pick([['name'], ['name', 'kind']]),
      };
      const item = (name: string, slip: number) => ({
        ...value(0),
        name: chance(slip) ? undefined : name,
        ...(chance(0.3) && { kind: 'UDP' }),
      });
      return shape({ type: 'array', items: schema, ...keyed }, (slip) => keys(slip).map((name) => item(name, slip)));
    },
    function choice() {
      const properties = { p: { type: 'integer' }, q: { type: 'integer' } };
      const branches = [{ required: ['p'] }, { required: ['q'] }];
      const rule = pick([{ oneOf: branches }, { anyOf: branches }, { not: { required: ['p', 'q'] } }]);
      const make = (slip: number) => pick(chance(slip * 3) ? [{}, { p: 1, q: 1 }] : [{ p: 1 }, { q: 2 }]);
      return shape({ type: 'object', properties, ...rule }, make);
    },
    function embedded() {
      const schema = {
        type: 'object',
        'x-kubernetes-embedded-resource': true,
        'x-kubernetes-preserve-unknown-fields': true,
      };
      return shape(schema, (slip) => ({
        apiVersion: 'v1',
        kind: chance(slip) ? undefined : 'Pod',
        metadata: { name: 'inner', stray: chance(slip) ? 1 : undefined },
        spec: pick(JUNK),
      }));
    },
  ];

  function field(depth: number): Shape {
    const { schema, value } = depth > 0 && chance(0.6) ? pick(CONTAINERS)(depth) : scalar();
    // A default must be valid as it stands, so only what needs no defaults of its own gets one.
    const canDefault = !JSON.stringify(schema).includes('"default"');
    const extra = { ...(chance(0.2) && { nullable: true }), ...(canDefault && chance(0.25) && { default: value(0) }) };
    return { schema: { ...schema, ...extra }, value: (slip) => (chance(slip) ? null : value(slip)) };
  }

  return { next: () => object(3), pick };
}
