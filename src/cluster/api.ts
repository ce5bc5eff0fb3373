import { hasCode, type Status } from '../errors/index.js';
import { checkArgument, checkOptions, invalidArgument, is, show } from '../arguments/index.js';
import { isName, isNamespace, type KubeObject, type Manifest, type Resource } from '../resources/index.js';
import {
  API_RULES,
  type ApplyOptions,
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

/** The objects of a collection, as they all were at one version. */
export interface ObjectList<T> {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: { readonly resourceVersion?: string };
  readonly items: T[];
}

/** Any part of `T`: what one field manager has an opinion on. */
export type DeepPartial<T> = T extends readonly (infer Item)[]
  ? readonly DeepPartial<Item>[]
  : T extends object
    ? { readonly [K in keyof T]?: DeepPartial<T[K]> }
    : T;

const FIELD_MANAGER = 'kube-informers';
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
export class ResourceApi<T extends KubeObject> {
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

  /** Reads a whole collection, page by page, as it was at one moment. */
  async list(options: ListOptions = {}): Promise<ObjectList<T>> {
    checkOptions(options, API_RULES.list);
    const { signal } = options;
    const { apiVersion, kind } = this.#resource;
    const collection = toCollection(this.#resource, options);
    const read = (pageSize: number | undefined): Promise<ObjectList<T>> =>
      retryThrottled(this.#context, signal, async () => {
        const items: unknown[] = [];
        const resourceVersion = await readList(this.#client, collection, { pageSize, signal }, (item) =>
          items.push(item),
        );
        return { apiVersion, kind: `${kind}List`, metadata: { resourceVersion }, items: items as T[] };
      });
    // The continue token expired between two pages. One response cannot expire.
    return read(PAGE_SIZE).catch((error: unknown) =>
      hasCode(error, 'EXPIRED') ? read(undefined) : Promise.reject(error),
    );
  }

  /** Creates an object. With `subresource`, posts it to that subresource of the object that it names. */
  async create<R extends KubeObject = T>(
    object: Manifest<NoInfer<R>>,
    options: WriteOptions = {},
  ): Promise<NoInfer<R>> {
    checkOptions(options, API_RULES.write);
    const target = this.#targetOf(object, options, options.subresource !== undefined);
    return this.#write('create', target, jsonBody(this.#typed(object, options)), options, object.metadata?.name);
  }

  /** Replaces an object. Rejects with `CONFLICT` if it has changed since its `resourceVersion`. */
  async update<R extends KubeObject = T>(
    object: Manifest<NoInfer<R>>,
    options: WriteOptions = {},
  ): Promise<NoInfer<R>> {
    checkOptions(options, API_RULES.write);
    return this.#write('update', this.#targetOf(object, options), jsonBody(this.#typed(object, options)), options);
  }

  /** Server-side apply: creates the object or sets the given fields, and drops those that this manager set before. */
  async apply<R extends KubeObject = T>(
    object: DeepPartial<NoInfer<R>>,
    options: ApplyOptions = {},
  ): Promise<NoInfer<R>> {
    checkOptions(options, API_RULES.apply);
    const target = this.#targetOf(object, options);
    // The server refuses managedFields here, and every object that was read has them.
    const metadata = { ...(object as Partial<KubeObject>).metadata, managedFields: undefined };
    const body = jsonBody(this.#typed({ ...object, metadata }, options), 'application/apply-patch+yaml');
    return this.#write('patch', target, body, { ...options, fieldManager: options.fieldManager ?? FIELD_MANAGER });
  }

  /** Changes part of an object, by a merge patch or by an array of JSON patch operations. */
  async patch<R extends KubeObject = T>(name: string, patch: object, options: PatchOptions = {}): Promise<NoInfer<R>> {
    checkOptions(options, API_RULES.patch);
    const type = options.type ?? (Array.isArray(patch) ? 'json' : 'merge');
    checkArgument(`A ${type} patch`, patch, type === 'json' ? is.array : is.object);
    return this.#write('patch', this.#named(name, options), jsonBody(patch, PATCH_TYPES[type]), options);
  }

  /** Deletes an object. Resolves to the object if it lingers or its kind returns it, and otherwise to a Status. */
  async delete(name: string, options: DeleteOptions = {}): Promise<T | Status> {
    checkOptions(options, API_RULES.delete);
    const { propagationPolicy, gracePeriodSeconds, preconditions = {}, dryRun } = options;
    checkOptions(preconditions, { uid: is.string, resourceVersion: is.string });
    // Given a body, the server ignores the query, so a dry run must be stated here.
    const body = jsonBody({
      propagationPolicy,
      gracePeriodSeconds,
      preconditions,
      dryRun: dryRun ? ['All'] : undefined,
    });
    return this.#write('delete', this.#named(name, options), body, options);
  }

  #named(name: unknown, options: ObjectOptions): Target {
    checkArgument('name', name, isName);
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
