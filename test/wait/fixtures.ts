import {
  defineResource,
  WaitError,
  type Cluster,
  type KubeObject,
  type Resource,
  type WaitOptions,
  type WaitProgress,
} from 'kube-informers';
import { ManualClock, startTestServer, type TestServerOptions } from 'kube-informers/testing';
import { expect, onTestFinished, vi } from 'vitest';

export const Widgets = defineResource({
  group: 'example.com',
  version: 'v1',
  kind: 'Widget',
  plural: 'widgets',
  namespaced: true,
});

export const eventually = (read: () => unknown): ReturnType<typeof expect.poll<unknown>> =>
  expect.poll(read, { interval: 5 });

export const template = (app: string, image = 'registry.example.com/web:v1') => ({
  metadata: { labels: { app } },
  spec: { containers: [{ name: 'app', image }] },
});

/** The manifest of a Deployment, or of another kind that keeps replicas of a template. */
export const workload = (name: string, spec: object = {}) => ({
  metadata: { name },
  spec: { replicas: 3, selector: { matchLabels: { app: name } }, template: template(name), ...spec },
});

export const job = (name: string, spec: object = {}) => ({
  metadata: { name },
  spec: { template: { ...template(name), spec: { ...template(name).spec, restartPolicy: 'Never' } }, ...spec },
});

export const conditions = (...list: [type: string, status: string, rest?: object][]) => ({
  conditions: list.map(([type, status, rest]) => ({ type, status, ...rest })),
});

export type Warning = [reason: string, message: string, fieldPath?: string];

/** The status of a pod whose one container is in that state. */
export const inState = (state: object, rest: object = {}) => ({
  phase: 'Running',
  containerStatuses: [{ name: 'app', image: 'web', ready: false, restartCount: 0, state, ...rest }],
});

export const warningAbout = ({ kind, metadata: { name, uid } }: KubeObject, [reason, message, fieldPath]: Warning) => ({
  metadata: { generateName: `${name}.` },
  type: 'Warning',
  reason,
  message,
  involvedObject: { kind, name, uid, namespace: 'default', fieldPath },
});

/** A wait that is under way. */
export interface Running<T> {
  readonly result: Promise<T>;
  readonly progress: WaitProgress[];
  readonly isSettled: boolean;
  /** Resolves once the latest progress says so, and checks that the wait has not ended over it. */
  reaches(message: string | RegExp): Promise<void>;
  /** Resolves to the `WaitError` that it ends with. */
  failure(): Promise<WaitError>;
}

/** Starts a wait, and records its progress. */
export function running<T>(start: (options: Pick<WaitOptions, 'onProgress'>) => Promise<T>): Running<T> {
  const progress: WaitProgress[] = [];
  const result = start({ onProgress: (one) => progress.push(one) });
  const wait = {
    result,
    progress,
    isSettled: false,
    async reaches(message: string | RegExp) {
      await vi.waitFor(() => expect(progress.at(-1)?.message).toMatch(message), { timeout: 60_000, interval: 5 });
      expect(wait.isSettled).toBe(false);
    },
    async failure() {
      await expect(result).rejects.toBeInstanceOf(WaitError);
      return result.then(undefined, (error) => error) as Promise<WaitError>;
    },
  };
  void result.catch(() => undefined).then(() => (wait.isSettled = true));
  return wait;
}

/** Writes a status, as a controller or a kubelet would. */
export const setStatus = (cluster: Cluster, resource: Resource, name: string, status: object, namespace?: string) =>
  cluster.api(resource).patch(name, { status }, { subresource: 'status', namespace });

/** A test server on a manual clock, with shorthands for writes that no fault reaches. */
export async function setUp(options: TestServerOptions = {}) {
  const clock = new ManualClock();
  const server = await startTestServer({ clock, resources: [Widgets], ...options });
  onTestFinished(() => server.close());
  const { direct } = server;
  return {
    clock,
    server,
    direct,
    cluster: await server.connect(),
    status: (resource: Resource, name: string, status: object) => setStatus(direct, resource, name, status),
    async create<T extends KubeObject>(resource: Resource<T>, manifest: object, status?: object): Promise<T> {
      const object = await direct.api(resource).create(manifest as never);
      const { name, namespace } = object.metadata;
      return status ? ((await setStatus(direct, resource, name, status, namespace)) as T) : object;
    },
    /** Lets time pass until `holds`: a retry comes after a backoff. */
    advanceUntil: (holds: () => unknown) => eventually(() => clock.advance(1000).then(holds)).toBeTruthy(),
  };
}
