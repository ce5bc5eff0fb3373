// What the four examples of Operations share: an embedded engine that runs one manifest for as long as the example does.
import { readFileSync } from 'node:fs';
import { SharedInformerFactory } from 'kube-informers';
import { OperationsEngine, outcomeOf, type OperationFunctions } from 'kube-informers/operations';
import { parse } from 'yaml';
import type { ExampleCluster } from '../support/cluster.js';

/** Runs the WatchOperation in a file, narrowed to the example's namespace. Resolves once it is watching. */
export async function startDemo(
  { cluster, namespace, signal }: ExampleCluster,
  file: URL,
  functions: OperationFunctions,
) {
  const manifest = parse(readFileSync(file, 'utf8'));
  manifest.spec.watch.namespace = namespace;
  const engine = new OperationsEngine(new SharedInformerFactory(cluster), { functions, manifests: [manifest] });
  engine.on('event', ({ type, message }) => console.log(`  ${type}: ${message}`));
  const lifetime = new AbortController();
  const running = engine.run({ signal: lifetime.signal });

  /** Resolves when `holds`, which is asked whenever the engine has news. */
  const until = (holds: () => boolean, deadline = AbortSignal.any([signal, AbortSignal.timeout(120_000)])) =>
    new Promise<void>((resolve, reject) => {
      const check = () => {
        if (!holds()) return;
        engine.off('operation', check).off('watchOperation', check);
        resolve();
      };
      deadline.addEventListener('abort', () => reject(deadline.reason));
      engine.on('operation', check).on('watchOperation', check);
      check();
    });
  await until(() => engine.watchOperations()[0]?.status?.checkpoint !== undefined);

  return {
    /** Makes a change, and resolves to its Operation when that has finished. */
    async after(what: string, change: () => Promise<unknown>) {
      console.log(what);
      const earlier = new Set(engine.operations().map(({ metadata }) => metadata.name));
      const finished = () => engine.operations().find((one) => !earlier.has(one.metadata.name) && outcomeOf(one));
      await change();
      await until(() => finished() !== undefined);
      const operation = finished()!;
      console.log(`  The Operation ${outcomeOf(operation)}`);
      return operation;
    },

    /** Deletes the WatchOperation first, so that no finalizer of its stays behind. */
    async [Symbol.asyncDispose]() {
      engine.delete('WatchOperation', manifest.metadata.name);
      await until(() => engine.watchOperations().length === 0, AbortSignal.timeout(30_000));
      lifetime.abort();
      await running;
    },
  };
}
