// What the controllers in `planted.ts` and `sound.ts` share: a kind, a fake cloud, and steps.
import { defineResource, SharedInformerFactory, type KubeObject } from 'kube-informers';
import type { Scenario, ScenarioContext } from 'kube-informers/testing';
import type { Json } from '../wire.js';

export interface Site extends KubeObject {
  spec: Json;
  status?: Json;
}

export const Sites = defineResource<Site>({
  group: 'example.com',
  version: 'v1',
  kind: 'Site',
  plural: 'sites',
  namespaced: true,
});
export const Backups = defineResource<Site>({
  group: 'example.com',
  version: 'v1',
  kind: 'Backup',
  plural: 'backups',
  namespaced: true,
});

/** The databases of a cloud, each with whatever a controller keeps there. */
export type Cloud = Map<string, Json>;
export type Context = ScenarioContext<Cloud>;
export type Step = (context: Context) => unknown;

/** A scenario whose program runs the controllers that `make` returns. */
export function scenario(
  make: (informers: SharedInformerFactory, context: Context) => { run(options: { signal: AbortSignal }): unknown }[],
  steps: Step[],
  check?: Step,
): Scenario<Cloud> {
  return {
    resources: [Sites, Backups],
    world: () => new Map(),
    program(context) {
      const controllers = make(new SharedInformerFactory(context.cluster), context);
      return Promise.all(controllers.map((controller) => controller.run({ signal: context.signal })));
    },
    steps,
    check,
  };
}

export const create =
  (spec: object = {}, name = 'shop'): Step =>
  ({ cluster }) =>
    cluster.api(Sites).create({ metadata: { name }, spec });
export const change =
  (spec: object): Step =>
  ({ cluster }) =>
    cluster.api(Sites).patch('shop', { spec });
export const remove: Step = ({ cluster }) => cluster.api(Sites).delete('shop');

/** For `catch`: lets one error pass. */
export const tolerate = (code: string) => (error: { code?: string }) => {
  if (error.code !== code) throw error;
  return undefined;
};

export const podSpec = (image: string) => ({ containers: [{ name: 'app', image }] });
export const jobSpec = (image: string) => ({ template: { spec: { ...podSpec(image), restartPolicy: 'Never' } } });
export const claimSpec = (storage: string) => ({
  accessModes: ['ReadWriteOnce'],
  resources: { requests: { storage } },
});
export const workloadSpec = (app: string, image: string, replicas = 1) => ({
  replicas,
  selector: { matchLabels: { app } },
  template: { metadata: { labels: { app } }, spec: podSpec(image) },
});
