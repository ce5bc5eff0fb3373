// The one rule for what `reconcile`, `cleanup` and `onGone` may return: anything. An arrow function returns whatever its
// last call did, so a value says nothing to the controller unless it has the shape of a `ReconcileResult`.
import { checkArgument, show } from '../base/arguments/index.js';
import { KubeError } from '../base/errors/index.js';
import { isObject, isPlain } from '../base/formats/index.js';
import type { DeepPartial, StatusOf, WholeObject, WithBigInts } from '../client/cluster/index.js';
import type { ManifestObject } from '../declared/index.js';
import type { InputOf, KubeObject, ObjectName, ObjectOf, Resource } from '../objects/resources/index.js';
import { isDelay } from './queue/options.js';

/** A whole object of a resource, as a reconcile declares it: `Child<typeof Jobs>`. Its namespace defaults to its owner's. */
export type Child<R extends Resource = Resource> = R extends unknown
  ? Pick<ObjectOf<R>, 'apiVersion' | 'kind'> & { readonly metadata: ObjectName } & WholeObject<
        ObjectOf<R>,
        InputOf<R>
      > &
      (keyof ObjectOf<R> extends keyof KubeObject ? Readonly<Record<string, unknown>> : unknown)
  : never;

/** Children that are applied together. `false`, `null` and `undefined` are skipped, so one can be `wanted && child`. */
export type Stage<R extends Resource = Resource> = readonly (Child<R> | false | null | undefined)[];

/** Any part of the status of a `T`. */
export type DeclaredStatus<T> = T extends KubeObject ? DeepPartial<WithBigInts<StatusOf<T>>> : object;

/**
 * What a reconcile can ask for by returning it. A member that is left out is left alone. Of `cleanup` and `onGone`, only
 * `requeueAfterMs` counts. `T` is the reconciled object, and `R` the resources in `owns`. Without them it
 * holds only a requeue, and so fits any controller.
 */
export interface ReconcileResult<T = never, R extends Resource = never> {
  /** All children that should exist: one stage, or several of which each is applied when the last is ready. */
  readonly children?: Stage<R> | readonly Stage<R>[] | undefined;
  /** All of the status that this controller writes. What it leaves out goes, and the fields of others stay. */
  readonly status?: DeclaredStatus<T> | undefined;
  /** Calls the function again after this long, or sooner if the object changes. */
  readonly requeueAfterMs?: number | undefined;
}

/**
 * No value has this type. The compiler reads a reconcile's result before it knows the resources, and would widen
 * `kind: 'Job'` to a string. It does not where a literal may be expected, and this expects one at any depth.
 */
interface KeepLiterals {
  readonly [key: string]: Literal;
  readonly noValueHasThis: never;
}
type Literal = '' | 0 | true | KeepLiterals | readonly Literal[];

/** Any value of a known type. It is spelt out so that an editor offers the members of a {@link ReconcileResult}, and checks them. */
export type ReconcileReturn<T = unknown, R extends Resource = Resource> =
  // A promise is such an object too. Without `then`, what an async function returns would go unchecked.
  | (object & ReconcileResult<T, R> & { readonly requeueAfter?: never; readonly then?: never })
  | KeepLiterals
  // What calls answer with: an object, or a response with a status code.
  | { readonly metadata: unknown }
  | { readonly apiVersion: unknown }
  | { readonly status: number | string | boolean | null | undefined; readonly children?: never }
  // eslint-disable-next-line @typescript-eslint/no-invalid-void-type -- a function without `return` gives void
  | (string | number | bigint | boolean | symbol | null | undefined | void);

/** A {@link ReconcileResult} that has been checked. */
export interface Wishes {
  readonly stages?: readonly (readonly ManifestObject[])[] | undefined;
  readonly status?: object | undefined;
  readonly requeueAfterMs?: number | undefined;
}

const MEMBERS = ['children', 'status', 'requeueAfterMs'];
/** Names that can only mean `requeueAfterMs`. Ignoring one would lose the requeue in silence. */
const MISSPELT = /^requeue(_?(after|in)?_?(ms|s|seconds)?)$/i;

/** The requeue that a function has asked for. Throws if it clearly meant to ask, and got it wrong. */
export function requeueIn(returned: unknown): number | undefined {
  if (!mayBeResult(returned)) return undefined;
  const misspelt = Object.keys(returned).find((name) => name !== 'requeueAfterMs' && MISSPELT.test(name));
  if (misspelt) throw mistake(`${show(misspelt)}. Write "requeueAfterMs"`);
  const { requeueAfterMs } = returned;
  if (requeueAfterMs !== undefined) checkArgument('requeueAfterMs', requeueAfterMs, isDelay);
  return requeueAfterMs as number | undefined;
}

/** All that a reconcile has asked for. A response or a database's row may have a `status` too, but has more besides. */
export function wishesIn(returned: unknown): Wishes {
  const requeueAfterMs = requeueIn(returned);
  if (!mayBeResult(returned) || !isPlain(returned)) return { requeueAfterMs };
  const { children, status } = returned;
  if (children === undefined && !isObject(status)) return { requeueAfterMs };
  const stranger = Object.keys(returned).find((name) => !MEMBERS.includes(name));
  if (stranger !== undefined) {
    const isMeant = requeueAfterMs !== undefined || Object.values(returned).some(holdsManifests);
    if (isMeant) throw mistake(`${show(stranger)}. A result has only ${MEMBERS.join(', ')}`);
    return {};
  }
  if (status !== undefined && !isObject(status)) throw mistake('a status that is no object');
  return { stages: children === undefined ? undefined : toStages(children), status, requeueAfterMs };
}

/** The values are not shown, since a child may be a Secret. */
function toStages(children: unknown): ManifestObject[][] {
  if (!Array.isArray(children)) throw mistake('children that are no array');
  const entries = children.filter(isWanted);
  const stages = entries.length > 0 && entries.every((entry) => Array.isArray(entry)) ? entries : [entries];
  return stages.map((stage) =>
    stage.filter(isWanted).map((child: unknown) => {
      if (Array.isArray(child)) throw mistake('an array among its children. Spread it, or make every entry a stage');
      if (child instanceof Promise) throw mistake('a promise among its children. Await it');
      if (!isManifest(child)) throw mistake('a child without apiVersion, kind and metadata');
      return child;
    }),
  );
}

const mistake = (what: string): KubeError => new KubeError('INVALID_ARGUMENT', `It returned ${what}`);
const isWanted = (entry: unknown): boolean => entry !== false && entry !== null && entry !== undefined;
const holdsManifests = (value: unknown): boolean => Array.isArray(value) && value.flat().some(isManifest);

function isManifest(value: unknown): value is ManifestObject {
  if (!isObject(value)) return false;
  return typeof value.apiVersion === 'string' && typeof value.kind === 'string' && isObject(value.metadata);
}

/** What a write answers with, an object or a `Status`, is never a result, whichever members it has. */
function mayBeResult(value: unknown): value is Readonly<Record<string, unknown>> {
  return isObject(value) && !('apiVersion' in value);
}
