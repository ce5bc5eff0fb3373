import { ConfigMaps, SharedInformerFactory, type Cluster, type KubeError, type Resource } from 'kube-informers';
import { Controller, findCondition, type Child, type ControllerOptions } from 'kube-informers/controller';
import type { TestContext } from 'vitest';
import { until } from '../support/until.js';
import type { Widget } from './fixtures.js';
import { setUp } from './real-fixtures.js';

export const map = (name: string, data: object = {}, metadata = {}): Child => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name, ...metadata },
  data,
});

/** One object `w` in a namespace of its own, and operators for it. By default they declare what its spec holds. */
export async function setUpOperator(context: TestContext, Kind: Resource<Widget>) {
  const { namespace, connect, person } = await setUp(context);
  const widgets = person.api(Kind);

  async function operate(options: Partial<ControllerOptions<Widget>> = {}, connection?: Cluster) {
    const cluster = connection ?? (await connect());
    const seen = { errors: [] as KubeError[], requests: [] as string[], reconciles: 0, finished: 0 };
    const { reconcile = (widget: Widget) => widget.spec } = options;
    // Only from the first reconcile on, so that the lists and watches of the start are left out.
    cluster.telemetry.on('response', (method) => seen.reconciles > 0 && seen.requests.push(method));
    cluster.telemetry.on('reconciled', () => seen.finished++);
    const controller = new Controller(new SharedInformerFactory(cluster), Kind as Resource<Widget>, {
      name: 'operator',
      namespace,
      owns: [ConfigMaps],
      readyCondition: true,
      onError: (error) => seen.errors.push(error),
      ...options,
      reconcile: (widget, context) => (seen.reconciles++, reconcile(widget, context)),
    });
    const running = controller.run();
    const stop = () => cluster.close().then(() => running);
    context.onTestFinished(stop);
    /** Reconciles `w` once more, and returns the requests that this took. */
    async function again() {
      await until('it to rest', () => seen.finished > 0 && seen.finished >= seen.reconciles);
      const [finished, from] = [seen.finished, seen.requests.length];
      controller.enqueue({ name: 'w' });
      await until('another reconcile', () => seen.finished > finished);
      return seen.requests.slice(from);
    }
    return { seen, cluster, stop, again };
  }

  /** Resolves to the Ready condition of the present generation, once it has that reason. */
  async function ready(reason = 'Reconciled', name = 'w') {
    const current = async () => {
      const widget = await widgets.get(name);
      const condition = findCondition(widget, 'Ready');
      return condition?.observedGeneration === widget.metadata.generation ? condition : undefined;
    };
    await context.expect.poll(current).toMatchObject({ reason });
    return (await current())!;
  }

  return {
    namespace,
    connect,
    person,
    widgets,
    maps: person.api(ConfigMaps),
    operate,
    ready,
    /** Sets the spec of `w`. */
    want: (spec: Record<string, unknown>, name = 'w') => widgets.apply({ metadata: { name }, spec }, { force: true }),
    /** The names of the objects of a kind. */
    names: async (resource: Resource = ConfigMaps, where = namespace) =>
      (await person.api(resource).list({ namespace: where })).items.map(({ metadata }) => metadata.name).sort(),
  };
}
