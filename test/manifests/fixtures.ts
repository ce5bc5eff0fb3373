import { tracingChannel } from 'node:diagnostics_channel';
import { onTestFinished } from 'vitest';
import { systemClock, type Clock } from '../../src/base/time/index.js';

export const object = (kind: string, name: string, rest: object = {}, apiVersion = 'v1') => ({
  apiVersion,
  kind,
  metadata: { name },
  ...rest,
});
export const configMap = (name: string, data: object = { a: '1' }) => object('ConfigMap', name, { data });

export const workload = (kind: string, { spec = {}, pod = {}, container = {} } = {}) => {
  const labels = { app: 'web' };
  const containers = [{ name: 'app', image: 'web:1', ...container }];
  const template = { metadata: { labels }, spec: { containers, ...pod } };
  return object(kind, 'web', { spec: { selector: { matchLabels: labels }, template, ...spec } }, 'apps/v1');
};

export const job = (image: string, container = {}) => {
  const spec = { restartPolicy: 'Never', containers: [{ name: 'app', image, ...container }] };
  return object('Job', 'migrate', { spec: { template: { spec } } }, 'batch/v1');
};

export const version = (name: string, ...fields: string[]) => {
  const properties = Object.fromEntries(fields.map((field) => [field, { type: 'integer' }]));
  return { name, served: true, storage: name === 'v1', schema: { openAPIV3Schema: { type: 'object', properties } } };
};
export const crd = (group: string, versions = [version('v1', 'size')], plural = 'widgets') =>
  object(
    'CustomResourceDefinition',
    `${plural}.${group}`,
    { spec: { group, scope: 'Namespaced', names: { kind: 'Widget', plural }, versions } },
    'apiextensions.k8s.io/v1',
  );

/** No pod runs on a control plane, so these rules take its workloads for ready. */
export const rules = [
  'apps/Deployment',
  'apps/StatefulSet',
  'batch/Job',
  '/PersistentVolumeClaim',
  'autoscaling/HorizontalPodAutoscaler',
].map((type) => {
  const [group = '', kind = ''] = type.split('/');
  return { group, kind, judge: () => ({ state: 'ready' as const, message: 'taken for ready' }) };
});

/** The pauses between a deploy's tries. Other short timers are the ticks of deadlines, which must keep their length. */
const PAUSES_MS = [20, 40, 80, 160, 320, 640, 800, 500];

/** A clock on which those pauses take no time. */
export const hastyClock: Clock = {
  ...systemClock,
  after: (ms, callback) => systemClock.after(PAUSES_MS.includes(ms) ? 1 : ms, callback),
};

/** Records the requests of this process until the test ends, as `METHOD path`, each when it has been answered. */
export function recordRequests(onRequest?: (request: string) => void) {
  const requests: string[] = [];
  const channel = tracingChannel('kube-informers:request').asyncEnd;
  const listener = (message: unknown) => {
    const { method, path } = message as { method: string; path: string };
    requests.push(`${method} ${path}`);
    onRequest?.(`${method} ${path}`);
  };
  channel.subscribe(listener);
  onTestFinished(() => void channel.unsubscribe(listener));
  return requests;
}
export const isWrite = (request: string) => !request.startsWith('GET');
