import {
  Deployments,
  Events,
  Pods,
  StatefulSets,
  waitForDeploymentReady,
  waitForReady,
  type WaitCause,
} from 'kube-informers';
import { describe, expect, test } from 'vitest';
import {
  conditions,
  eventually,
  inState,
  running,
  setUp,
  template,
  warningAbout,
  workload,
  type Warning,
} from './fixtures.js';

const waiting = (reason: string, message?: string) => ({
  ...inState({ waiting: { reason, message } }),
  phase: 'Pending',
});
const after = (exitCode: number, reason = 'Error', times: object = {}) => ({
  restartCount: 4,
  lastState: { terminated: { exitCode, reason, message: 'password=hunter2', ...times } },
});
const BACK_OFF = { waiting: { reason: 'CrashLoopBackOff' } };
const CREATING = waiting('ContainerCreating');
const APP = 'spec.containers{app}';

// What the real node cannot be brought to write: other runtimes, older kubelets, storage drivers and evictions. The rest
// is in recorded.test.ts.
test.each<[string, object, Warning[], Partial<WaitCause>]>([
  [
    'container "app" cannot pull registry.example.com/web:v1 (ErrImagePull): manifest unknown',
    waiting('ErrImagePull', 'manifest unknown'),
    [],
    { code: 'IMAGE_PULL', container: 'app', image: 'registry.example.com/web:v1', reason: 'ErrImagePull' },
  ],
  [
    'container "app" cannot pull registry.example.com/web:v1 (ImagePullBackOff): Get "https://blobs.example.com/a": EOF',
    waiting('ImagePullBackOff', 'Back-off pulling image "registry.example.com/web:v1"'),
    [
      [
        'Failed',
        'Failed to pull image "registry.example.com/web:v1": Get "https://blobs.example.com/a?sig=hunter2": EOF',
      ],
    ],
    { code: 'IMAGE_PULL' },
  ],
  [
    'cannot start (FailedCreatePodSandBox): no IP addresses available',
    CREATING,
    [
      ['DNSConfigForming', 'Nameserver limits were exceeded'],
      ['FailedCreatePodSandBox', 'no IP addresses available'],
    ],
    { code: 'NOT_READY' },
  ],
  ['container "app" keeps crashing with exit code 1', inState({ running: {} }, after(1)), [], { code: 'CRASH_LOOP' }],
  [
    'container "app" is unhealthy: Readiness probe failed: long after its last crash',
    inState({ running: { startedAt: '2000-01-01T00:00:00Z' } }, after(137, 'OOMKilled')),
    [['Unhealthy', 'Readiness probe failed: long after its last crash', APP]],
    { code: 'PROBE_FAILED' },
  ],
  [
    'container "app" is running, but not ready',
    inState({ running: {} }, after(255, 'Unknown')),
    [],
    { code: 'NOT_READY' },
  ],
  [
    'container "app" keeps crashing with exit code 2',
    inState(BACK_OFF, after(2)),
    [['Unhealthy', 'Readiness probe failed: connection refused', APP]],
    { code: 'CRASH_LOOP' },
  ],
  [
    'container "app" is unhealthy: Readiness probe failed: Get "http://<pod>:80/": EOF',
    { ...inState({ running: {} }), podIP: '10.0.0.7' },
    [['Unhealthy', 'Readiness probe failed: Get "http://10.0.0.7:80/": EOF', APP]],
    { code: 'PROBE_FAILED', container: 'app' },
  ],
  [
    'container "app" is unhealthy: Liveness probe failed: statuscode: 500',
    inState(BACK_OFF, after(143)),
    [
      ['Unhealthy', 'Readiness probe failed: statuscode: 500', APP],
      ['Unhealthy', 'Liveness probe failed: statuscode: 500', APP],
    ],
    { code: 'PROBE_FAILED' },
  ],
  [
    'container "app" keeps crashing with exit code 1',
    inState(BACK_OFF, after(1, 'Error', { startedAt: '2999-01-01T00:00:00Z', finishedAt: '2999-01-01T00:00:01Z' })),
    [['Unhealthy', 'Liveness probe failed: statuscode: 500', APP]],
    { code: 'CRASH_LOOP' },
  ],
  [
    'container "app" is unhealthy: Liveness probe failed: EOF',
    inState(BACK_OFF, after(1, 'Error', { startedAt: '2000-01-01T00:00:00Z', finishedAt: '2999-01-01T00:00:00Z' })),
    [['Unhealthy', 'Liveness probe failed: EOF', APP]],
    { code: 'PROBE_FAILED' },
  ],
  [
    'container "app" cannot pull registry.example.com/web:v1 (RegistryUnavailable)',
    waiting('RegistryUnavailable'),
    [],
    { code: 'IMAGE_PULL' },
  ],
  [
    'container "app" cannot pull registry.example.com/web:v1 (SignatureValidationFailed)',
    waiting('SignatureValidationFailed'),
    [],
    { code: 'IMAGE_PULL' },
  ],
  [
    'container "app" cannot pull registry.example.com/model:v2 for volume "model" (ImagePullBackOff)',
    waiting('ImagePullBackOff', 'Back-off pulling image "registry.example.com/model:v2"'),
    [],
    { code: 'IMAGE_PULL', image: 'registry.example.com/model:v2' },
  ],
  [
    'cannot start (FailedMount): MountVolume.SetUp failed for volume "tls" : references non-existent secret key: ca.crt',
    CREATING,
    [['FailedMount', 'MountVolume.SetUp failed for volume "tls" : references non-existent secret key: ca.crt']],
    { code: 'MISSING_SECRET' },
  ],
  [
    'container "app" is running, but not ready',
    inState({ running: {} }),
    [['Unhealthy', 'Readiness probe failed', 'spec.containers{other}']],
    { code: 'NOT_READY' },
  ],
  [
    'container "app" cannot start (CreateContainerConfigError): configmap "settings" not found',
    waiting('CreateContainerConfigError', 'configmap "settings" not found'),
    [],
    { code: 'MISSING_CONFIG_MAP' },
  ],
  [
    'cannot start (FailedMount): MountVolume.SetUp failed for volume "tls" : secret "tls" not found',
    CREATING,
    [
      ['FailedMount', 'Unable to attach or mount volumes: timed out waiting for the condition'],
      ['FailedMount', 'MountVolume.SetUp failed for volume "tls" : secret "tls" not found'],
    ],
    { code: 'MISSING_SECRET' },
  ],
  [
    'cannot start (FailedAttachVolume): Multi-Attach error for volume "data"',
    CREATING,
    [['FailedAttachVolume', 'Multi-Attach error for volume "data"']],
    { code: 'VOLUME' },
  ],
  [
    'failed (Evicted): low on [31mmemory',
    { phase: 'Failed', reason: 'Evicted', message: 'low on\n\u001b[31mmemory' },
    [],
    { code: 'POD_FAILED' },
  ],
])('%s', async (message, status, warnings, cause) => {
  const { cluster, clock, create } = await setUp();
  const containers = [
    { ...template('web').spec.containers[0], volumeMounts: [{ name: 'model', mountPath: '/model' }] },
  ];
  const volumes = [{ name: 'model', image: { reference: 'registry.example.com/model:v2' } }];
  const pod = await create(Pods, { metadata: { name: 'web-0' }, spec: { containers, volumes } }, status);
  for (const warning of warnings.toReversed()) {
    await create(Events, warningAbout(pod, warning));
    await clock.advance(1000);
  }
  const error = await running(() => waitForReady(cluster, Pods, 'web-0', { timeoutMs: 0 })).failure();
  expect(error.causes).toMatchObject([{ ...cause, message, pods: ['web-0'] }]);
  expect(error.message.split('\n').slice(1)).toEqual([`  ${message}`]);
});

