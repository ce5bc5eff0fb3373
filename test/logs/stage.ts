// An embedded server on which a test plays the kubelet, and a reader of `followLogs` that notes what it gets.
import { followLogs, Pods, type Cluster, type ContainerStatus, type LogEntry, type LogOptions } from 'kube-informers';
import type { Resource, Which } from 'kube-informers';
import { ManualClock, startTestServer, type TestServerOptions } from 'kube-informers/testing';
import { expect, onTestFinished } from 'vitest';

/** Reads in the background. In `texts`, a gap is `GAP`. */
export function read(iterator: AsyncIterable<LogEntry> & AsyncDisposable) {
  const entries: LogEntry[] = [];
  const texts = () => entries.map((entry) => (entry.type === 'line' ? entry.text : 'GAP'));
  const ended = (async () => {
    for await (const entry of iterator) entries.push(entry);
    return texts();
  })();
  ended.catch(() => undefined);
  onTestFinished(() => iterator[Symbol.asyncDispose]() as Promise<void>);
  const has = (...expected: string[]) => expect.poll(texts, { interval: 5, timeout: 10_000 }).toEqual(expected);
  return { entries, texts, ended, has };
}

export async function stage(options: TestServerOptions = {}) {
  const clock = new ManualClock();
  const server = await startTestServer({ clock, ...options });
  onTestFinished(() => server.close());
  const cluster: Cluster = await server.connect();
  const pods = server.direct.api(Pods);
  const now = () => clock.date().toISOString().replace(/\.\d+/, '');

  /** Creates a pod with the container `app`, none of whose containers has started. */
  async function pod(name = 'web', { metadata = {}, spec = {} }: { metadata?: object; spec?: object } = {}) {
    const created = await pods.create({
      metadata: { name, ...metadata },
      spec: { nodeName: 'node', containers: [{ name: 'app', image: 'app' }], ...spec },
    });
    const statuses = new Map<string, ContainerStatus>();
    const isInit = (one: ContainerStatus) => created.spec?.initContainers?.some(({ name }) => name === one.name);
    const publish = (phase = 'Running') => {
      const all = [...statuses.values()];
      const status = {
        phase,
        initContainerStatuses: all.filter(isInit),
        containerStatuses: all.filter((one) => !isInit(one)),
      };
      return pods.patch(name, { status }, { subresource: 'status' });
    };
    const end = (container: string, exitCode: number) => {
      const { state, containerID } = statuses.get(container)!;
      const { startedAt } = state!.running ?? state!.terminated!;
      return { terminated: { exitCode, containerID, startedAt, finishedAt: now() } };
    };
    const change = (container: string, parts: Partial<ContainerStatus>, phase?: string) => {
      const blank = { name: container, image: 'app', imageID: '', ready: false, restartCount: 0 };
      statuses.set(container, { ...blank, ...statuses.get(container), ...parts });
      return publish(phase);
    };
    return {
      created,
      /** Starts a container, or starts it again. */
      start(container = 'app') {
        const before = statuses.get(container);
        const restartCount = before ? before.restartCount + 1 : 0;
        const lastState = before?.state?.waiting ? before.lastState : before && end(container, 1);
        const containerID = `containerd://${container}-${restartCount}`;
        return change(container, { restartCount, containerID, lastState, state: { running: { startedAt: now() } } });
      },
      exit: (container = 'app', exitCode = 0) => change(container, { state: end(container, exitCode) }),
      backOff: () => change('app', { lastState: end('app', 1), state: { waiting: { reason: 'CrashLoopBackOff' } } }),
      succeed: () => change('app', { state: end('app', 0) }, 'Succeeded'),
      write: (content: string | Buffer, container?: string) => server.writeLog(name, content, { container }),
      remove: () => pods.delete(name, { gracePeriodSeconds: 0 }),
    };
  }

  return {
    clock,
    server,
    cluster,
    pod,
    /** Creates the pod `web`, and starts it. */
    running: () => pod().then(async (web) => (await web.start(), web)),
    follow: (logOptions?: LogOptions, resource: Resource = Pods, which: Which = 'web') =>
      read(followLogs(cluster, resource, which, logOptions)),
    logRequests: () => server.requests().filter(({ subresource }) => subresource === 'log'),
  };
}
