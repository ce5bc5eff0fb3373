import fc from 'fast-check';

/** JSON texts with few keys and few values, so that neighbours are often nearly equal. */
export const { json } = fc.letrec((tie) => ({
  json: fc.oneof(
    { maxDepth: 4 },
    fc.constantFrom('null', 'true', '0', '-0', '1', '12', '"1"', '"\\"é"', '""', '"a"', '[]', '{}'),
    fc.array(tie('json'), { maxLength: 3 }).map((items) => `[${items.join()}]`),
    fc
      .array(fc.tuple(fc.constantFrom('a', 'b', '0', '1', 'length', '__proto__', 'constructor'), tie('json')), {
        maxLength: 3,
      })
      .map((members) => `{${members.map(([key, value]) => `"${key}":${value}`).join()}}`),
  ),
}));

/** Everything that can be observed of a value: key order, the sign of zero, and prototypes. */
export const observed = (value) =>
  typeof value === 'object' && value
    ? [Object.getPrototypeOf(value).constructor.name, Object.entries(value).map(([key, part]) => [key, observed(part)])]
    : value;

export const isDeeplyFrozen = (value) =>
  typeof value !== 'object' || !value || (Object.isFrozen(value) && Object.values(value).every(isDeeplyFrozen));
