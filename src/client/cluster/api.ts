import { hasCode, KubeError, type Status } from '../../base/errors/index.js';
import { checkArgument, checkOptions, invalidArgument, is, show } from '../../base/arguments/index.js';
import {
  isName,
  isNamespace,
  type KubeObject,
  type Manifest,
  type MetadataOf,
  type Resource,
} from '../../objects/resources/index.js';
import {
  API_RULES,
  type ApplyOptions,
  type DeleteCollectionOptions,
  type DeleteOptions,
  type GetOptions,
  type ListOptions,
  type ObjectOptions,
  type PatchOptions,
  type WriteOptions,
} from './api-options.js';
import { jsonBody } from './body.js';
import { toCollection } from './collection.js';
import { deleteCollection } from './delete-collection.js';
import type { ApiContext, Draft } from './draft.js';
import { PAGE_SIZE, readList } from './pager.js';
import type { Target } from './request.js';
import { retryThrottled } from './throttling.js';
import type {
  DeepPartial,
  JsonPatch,
  MergePatch,
  StatusOf,
  StrategicPatch,
  WholeObject,
  WithBigInts,
} from './write-types.js';
import { write } from './write.js';

/** The objects of a collection, as they all were at one version. */
export interface ObjectList<T> {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: { readonly resourceVersion?: string; readonly continue?: string };
  readonly items: T[];
}

/** Refused by name, because a log of one JSON line would pass for an object. */
const STREAMS = ['log', 'exec', 'attach', 'portforward'];

/**
 * Reads and writes one resource: `cluster.api(Pods)`. Objects go to and fro as the server's own JSON, so one that was
 * read can be written back without losing a field. For a subresource of another type, name it:
 * `get<Scale>('web', { subresource: 'scale' })`.
 */
export class ResourceApi<T extends KubeObject, Input extends KubeObject = never> {
  readonly #resource: Resource;
  readonly #cluster: ApiContext;

  /** @internal */
  constructor(resource: Resource, cluster: ApiContext) {
    this.#resource = resource;
    this.#cluster = cluster;
  }

