// Every cause that a wait can name, for each kind of workload.
import { BAD_IMAGES, NODE_NAME } from '../machine/index.js';
import { core, KINDS, script, workload, type Kind, type Parts } from './manifests.js';
import type { Scenario } from './scenario.js';
import type { Stage } from './stage.js';

/** A workload that is broken from the start. `until` resolves once the node has shown all that it has to show. */
type Fault = Omit<Scenario, 'kind' | 'play'> & Parts & { kinds?: readonly Kind[]; until(stage: Stage): Promise<void> };

export const SECRET_IN_ENV = { container: { envFrom: [{ secretRef: { name: 'db' } }] } };
export const mounted = (volume: object): Parts => ({
  container: { volumeMounts: [{ name: 'data', mountPath: '/data' }] },
  pod: { volumes: [{ name: 'data', ...volume }] },
});
export const untilCrashLoop = (stage: Stage) =>
  stage.untilPod(/"state":{"(terminated|waiting)"(?!.*"running").*"restartCount":[2-9]/);
/** A busy emulator may take 10 s to notice that a process has ended, and calls its pod ready meanwhile. */
export const PATIENT = { stableForMs: 20_000 };
export const untilSecondPull = (stage: Stage) => stage.untilEvent(/^Failed to pull/, 2);
const NEVER = { exec: { command: ['false'] }, periodSeconds: 2 };
const CLOSED_PORT = { tcpSocket: { port: 1 }, periodSeconds: 2, timeoutSeconds: 9 };
const HUGE = { resources: { requests: { cpu: '1000' } } };

const FAULTS: Fault[] = [
  {
    story: 'has an image that does not exist',
    container: { image: BAD_IMAGES.notFound },
    until: untilSecondPull,
    ends: 'RESOURCE_FAILED',
    causes: [['IMAGE_PULL', /cannot pull localhost:5000\/web:1 \(\w+\): not found$/]],
  },
  {
    story: 'may not pull its image',
    kinds: ['Deployment'],
    container: { image: BAD_IMAGES.denied },
    until: untilSecondPull,
    ends: 'RESOURCE_FAILED',
    causes: [['IMAGE_PULL', /401 Unauthorized$/]],
  },
  {
    story: 'cannot reach its registry',
    kinds: ['Deployment'],
    container: { image: BAD_IMAGES.unreachable },
    until: untilSecondPull,
    ends: 'TIMEOUT',
    causes: [['IMAGE_PULL', /connection refused$/]],
  },
  {
    story: 'has an invalid image name',
    kinds: ['Deployment'],
    container: { image: 'localhost:5000/Web:1' },
    until: (stage) => stage.untilPod(/InvalidImageName/),
    ends: 'RESOURCE_FAILED',
    causes: [['IMAGE_PULL', /must be lowercase/]],
  },
  {
    story: 'pulls slowly under a harmless warning',
    kinds: ['Deployment'],
    container: { image: BAD_IMAGES.slow },
    pod: { dnsPolicy: 'ClusterFirstWithHostNet' },
    until: (stage) => stage.untilEvent(/does not have ClusterDNS/).then(() => stage.untilEvent(/^Pulling/)),
    ends: 'TIMEOUT',
    causes: [['NOT_READY', /^not started yet/]],
  },
  {
    story: 'crashes',
    kinds: ['StatefulSet', 'DaemonSet', 'Job'],
    container: script('exit 3'),
    options: PATIENT,
    until: untilCrashLoop,
    ends: 'RESOURCE_FAILED',
    causes: [['CRASH_LOOP', /"app" keeps crashing with exit code 3/]],
  },
  {
    // This and the next are held to the default of 5 s, and so have the node to themselves.
    story: 'crashes after 2 s',
    kinds: ['Deployment'],
    pods: 3,
    container: script('sleep 2; echo no database; exit 3'),
    until: untilCrashLoop,
    ends: 'RESOURCE_FAILED',
    causes: [['CRASH_LOOP', /"app" keeps crashing with exit code 3/]],
  },
  {
    story: 'crashes at once',
    kinds: ['Deployment'],
    pods: 3,
    container: script('exit 3'),
    until: untilCrashLoop,
    ends: 'RESOURCE_FAILED',
    causes: [['CRASH_LOOP', /"app" keeps crashing with exit code 3/]],
  },
  {
    story: 'crashes in an init container',
    kinds: ['Deployment'],
    pod: { initContainers: [{ name: 'setup', image: 'busybox:1', ...script('exit 4') }] },
    until: untilCrashLoop,
    ends: 'RESOURCE_FAILED',
    causes: [['CRASH_LOOP', /^init container "setup" keeps crashing with exit code 4/]],
  },
  {
    story: 'has a command that does not exist',
    kinds: ['Deployment'],
    container: { command: ['serve'] },
    until: (stage) => stage.untilPod(/StartError/).then(() => stage.pause(10)),
    ends: 'RESOURCE_FAILED',
    causes: [['CONTAINER_FAILED', /"serve": executable file not found/]],
  },
  {
    story: 'runs out of memory',
    options: PATIENT,
    container: {
      ...script('exec dd if=/dev/zero of=/dev/null bs=64M'),
      resources: { limits: { memory: '32Mi' } },
    },
    until: untilCrashLoop,
    ends: 'RESOURCE_FAILED',
    causes: [['OOM_KILLED', /ran out of memory/]],
  },
  {
    story: 'fails its startup probe',
    // A probe that runs a command is so slow in the emulator that one life of the container can take a minute.
    container: { ...script('exec sleep 1000'), startupProbe: { ...CLOSED_PORT, failureThreshold: 1 } },
    // The kubelet replaces such a container at once, so it is seen down only when the backoff has outgrown its life.
    until: (stage) => stage.untilPod(/"restartCount":[3-9]/),
    ends: 'RESOURCE_FAILED',
    causes: [['PROBE_FAILED', /Startup probe failed/]],
  },
  {
    story: 'fails its readiness probe',
    kinds: ['Deployment'],
    container: { readinessProbe: NEVER },
    until: (stage) => stage.untilEvent(/^Readiness probe/, 3),
    ends: 'TIMEOUT',
    causes: [['PROBE_FAILED', /Readiness probe/]],
  },
  {
    story: 'must not run as root',
    container: { securityContext: { runAsNonRoot: true } },
    until: (stage) => stage.untilEvent(/runAsNonRoot/, 2),
    ends: 'RESOURCE_FAILED',
    causes: [['CONTAINER_FAILED', /image will run as root/]],
  },
  {
    story: 'lacks a Secret',
    ...SECRET_IN_ENV,
    until: (stage) => stage.untilEvent(/secret "db" not found/, 3),
    ends: 'RESOURCE_FAILED',
    causes: [['MISSING_SECRET', /secret "db" not found/]],
  },
  {
    story: 'lacks a ConfigMap for a volume',
    ...mounted({ configMap: { name: 'settings' } }),
    until: (stage) => stage.untilEvent(/configmap "settings" not found/, 6),
    ends: 'RESOURCE_FAILED',
    causes: [['MISSING_CONFIG_MAP', /configmap "settings" not found/]],
  },
  {
    story: 'cannot mount a volume',
    ...mounted({ hostPath: { path: '/missing', type: 'Directory' } }),
    until: (stage) => stage.untilEvent(/hostPath type check failed/, 3),
    ends: 'TIMEOUT',
    causes: [['VOLUME', /\/missing is not a directory/]],
  },
  {
    story: 'lacks a claim',
    kinds: ['Deployment'],
    ...mounted({ persistentVolumeClaim: { claimName: 'data' } }),
    until: (stage) => stage.untilPod(/Unschedulable/),
    ends: 'TIMEOUT',
    causes: [['VOLUME', /persistentvolumeclaim "data" not found/]],
  },
  {
    story: 'fits on no node',
    container: HUGE,
    until: (stage) => stage.untilPod(/Unschedulable/),
    ends: 'TIMEOUT',
    causes: [['UNSCHEDULABLE', /1 Insufficient cpu\.$/]],
  },
  {
    // The other kinds replace such a pod at once.
    story: 'is turned away by its node',
    kinds: ['Job'],
    container: HUGE,
    pod: { nodeName: NODE_NAME, restartPolicy: 'Never' },
    spec: { backoffLimit: 0 },
    until: (stage) => stage.untilEvent(/backoff limit/),
    ends: 'JOB_FAILED',
    causes: [['POD_FAILED', /OutOfcpu/]],
  },
  {
    story: 'fails beside a sidecar',
    kinds: ['Job'],
    container: script('exit 7'),
    pod: {
      restartPolicy: 'Never',
      initContainers: [
        {
          name: 'proxy',
          image: 'busybox:1',
          restartPolicy: 'Always',
          ...script('trap "exit 143" TERM; sleep 1000 & wait'),
        },
      ],
    },
    spec: { backoffLimit: 0 },
    until: (stage) => stage.untilEvent(/backoff limit/),
    ends: 'JOB_FAILED',
    causes: [['CONTAINER_FAILED', /^container "app" ended with exit code 7/]],
  },
  {
    story: 'has its pods refused',
    pod: { priorityClassName: 'urgent' },
    until: (stage) => stage.untilEvent(/no PriorityClass/),
    ends: 'TIMEOUT',
    causes: [['CREATE_REFUSED', /^pods cannot be created: no PriorityClass with name urgent/]],
  },
  {
    story: 'is paused',
    kinds: ['Deployment'],
    spec: { paused: true },
    until: (stage) => stage.pause(0),
    ends: 'TIMEOUT',
    causes: [['PAUSED', /paused/]],
  },
  {
    story: 'is suspended',
    kinds: ['Job'],
    spec: { suspend: true },
    until: (stage) => stage.pause(0),
    ends: 'TIMEOUT',
    causes: [['PAUSED', /suspended/]],
  },
];

const overQuota = (kind: Kind): Scenario => ({
  kind,
  story: 'is over its quota',
  async play(stage) {
    await stage.apply(core('ResourceQuota', 'none', { spec: { hard: { pods: '0' } } }));
    await stage.deploy(workload(kind));
    await stage.untilEvent(/exceeded quota/);
    await stage.pause(6);
  },
  ends: 'TIMEOUT',
  causes: [['QUOTA', /quota/]],
});

export const CAUSES: Scenario[] = [
  ...FAULTS.flatMap(({ kinds = KINDS, until, ...fault }) =>
    kinds.map((kind) => ({
      ...fault,
      kind,
      async play(stage: Stage) {
        await stage.deploy(workload(kind, fault));
        await until(stage);
        await stage.pause(8);
      },
    })),
  ),
  ...KINDS.map(overQuota),
];
