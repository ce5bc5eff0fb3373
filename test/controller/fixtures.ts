import { defineResource, type KubeError, type KubeObject, type Resource } from 'kube-informers';
import { Controller, type ControllerOptions } from 'kube-informers/controller';
import { onTestFinished } from 'vitest';
import { startRig, type RigOptions } from '../support/rig.js';

export interface Widget extends KubeObject {
  readonly spec?: Record<string, unknown>;
  readonly status?: Record<string, unknown>;
}

const type = { group: 'example.com', version: 'v1' };
export const Widgets = defineResource<Widget>({ ...type, kind: 'Widget', plural: 'widgets', namespaced: true });
export const Zones = defineResource<Widget>({ ...type, kind: 'Zone', plural: 'zones', namespaced: false });

/** A rig that serves Widgets and Zones, and runs controllers on them. */
export async function startControllerRig(options: RigOptions = {}) {
  const rig = await startRig({ resources: [Widgets, Zones], namespaces: ['other'], ...options });
  const { clock, informers, server } = rig;

  /** Lets a chain of requests and events come to rest. No time passes. */
  async function settle(): Promise<void> {
    for (let round = 0; round < 6; round++) await clock.advance(0);
  }

  async function settled<T>(write: Promise<T>): Promise<T> {
    const result = await write;
    await settle();
    return result;
  }

  const widgets = server.direct.api(Widgets);
  return {
    ...rig,
    widgets,
    settle,
    settled,
    /** Creates or changes a Widget, and lets the controllers react. */
    widget: (name: string, spec = {}, metadata = {}) =>
      settled(widgets.apply({ metadata: { name, ...metadata }, spec })),
    /** Runs a controller until the test ends, with a record of the names that it reconciles and of its errors. */
    async run(controllerOptions: Partial<ControllerOptions<Widget>> = {}, resource: Resource<Widget> = Widgets) {
      const reconciled: string[] = [];
      const errors: KubeError[] = [];
      const controller = new Controller(informers, resource, {
        onError: (error) => errors.push(error),
        ...controllerOptions,
        reconcile(object, context) {
          reconciled.push(object.metadata.name);
          return controllerOptions.reconcile?.(object, context);
        },
      });
      const stop = new AbortController();
      onTestFinished(() => stop.abort());
      const running = track(controller.run({ signal: stop.signal }));
      await settle();
      return { controller, running, errors, stop: () => stop.abort(), take: () => reconciled.splice(0) };
    },
  };
}

/** How a promise stands: `outcome` is `pending`, `resolved`, or what it rejected with. */
export function track(promise: Promise<unknown>): { outcome: unknown } {
  const tracked = { outcome: 'pending' as unknown };
  promise.then(
    () => (tracked.outcome = 'resolved'),
    (error) => (tracked.outcome = error),
  );
  return tracked;
}

/** A promise that the test resolves. */
export function gate() {
  let open!: () => void;
  const opened = new Promise<void>((resolve) => (open = resolve));
  return { open, opened };
}

/** Resolves when `signal` aborts. */
export const aborted = (signal: AbortSignal) =>
  new Promise<void>((resolve) => (signal.aborted ? resolve() : signal.addEventListener('abort', () => resolve())));
