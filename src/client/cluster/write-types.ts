// The types of what `cluster.api()` writes. This file has no code.
import type { KubeObject, Manifest } from '../../objects/resources/index.js';

/** Any part of `T`: what one field manager has an opinion on. */
export type DeepPartial<T> = T extends readonly (infer Item)[]
  ? readonly DeepPartial<Item>[]
  : T extends object
    ? { readonly [K in keyof T]?: DeepPartial<T[K]> }
    : T;

/** `T`, in which a `bigint` may stand for any number. */
export type WithBigInts<T> = T extends number
  ? T | (number extends T ? bigint : never)
  : T extends object
    ? { readonly [K in keyof T]: WithBigInts<T[K]> }
    : T;

/** What `create` and `update` take: a `T` or the resource's looser `Input`, in which bigints are allowed. */
export type WholeObject<T extends KubeObject, Input extends KubeObject> =
  Manifest<T> | WithBigInts<Manifest<T | Input>>;

/** A merge patch of `T`: any of its fields, where `null` removes one and an array replaces the whole array. */
export type MergePatch<T> = T extends readonly unknown[]
  ? WithBigInts<T>
  : T extends object
    ? { readonly [K in keyof T]?: MergePatch<T[K]> | null | undefined }
    : WithBigInts<T>;

/** A strategic merge patch of `T`. An array's items may be partial too, and a directive such as `$patch` may stand anywhere. */
export type StrategicPatch<T> = T extends readonly (infer Item)[]
  ? readonly StrategicPatch<Item>[]
  : T extends object
    ? { readonly [K in keyof T]?: StrategicPatch<T[K]> | null | undefined } & Readonly<Record<`$${string}`, unknown>>
    : WithBigInts<T>;

/** A JSON patch: operations that are carried out in order. */
export type JsonPatch = readonly {
  /** `add`, `remove`, `replace`, `move`, `copy` or `test`. */
  readonly op: string;
  readonly path: string;
  readonly from?: string;
  readonly value?: unknown;
}[];

/** The type of a kind's `status`, or `never` if it has none. */
export type StatusOf<T> = 'status' extends keyof T
  ? unknown extends T['status']
    ? Readonly<Record<string, unknown>>
    : NonNullable<T['status']>
  : never;