  /** Reads one object. Rejects with `NOT_FOUND` if there is none. */
  get<R extends KubeObject = T>(
    name: string,
    options?: GetOptions & { readonly ignoreNotFound?: false },
  ): Promise<NoInfer<R>>;
  /** Reads one object. With `ignoreNotFound`, resolves to undefined if there is none. */
  get<R extends KubeObject = T>(name: string, options: GetOptions): Promise<NoInfer<R> | undefined>;
  async get(name: string, options: GetOptions = {}): Promise<object | undefined> {
    checkOptions(options, API_RULES.get);
    const request = { verb: 'get', target: this.#named(name, options) } as const;
    const read = (): Promise<object> => this.#cluster.client.object(request, options.signal);
    return unlessAbsent(retryThrottled(this.#cluster, options.signal, read), options);
  }

  /** Reads a collection as it was at one moment: all of it, page by page, or up to `limit`. */
  list(options?: ListOptions & { readonly metadataOnly?: false }): Promise<ObjectList<T>>;
  /** Reads a collection. With `metadataOnly`, the server sends only the objects' metadata. */
  list(options: ListOptions & { readonly metadataOnly: boolean }): Promise<ObjectList<MetadataOf<T>>>;
  async list(options: ListOptions & { readonly metadataOnly?: boolean } = {}): Promise<ObjectList<T>> {
    checkOptions(options, API_RULES.list);
    const { limit, continue: after, signal } = options;
    const { apiVersion, kind } = this.#resource;
    const collection = toCollection(this.#resource, options);
    const read = (pageSize: number | undefined): Promise<ObjectList<T>> =>
      retryThrottled(this.#cluster, signal, async () => {
        const items: unknown[] = [];
        const metadata: { resourceVersion?: string; continue?: string } = {};
        const paging = { pageSize, limit, after, onLimit: (token: string) => (metadata.continue = token), signal };
        metadata.resourceVersion = await readList(this.#cluster.client, collection, paging, (item) => items.push(item));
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
    return this.#write('create', target, this.#typed(object, options), options);
  }

  /** Replaces an object. Rejects with `CONFLICT` if it has changed since its `resourceVersion`. */
  async update<R extends KubeObject = T>(
    object: WholeObject<NoInfer<R>, Input>,
    options: WriteOptions = {},
  ): Promise<NoInfer<R>> {
    checkOptions(options, API_RULES.write);
    return this.#write('update', this.#targetOf(object, options), this.#typed(object, options), options);
  }

  /**
   * Server-side apply: creates the object or sets the given fields, and drops those that this manager set before.
   * If it names an owner, it rejects with `NOT_OWNED` rather than take an existing object that is not that owner's.
   */
  async apply<R extends KubeObject = T>(
    object: DeepPartial<NoInfer<R>> | WithBigInts<DeepPartial<NoInfer<R>>>,
    options: ApplyOptions = {},
  ): Promise<NoInfer<R>> {
    checkOptions(options, API_RULES.apply);
    const target = this.#targetOf(object, options);
    // The server refuses managedFields here, and every object that was read has them.
    const metadata = { ...(object as Partial<KubeObject>).metadata, managedFields: undefined };
    return this.#write('apply', target, this.#typed({ ...object, metadata }, options), options);
  }

  /** Changes part of an object by a strategic merge patch, which merges lists by key. Only built-in kinds take one. */
  patch<R extends KubeObject = T>(
    name: string,
    patch: StrategicPatch<NoInfer<R>>,
    options: PatchOptions & { readonly type: 'strategic' },
  ): Promise<NoInfer<R>>;
  /**
   * Changes part of an object, by a merge patch or a JSON patch. A misspelt field does not compile. For a field that is
   * newer than the types, write `patch<AnyObject>(…)`.
   */
  patch<R extends KubeObject = T>(
    name: string,
    patch: MergePatch<NoInfer<R>> | MergePatch<KubeObject> | JsonPatch,
    options?: PatchOptions,
  ): Promise<NoInfer<R>>;
  async patch(name: string, patch: object, options: PatchOptions = {}): Promise<KubeObject> {
    checkOptions(options, API_RULES.patch);
    const type = options.type ?? (Array.isArray(patch) ? 'json' : 'merge');
    checkArgument(`A ${type} patch`, patch, type === 'json' ? is.array : is.object);
    return this.#write(type, this.#named(name, options), patch, options);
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
    return this.#write('merge', target, { status }, options);
  }

  /** Deletes an object. Resolves to the object if it lingers or its kind returns it, and otherwise to a Status. */
  delete(name: string, options?: DeleteOptions & { readonly ignoreNotFound?: false }): Promise<T | Status>;
  /** Deletes an object. With `ignoreNotFound`, resolves to undefined if there is none. */
  delete(name: string, options: DeleteOptions): Promise<T | Status | undefined>;
  async delete(name: string, options: DeleteOptions = {}): Promise<T | Status | undefined> {
    checkOptions(options, API_RULES.delete);
    checkOptions(options.preconditions ?? {}, { uid: is.string, resourceVersion: is.string });
    return unlessAbsent(this.#write('delete', this.#named(name, options), deletionBody(options), options), options);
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
      target: this.#unnamed(options),
      query: { labelSelector, fieldSelector },
      body: jsonBody(deletionBody(options)),
    };
    await deleteCollection(this.#cluster, request, options);
  }

  #named(name: unknown, options: ObjectOptions): Target {
    checkArgument('name', name, isName);
    if (this.#resource.group === '' && STREAMS.includes(options.subresource ?? '')) {
      const cure = "Read a log with cluster.request(path, { responseType: 'text' }). For the others, use client-node";
      throw new KubeError('INVALID_ARGUMENT', `The subresources ${STREAMS.join(', ')} are not JSON. ${cure}`);
    }
    return { ...this.#unnamed(options), name: name as string, subresource: options.subresource };
  }

  #unnamed({ namespace = this.#cluster.namespace }: ObjectOptions): Target {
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
  #typed(object: unknown, { subresource = 'status' }: ObjectOptions): object {
    const { apiVersion, kind } = this.#resource;
    return subresource === 'status' ? { apiVersion, kind, ...(object as object) } : (object as object);
  }

  #write<R>(action: Draft['action'], target: Target, body: object, options: ApplyOptions): Promise<R> {
    return write({ cluster: this.#cluster, action, target, body, options }) as Promise<R>;
  }
}

/** A 404 that names no object says nothing of it: it may be a proxy's, or that of a server which is still starting. */
function unlessAbsent<R>(answer: Promise<R>, { ignoreNotFound }: GetOptions): Promise<R | undefined> {
  return answer.catch((error: unknown) =>
    ignoreNotFound && hasCode(error, 'NOT_FOUND') && error.key !== undefined ? undefined : Promise.reject(error),
  );
}

/** Given a body, the server ignores the query, so a dry run must be stated here. */
function deletionBody({ propagationPolicy, gracePeriodSeconds, preconditions, dryRun }: DeleteOptions): object {
  return { propagationPolicy, gracePeriodSeconds, preconditions, dryRun: dryRun ? ['All'] : undefined };
}
