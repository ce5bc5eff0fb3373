import { callbackError, callbackStack, callSafely, KubeError, warn } from '../errors/index.js';
import { checkArgument, checkOptions, is } from '../arguments/index.js';
import { checkFactory, type SharedInformerFactory } from '../informer/index.js';
import { checkResource, type KubeObject, type ObjectName, type Resource } from '../resources/index.js';
import { Scope } from '../cancellation/index.js';
import { warnUnlessLogged } from './log.js';
import { checkControllerOptions, type ControllerOptions } from './options.js';
import { Run, type Definition } from './run.js';

/**
 * Calls `reconcile` for every object of a resource, and again whenever it or something that it depends on changes.
 * An object is never reconciled twice at once, nor before the caches show what its last reconcile wrote.
 */
export class Controller<T extends KubeObject = KubeObject, W extends readonly KubeObject[] = readonly KubeObject[]> {
  readonly #definition: Definition;
  #run: Run | undefined;

  /** Starts nothing: the informers open in `run()`. */
  constructor(informers: SharedInformerFactory, resource: Resource<T>, options: ControllerOptions<NoInfer<T>, W>) {
    checkFactory(informers);
    checkResource(resource);
    const untyped = options as unknown as ControllerOptions<KubeObject>;
    checkControllerOptions(untyped);
    const { clock, logger } = informers.cluster;
    const {
      name = resource.kind.toLowerCase(),
      onError = (error: KubeError): void => warnUnlessLogged(informers.cluster, error, this),
    } = options;
    const report = (error: KubeError): void => {
      logger.error({ controller: name, key: error.key, code: error.code, stack: callbackStack(error) }, error.message);
      callSafely(
        () => onError(error),
        (thrown) => warn(callbackError({ role: 'onError', kind: resource.kind }, thrown), this, clock),
      );
    };
    this.#definition = { informers, resource, name, options: untyped, report };
  }

  /**
   * Waits for every cache, then reconciles until `signal` aborts, the factory stops or the cluster closes. It then takes
   * no new work, aborts the signal of the running work, and resolves when that has ended. It can be run again.
   * Rejects only if a cache cannot sync.
   */
  async run(options: { readonly signal?: AbortSignal | undefined } = {}): Promise<void> {
    checkOptions(options, { signal: is.signal });
    const { informers, name } = this.#definition;
    if (this.#run) throw new KubeError('INVALID_ARGUMENT', `The controller ${name} is already running`);
    using scope = new Scope(options.signal, informers.cluster.signal);
    this.#run = new Run(this.#definition, scope);
    try {
      await this.#run.work();
    } finally {
      this.#run = undefined;
    }
  }

  /**
   * Reconciles an object for a cause outside the cluster, such as a webhook. The namespace defaults to the controller's
   * if it has one, else to the context's. Between runs it does nothing, as a run begins with every object.
   */
  enqueue(object: ObjectName): void {
    checkArgument('object', object, { expected: '{ name, namespace }', test: is.object.test });
    const { informers, options } = this.#definition;
    const [only, another] = [options.namespace ?? []].flat();
    const { name, namespace = (another ? undefined : only) ?? informers.cluster.namespace } = object;
    checkArgument('name', name, is.string);
    checkArgument('namespace', namespace, is.string);
    this.#run?.enqueue({ name, namespace }, 'high');
  }
}
