// The types of what `cluster.api()` writes. This file has no code.
import type { KubeObject, Manifest } from '../resources/index.js';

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

/**
 * What `create` and `update` take: a `T`, or the resource's looser `Input`, with bigints allowed. In generic code the
 * compiler cannot see through `WithBigInts`, so the plain forms let it accept a `T`, and find its `metadata`.
 */
export type WholeObject<T extends KubeObject, Input extends KubeObject> =
  Manifest<T> | (WithBigInts<Manifest<T | Input>> & Manifest<KubeObject>);

/** A merge patch of `T`: any of its fields, where `null` removes one and an array replaces the whole array. */
export type MergePatch<T> = T extends readonly unknown[]
  ? WithBigInts<T>
  : T extends object
    ? { readonly [K in keyof T]?: MergePatch<T[K]> | null | undefined }
    : WithBigInts<T>;

/** The type of a kind's `status`, or `never` if it has none. */
export type StatusOf<T> = 'status' extends keyof T
  ? unknown extends T['status']
    ? Readonly<Record<string, unknown>>
    : NonNullable<T['status']>
  : never;

/**
 * Refuses a patch `P` that gives a field of `T` a value which it cannot have, and names the field. All else passes,
 * since a patch may hold directives, newer fields or those of a subresource.
 *
 * In generic code the answer is not known. The detour through `verdict` makes the compiler then accept either one.
 */
export type CheckedPatch<P, T> = ([WrongFields<P, T>] extends [never]
  ? { verdict: unknown }
  : { verdict: { wrongTypeAt: WrongFields<P, T> } })['verdict'];

type Scalar = string | number | boolean | bigint;
type List = readonly unknown[];

/** The paths at which the types cannot agree. A JSON patch is not checked. */
type WrongFields<P, T> = P extends List ? never : Wrong<P, T, '', []>;

type Wrong<P, T, Path extends string, Depth extends List> = unknown extends P | T
  ? never
  : Depth['length'] extends 10
    ? never
    : [NonNullable<P>] extends [T | { toJSON(): unknown }]
      ? never
      : WrongValue<NonNullable<P>, NonNullable<T>, Path, [...Depth, unknown]>;

type WrongValue<P, T, Path extends string, Depth extends List> = [P] extends [Scalar]
  ? Unless<MayMean<P> & Extract<T, Scalar>, Path>
  : [P] extends [List]
    ? Unless<Extract<T, List>, Path> | Wrong<P[number], Extract<T, List>[number], `${Path}[]`, Depth>
    : [P] extends [object]
      ? Unless<Exclude<T, Scalar | List>, Path> | WrongMembers<P, Exclude<T, Scalar | List>, Path, Depth>
      : never;

type WrongMembers<P, T, Path extends string, Depth extends List> = {
  [K in keyof P & keyof T & string]: Wrong<P[K], T[K], `${Path}.${K}`, Depth>;
}[keyof P & keyof T & string];

/** A quantity such as `cpu` is typed as a string, but the server takes a number for it too. */
type MayMean<P> = P extends bigint ? number : P extends number ? P | string : P;

/** `Path`, unless there is some `Match`. */
type Unless<Match, Path> = [Match] extends [never] ? Path : never;
