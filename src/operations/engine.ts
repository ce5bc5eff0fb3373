import { EventEmitter } from 'eventemitter3';
import { callbackError, callSafely, hasCode, KubeError, messageOf, warn } from '../base/errors/index.js';
import { checkArgument, checkOptions, is, oneOf, show } from '../base/arguments/index.js';
import { checkFactory, type SharedInformerFactory } from '../caches/informer/index.js';
import { copyJson, isObject } from '../base/formats/index.js';
import { groupOf, isName, type KubeObject } from '../objects/resources/index.js';
import { Scope } from '../base/cancellation/index.js';
import { MemoryStorage, openClusterStorage, type EngineStorage } from './storage/index.js';
import { isGroup, type Operation, type WatchOperation } from './objects/index.js';
import {
  ENGINE_RULES,
  type EngineEvent,
  type EngineEvents,
  type EngineOptions,
  type OperationsManifest,
} from './options.js';
import type { Problem } from './problem.js';
import { follow, runControllers } from './run.js';
import { TriggerDepths } from './trigger-depths.js';

type Listener = (...args: never) => unknown;

const isKind = oneOf('WatchOperation', 'Operation');
const isEventName = oneOf('watchOperation', 'operation', 'event', 'error');

/**
 * Runs a pipeline of functions whenever a watched object changes. With `group`, the WatchOperations and Operations are
 * custom resources. Without it the engine is embedded: they live in its memory, and come from `manifests` and `apply`.
 *
 * @example
 * ```ts
 * const engine = new OperationsEngine(informers, { functions, manifests: [watchOperation] });
 * engine.on('operation', (operation) => console.log(operation.metadata.name, outcomeOf(operation)));
 * await engine.run({ signal });
 * ```
 */
export class OperationsEngine {
  readonly #informers: SharedInformerFactory;
  readonly #options: EngineOptions;
  readonly #memory: MemoryStorage | undefined;
  readonly #emitter = new EventEmitter();
  readonly #warn = (error: KubeError): void => warn(error, this, this.#informers.cluster.clock);
  #storage: EngineStorage | undefined;
  #isRunning = false;

  /** Starts nothing: the watches open in `run()`. */
  constructor(informers: SharedInformerFactory, options: EngineOptions) {
    checkFactory(informers);
    checkOptions(options, ENGINE_RULES);
    const { functions, group, manifests } = options;
    checkArgument('functions', functions, { expected: 'an object that maps names to functions', test: is.object.test });
    for (const [name, value] of Object.entries(functions))
      checkArgument(`The function ${show(name)}`, value, is.function);
    if (group !== undefined && manifests) throw new KubeError('INVALID_ARGUMENT', 'Give group or manifests, not both');

    this.#informers = informers;
    this.#options = { ...options, functions: { ...functions } };
    this.#storage = this.#memory = group === undefined ? new MemoryStorage(informers) : undefined;
    const names = new Set<string>();
    for (const manifest of manifests ?? []) {
      this.apply(manifest);
      const name = `${manifest.kind} ${show(manifest.metadata.name)}`;
      if (names.has(name)) throw new KubeError('INVALID_ARGUMENT', `manifests has the ${name} twice`);
      names.add(name);
    }
  }