describe('a workload', () => {
  test('groups equal causes, the most widespread first, and leaves out pods that are not its own', async () => {
    const { cluster, create } = await setUp();
    const set = await create(StatefulSets, workload('db', { replicas: 4 }));
    const ownerReferences = [{ apiVersion: 'apps/v1', kind: 'StatefulSet', name: 'db', uid: set.metadata.uid }];
    const spec = { ...template('db').spec, initContainers: [{ name: 'setup', image: 'setup' }] };
    const createPod = (name: string, status: object, owners = ownerReferences) =>
      create(Pods, { metadata: { name, labels: { app: 'db' }, ownerReferences: owners }, spec }, status);
    await createPod('db-0', { initContainerStatuses: [{ name: 'setup', state: BACK_OFF, ...after(1) }] });
    await createPod('db-1', waiting('ImagePullBackOff'));
    await createPod('db-2', waiting('ErrImagePull'));
    await createPod('db-3', { phase: 'Running', ...conditions(['Ready', 'True']) });
    await createPod('stray', waiting('ErrImagePull'), []);
    await create(Events, warningAbout(set, ['FailedCreate', 'exceeded quota: long ago']));

    const error = await running(() => waitForReady(cluster, StatefulSets, 'db', { timeoutMs: 0 })).failure();
    expect(error.message.split('\n').slice(1)).toEqual([
      '  2 pods: container "app" cannot pull registry.example.com/web:v1 (ImagePullBackOff)',
      '  1 pod: init container "setup" keeps crashing with exit code 1',
    ]);
    expect(error.objects[0]?.causes.map(({ pods }) => pods)).toEqual([['db-1', 'db-2'], ['db-0']]);
  });

  async function hanging() {
    const context = await setUp();
    await context.create(Deployments, workload('web'));
    await context.server.playRollout('web', { outcome: 'hang' });
    const wait = running((options) => waitForDeploymentReady(context.cluster, 'web', { ...options, timeoutMs: 900 }));
    await wait.reaches('1 of 3');
    return { ...context, wait };
  }
  const PLAIN = 'Deployment default/web is not ready after 900ms: 1 of 3 new replicas created';

  test('is explained from its pods alone if events cannot be read', async () => {
    const { server, clock, wait } = await hanging();
    server.failNext(403, { resource: Events, times: Infinity });
    await clock.advance(900);
    expect((await wait.failure()).message).toBe(
      `${PLAIN}\n  1 pod: container "app" cannot pull registry.example.com/web:v1 (ImagePullBackOff): not found`,
    );
  });

  test('gets the plain verdict 5 s later if the server stops answering', async () => {
    const { server, clock, wait } = await hanging();
    await clock.advance(899);
    server.goSilent();
    await clock.advance(5000);
    expect(wait.isSettled).toBe(false);
    await clock.advance(1);
    await eventually(() => wait.isSettled).toBe(true);
    expect(await wait.failure()).toMatchObject({ code: 'TIMEOUT', message: PLAIN, causes: [] });
  });
});
