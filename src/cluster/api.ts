import { Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { hasCode, KubeError, type Status } from '../errors/index.js';
import { checkArgument, checkOptions, invalidArgument, is, show } from '../arguments/index.js';
import { isName, isNamespace, type KubeObject, type Manifest, type Resource } from '../resources/index.js';
import {
  API_RULES,
  type ApplyOptions,
  type DeleteCollectionOptions,
  type DeleteOptions,
  type ListOptions,
  type ObjectOptions,
  type PatchOptions,
  type WriteOptions,
} from './api-options.js';
import { jsonBody } from './body.js';
import type { Client, ClientContext } from './client.js';
import { toCollection } from './collection.js';
import { PAGE_SIZE, readList } from './pager.js';
import type { ApiRequest, Target } from './request.js';
import { retryThrottled } from './throttling.js';
import type { CheckedPatch, DeepPartial, MergePatch, StatusOf, WholeObject, WithBigInts } from './write-types.js';

/** The objects of a collection, as they all were at one version. */
export interface ObjectList<T> {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: { readonly resourceVersion?: string; readonly continue?: string };
  readonly items: T[];
}

const FIELD_MANAGER = 'kube-informers';
/** Refused by name, because a log of one JSON line would pass for an object. */
const STREAMS = ['log', 'exec', 'attach', 'portforward'];
const PATCH_TYPES = {
  merge: 'application/merge-patch+json',
  json: 'application/json-patch+json',
  strategic: 'application/strategic-merge-patch+json',
};

/**
 * Reads and writes one resource: `cluster.api(Pods)`. Objects go to and fro as the server's own JSON, so one that was
 * read can be written back without losing a field. For a subresource of another type, name it:
 * `get<Scale>('web', { subresource: 'scale' })`.
 */
export class ResourceApi<T extends KubeObject, Input extends KubeObject = never> {
  readonly #resource: Resource<T>;
  readonly #client: Client;
  readonly #context: ClientContext & { readonly namespace: string };

  /** @internal */
  constructor(resource: Resource<T>, client: Client, context: ClientContext & { readonly namespace: string }) {
    this.#resource = resource;
    this.#client = client;
    this.#context = context;
  }

  /** Reads one object. Rejects with `NOT_FOUND` if there is none. */
  async get<R extends KubeObject = T>(name: string, options: ObjectOptions = {}): Promise<NoInfer<R>> {
    checkOptions(options, API_RULES.get);
    return this.#send({ verb: 'get', target: this.#named(name, options) }, options.signal);
  }

  /** Reads a collection as it was at one moment: all of it, page by page, or up to `limit`. */
  async list(options: ListOptions = {}): Promise<ObjectList<T>> {
    checkOptions(options, API_RULES.list);
    const { limit, continue: after, signal } = options;
    const { apiVersion, kind } = this.#resource;
    const collection = toCollection(this.#resource, options);
    const read = (pageSize: number | undefined): Promise<ObjectList<T>> =>
      retryThrottled(this.#context, signal, async () => {
        const items: unknown[] = [];
        const metadata: { resourceVersion?: string; continue?: string } = {};
        const paging = { pageSize, limit, after, onLimit: (token: string) => (metadata.continue = token), signal };
        metadata.resourceVersion = await readList(this.#client, collection, paging, (item) => items.push(item));
        return { apiVersion, kind: `${kind}List`, metadata, items: items as T[] };
      });
    // The continue token expired between two pages. One response cannot expire.
    return read(PAGE_SIZE).catch((error: unknown) =>
      hasCode(error, 'EXPIRED') && !after ? read(undefined) : Promise.reject(error),
    );
  }

  /** Creates an object. With `subresource`, posts it to that subresource of the object that it names. */
  async create<R extends KubeObject = T>(
    object: WholeObject<NoInfer<R>, Input>,
    options: WriteOptions = {},
  ): Promise<NoInfer<R>> {
    checkOptions(options, API_RULES.write);
    const target = this.#targetOf(object, options, options.subresource !== undefined);
    return this.#write('create', target, jsonBody(this.#typed(object, options)), options, object.metadata?.name);
  }

  /** Replaces an object. Rejects with `CONFLICT` if it has changed since its `resourceVersion`. */
  async update<R extends KubeObject = T>(
    object: WholeObject<NoInfer<R>, Input>,
    options: WriteOptions = {},
  ): Promise<NoInfer<R>> {
    checkOptions(options, API_RULES.write);
    return this.#write('update', this.#targetOf(object, options), jsonBody(this.#typed(object, options)), options);
  }

  /** Server-side apply: creates the object or sets the given fields, and drops those that this manager set before. */
  async apply<R extends KubeObject = T>(
    object: DeepPartial<NoInfer<R>> | WithBigInts<DeepPartial<NoInfer<R>>>,
    options: ApplyOptions = {},
  ): Promise<NoInfer<R>> {
    checkOptions(options, API_RULES.apply);
    const target = this.#targetOf(object, options);
    // The server refuses managedFields here, and every object that was read has them.
    const metadata = { ...(object as Partial<KubeObject>).metadata, managedFields: undefined };
    const body = jsonBody(this.#typed({ ...object, metadata }, options), 'application/apply-patch+yaml');
    return this.#write('patch', target, body, { ...options, fieldManager: options.fieldManager ?? FIELD_MANAGER });
  }

  /**
   * Changes part of an object, by a merge patch or by an array of JSON patch operations. A merge patch that gives a
   * field the wrong type does not compile. To have unknown fields refused too, add `satisfies MergePatch<Pod>`.
   */
  async patch<R extends KubeObject = T, P extends object = object>(
    name: string,
    patch: P & NoInfer<CheckedPatch<P, R>>,
    options: PatchOptions = {},
  ): Promise<NoInfer<R>> {
    checkOptions(options, API_RULES.patch);
    const type = options.type ?? (Array.isArray(patch) ? 'json' : 'merge');
    checkArgument(`A ${type} patch`, patch, type === 'json' ? is.array : is.object);
    return this.#write('patch', this.#named(name, options), jsonBody(patch, PATCH_TYPES[type]), options);
  }

  /** Merges `status` into the object's status, through the `status` subresource. */
  async patchStatus(
    name: string,
    status: MergePatch<StatusOf<T>>,
    options: Omit<WriteOptions, 'subresource'> = {},
  ): Promise<T> {
    checkOptions(options, API_RULES.patchStatus);
    checkArgument('status', status, is.object);
    const target = this.#named(name, { ...options, subresource: 'status' });
    return this.#write('patch', target, jsonBody({ status }, PATCH_TYPES.merge), options);
  }

  /** Deletes an object. Resolves to the object if it lingers or its kind returns it, and otherwise to a Status. */
  async delete(name: string, options: DeleteOptions = {}): Promise<T | Status> {
    checkOptions(options, API_RULES.delete);
    checkOptions(options.preconditions ?? {}, { uid: is.string, resourceVersion: is.string });
    return this.#write('delete', this.#named(name, options), deletionBody(options), options);
  }

  /**
   * Deletes the objects that the selectors match, or all, in one namespace: by default the context's. A selector that
   * is given, but empty or undefined, is refused rather than taken for all.
   */
  async deleteCollection(options: DeleteCollectionOptions = {}): Promise<void> {
    checkOptions(options, API_RULES.deleteCollection);
    const { labelSelector, fieldSelector } = toCollection(this.#resource, options);
    // Such a selector is usually an unset variable, and would delete everything.
    if (!labelSelector && !fieldSelector && ('labelSelector' in options || 'fieldSelector' in options)) {
      throw new KubeError(
        'INVALID_ARGUMENT',
        'The selector is empty or undefined. To delete all objects, leave it out',
      );
    }
    const request = {
      verb: 'deletecollection',
      target: this.#unnamed(options),
      query: { labelSelector, fieldSelector },
      body: deletionBody(options),
    } as const;
    // The answer repeats every object, so it can be of any size.
    const discard = (body: AsyncIterable<Buffer>): Promise<void> => finished(Readable.from(body).resume());
    await retryThrottled(this.#context, options.signal, () => this.#client.call(request, options.signal, discard));
  }

  #named(name: unknown, options: ObjectOptions): Target {
    checkArgument('name', name, isName);
    if (this.#resource.group === '' && STREAMS.includes(options.subresource ?? '')) {
      const cure = "Read a log with cluster.request(path, { responseType: 'text' }). For the others, use client-node";
      throw new KubeError('INVALID_ARGUMENT', `The subresources ${STREAMS.join(', ')} are not JSON. ${cure}`);
    }
    return { ...this.#unnamed(options), name: name as string, subresource: options.subresource };
  }

  #unnamed({ namespace = this.#context.namespace }: ObjectOptions): Target {
    if (!this.#resource.namespaced) return { resource: this.#resource };
    checkArgument('namespace', namespace, isNamespace);
    return { resource: this.#resource, namespace };
  }

  #targetOf(object: unknown, options: ObjectOptions, isNamed = true): Target {
    checkArgument('object', object, is.object);
    const { name, namespace: own } = (object as Manifest<KubeObject>).metadata ?? {};
    if (own && options.namespace && own !== options.namespace) {
      throw invalidArgument('namespace', `the object's own, ${show(own)}`, options.namespace);
    }
    const placed = { ...options, namespace: own ? own : options.namespace };
    if (isNamed) return this.#named(name, placed);
    if (name) checkArgument('name', name, isName);
    return this.#unnamed(placed);
  }

  /** Supplies the type, except to a subresource that may take another one. */
  #typed(object: unknown, { subresource = 'status' }: ObjectOptions): unknown {
    const { apiVersion, kind } = this.#resource;
    return subresource === 'status' ? { apiVersion, kind, ...(object as object) } : object;
  }

  #write<R extends KubeObject | Status>(
    verb: ApiRequest['verb'],
    target: Target,
    body: ApiRequest['body'],
    { fieldManager, force, dryRun, signal }: ApplyOptions,
    name = target.name,
  ): Promise<R> {
    const query = { fieldManager, force, dryRun: dryRun ? 'All' : undefined };
    const answer = this.#send<R>({ verb, target, query, body }, signal);
    const { resource, namespace } = target;
    if (!dryRun) this.#context.activity.emit('write', { resource, namespace, name, answer });
    return answer;
  }

  #send<R>(request: ApiRequest, signal: AbortSignal | undefined): Promise<R> {
    return retryThrottled(this.#context, signal, () => this.#client.object(request, signal)) as Promise<R>;
  }
}

/** Given a body, the server ignores the query, so a dry run must be stated here. */
function deletionBody({
  propagationPolicy,
  gracePeriodSeconds,
  preconditions,
  dryRun,
}: DeleteOptions): ApiRequest['body'] {
  return jsonBody({ propagationPolicy, gracePeriodSeconds, preconditions, dryRun: dryRun ? ['All'] : undefined });
}