  /**
   * Works until `signal` aborts or the cluster closes, then aborts the attempts under way. It can be run again, and then
   * carries on where it stopped. Rejects only if the CRDs of `group` are missing, foreign or cannot be read.
   */
  async run(options: { readonly signal?: AbortSignal | undefined } = {}): Promise<void> {
    checkOptions(options, { signal: is.signal });
    if (this.#isRunning) throw new KubeError('INVALID_ARGUMENT', 'The engine is already running');
    const informers = this.#informers;
    const { functions, group = '', concurrency = 50, concurrencyPerWatch = 10 } = this.#options;
    using scope = new Scope(options.signal, informers.cluster.signal);
    let storage: EngineStorage | undefined;
    this.#isRunning = true;
    try {
      storage = this.#storage = this.#memory ?? (await openClusterStorage(informers, group, scope.signal));
      follow(storage.watchOperations.cache, scope, (object, isGone) =>
        this.#emit('watchOperation', object, { isGone }),
      );
      follow(storage.operations.cache, scope, (object, isGone) => this.#emit('operation', object, { isGone }));
      const given = { informers, cluster: informers.cluster, functions, storage, concurrencyPerWatch, scope };
      const state = { depths: new TriggerDepths(), lastSeen: new Map(), attempts: new Map() };
      const context = { ...given, ...state, record: this.#record, warn: this.#onProblem };
      await runControllers(context, concurrency, this.#onError);
    } catch (error) {
      if (error !== options.signal?.reason && !hasCode(error, 'STOPPED')) throw error;
    } finally {
      await storage?.events?.close();
      this.#isRunning = false;
    }
  }

  /** The WatchOperations, with their status. With `group`, it throws `NOT_SYNCED` until `run()` has read them. */
  watchOperations(): WatchOperation[] {
    return this.#synced().watchOperations.cache.list();
  }

  /** The Operations, with their status: the unfinished ones and the history. It throws as `watchOperations()` does. */
  operations(): Operation[] {
    return this.#synced().operations.cache.list();
  }

  /**
   * Creates or updates a WatchOperation or an Operation in an embedded engine. What is wrong with its spec shows in its
   * conditions and as an event, as it would in a cluster.
   */
  apply(manifest: OperationsManifest): void {
    const memory = this.#embedded('apply');
    checkArgument('manifest', manifest, is.object);
    const { apiVersion, kind, metadata } = manifest as Partial<OperationsManifest>;
    checkArgument('kind', kind, isKind);
    checkArgument('apiVersion', apiVersion, {
      expected: 'GROUP/v1alpha1, such as "ops.example.com/v1alpha1"',
      test: () =>
        typeof apiVersion === 'string' && apiVersion.endsWith('/v1alpha1') && isGroup.test(groupOf({ apiVersion })),
    });
    checkArgument('metadata.name', isObject(metadata) ? metadata.name : undefined, isName);
    let copy;
    try {
      copy = copyJson(manifest);
    } catch (error) {
      throw new KubeError('INVALID_ARGUMENT', `The manifest is not JSON: ${messageOf(error)}`);
    }
    if (kind === 'Operation') memory.operations.apply(copy as Operation);
    else memory.watchOperations.apply(copy as WatchOperation);
  }

  /**
   * Deletes an object of an embedded engine, if it has it. An Operation's attempt is aborted. A WatchOperation takes its
   * Operations with it, and lingers until the running engine has released what it holds.
   */
  delete(kind: 'WatchOperation' | 'Operation', name: string): void {
    const memory = this.#embedded('delete');
    checkArgument('kind', kind, isKind);
    checkArgument('name', name, is.string);
    const objects = kind === 'Operation' ? memory.operations : memory.watchOperations;
    const object = objects.cache.get(name);
    if (object) void objects.delete(object);
  }

  /** Adds a listener. It is not awaited, and what it throws goes to `error`. */
  on<Name extends keyof EngineEvents>(name: Name, listener: (...args: EngineEvents[Name]) => unknown): this {
    checkArgument('event', name, isEventName);
    checkArgument('listener', listener, is.function);
    this.#emitter.on(name, listener as (...args: unknown[]) => void);
    return this;
  }

  /** Removes a listener. */
  off<Name extends keyof EngineEvents>(name: Name, listener: (...args: EngineEvents[Name]) => unknown): this {
    this.#emitter.off(name, listener as (...args: unknown[]) => void);
    return this;
  }

  #embedded(method: string): MemoryStorage {
    if (this.#memory) return this.#memory;
    const advice = 'With group, write to the cluster: cluster.api(operationResources(group).WatchOperations)';
    throw new KubeError('INVALID_ARGUMENT', `${method}() is for an embedded engine. ${advice}`);
  }

  #synced(): EngineStorage {
    if (this.#storage) return this.#storage;
    throw new KubeError('NOT_SYNCED', 'The engine has not read its objects from the cluster yet');
  }

  /** Returns whether anybody listens. */
  #emit<Name extends keyof EngineEvents>(name: Name, ...args: EngineEvents[Name]): boolean {
    const listeners: Listener[] = this.#emitter.listeners(name);
    const report = name === 'error' ? this.#warn : this.#onError;
    for (const listener of listeners) {
      callSafely(
        () => listener(...(args as never)),
        (thrown) => report(callbackError({ role: `A listener for "${name}"` }, thrown)),
      );
    }
    return listeners.length > 0;
  }

  readonly #onError = (error: KubeError): void => {
    if (!this.#emit('error', error)) this.#warn(error);
  };

  readonly #record = (object: KubeObject, type: EngineEvent['type'], reason: string, message: string): boolean => {
    const { events } = this.#synced();
    const isWarning = type === 'Warning';
    events?.[isWarning ? 'warning' : 'normal'](object, reason, message);
    const subject = { kind: object.kind as EngineEvent['kind'], name: object.metadata.name };
    this.#informers.cluster.logger[isWarning ? 'warn' : 'info']({ ...subject, reason }, message);
    return this.#emit('event', { type, reason, message, ...subject }) || events !== undefined;
  };

  /** A problem that is neither stored nor heard would otherwise be silent. */
  readonly #onProblem = (object: KubeObject, { reason, code, message }: Problem): void => {
    if (this.#record(object, 'Warning', reason, message)) return;
    this.#warn(new KubeError(code, `${object.kind} ${object.metadata.name}: ${message}`));
  };
}
