/**
 * A model of client-node as the server sends it: timestamps as strings, wire field names, free-form fields as
 * `unknown`, and deeply readonly.
 */
export type Wire<T> = unknown extends T
  ? unknown
  : T extends Date
    ? string
    : T extends readonly (infer Item)[]
      ? readonly Wire<Item>[]
      : T extends object
        ? { readonly [K in keyof T as WireName<T, K>]: Wire<T[K]> | (K extends NullWhenUnset ? null : never) }
        : T;

/** client-node renames the fields that are keywords or hold punctuation. */
type WireName<Model, K> = K extends `_${infer Keyword extends 'continue' | 'default' | 'enum' | 'from' | 'int'}`
  ? Keyword
  : K extends `x_kubernetes_${string}`
    ? Hyphenated<K>
    : // Elsewhere than in a JSON schema, "schema" is the field's real name.
      [K, 'x_kubernetes_validations'] extends ['ref' | 'schema', keyof Model]
      ? `$${K & string}`
      : K;

type Hyphenated<Name> = Name extends `${infer Head}_${infer Tail}` ? `${Head}-${Hyphenated<Tail>}` : Name;

/**
 * Timestamps that are often unset, and which the server then sends as `null`.
 * @inline
 */
type NullWhenUnset =
  | 'eventTime'
  | 'firstTimestamp'
  | 'lastTimestamp'
  | 'deprecatedFirstTimestamp'
  | 'deprecatedLastTimestamp'
  | 'lastProbeTime'
  | 'startedAt'
  | 'finishedAt';
