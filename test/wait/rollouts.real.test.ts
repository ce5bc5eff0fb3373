// kube-controller-manager runs the rollouts. There is no kubelet, so the tests write the pods' status in its place.
import {
  connect,
  DaemonSets,
  Deployments,
  Jobs,
  Pods,
  ResourceQuotas,
  rolloutStatus,
  StatefulSets,
  waitFor,
  waitForAll,
  waitForDeletion,
  waitForDeploymentReady,
  waitForJob,
  waitForReady,
  waitForRollout,
  watch,
  type Pod,
} from 'kube-informers';
import { expect, test, type TestContext } from 'vitest';
import { connectReal, controlPlane, freshNamespace, userWith } from '../support/real.js';
import { until } from '../support/until.js';
import { conditions, job, running, setStatus, template, workload } from './fixtures.js';

const cluster = await connectReal();
const deployments = cluster.api(Deployments);
const [GOOD, NEWER, MISSING, CRASHING] = ['v1', 'v2', 'v9', 'crash'].map((tag) => `registry.example.com/web:${tag}`);
const CANNOT_PULL = `container "app" cannot pull ${MISSING} (ImagePullBackOff)`;

/** What a kubelet would report of a pod, which depends on its image. */
function kubeletStatus({ spec }: Pod): object {
  const { image } = spec!.containers[0]!;
  const report = (phase: string, ready: boolean, container: object) => ({
    phase,
    ...conditions(['Ready', ready ? 'True' : 'False', { lastTransitionTime: '2020-01-01T00:00:00Z' }]),
    containerStatuses: [{ name: 'app', image, imageID: '', ready, restartCount: 0, ...container }],
  });
  const exit = { terminated: { exitCode: image === CRASHING ? 3 : 0 } };
  if (spec?.restartPolicy === 'Never')
    return report(image === CRASHING ? 'Failed' : 'Succeeded', false, { state: exit });
  if (image === MISSING) return report('Pending', false, { state: { waiting: { reason: 'ImagePullBackOff' } } });
  if (image !== CRASHING) return report('Running', true, { state: { running: {} } });
  return report('Running', false, {
    state: { waiting: { reason: 'CrashLoopBackOff' } },
    lastState: exit,
    restartCount: 5,
  });
}

/** A namespace with a stand-in for the kubelet. */
async function setUp({ onTestFinished }: TestContext) {
  const namespace = await freshNamespace();
  const stop = new AbortController();
  const kubelet = (async () => {
    for await (const { type, object } of watch(cluster, Pods, { namespace, signal: stop.signal })) {
      if (type !== 'ADDED') continue;
      await setStatus(cluster, Pods, object.metadata.name, kubeletStatus(object), namespace).catch((error) => {
        if (error.code !== 'NOT_FOUND') throw error;
      });
    }
  })();
  onTestFinished(() => (stop.abort(), kubelet));

  const here = { namespace };
  return {
    here,
    change: (spec: object) => deployments.patch('web', { spec }, here),
    async deploy(spec: object = {}) {
      await deployments.create(workload('web', spec), here);
      return waitForDeploymentReady(cluster, 'web', here);
    },
    /** Waits until the kubelet has reported on so many pods of that image. */
    async reported(image: string | undefined, count: number) {
      const isReported = ({ status }: Pod) => status?.containerStatuses?.[0]?.image === image;
      await until(
        'the kubelet',
        async () => (await cluster.api(Pods).list(here)).items.filter(isReported).length === count,
      );
    },
    /** Checks that kubectl and `rolloutStatus` both say `state`. */
    async expectRollout(
      state: string,
      resource: typeof Deployments | typeof StatefulSets | typeof DaemonSets = Deployments,
    ) {
      const said = await controlPlane
        .kubectl(['rollout', 'status', `${resource.plural}/web`, '-n', namespace, '--watch=false'])
        .then((text) => (/^waiting/i.test(text) ? 'waiting' : /rolled out|complete/.test(text) ? 'done' : text))
        .catch(({ stderr }) => (/progress deadline|only available for/.test(stderr) ? 'error' : stderr));
      const object = await cluster.api(resource as typeof Deployments).get('web', here);
      expect({ kubectl: said, ours: rolloutStatus(object).state }).toEqual({ kubectl: state, ours: state });
    },
  };
}

const failureOf = (wait: Promise<unknown>) => running(() => wait).failure();
const lookOnce = (here: object, as = cluster) =>
  failureOf(waitForDeploymentReady(as, 'web', { ...here, timeoutMs: 0 }));
const deploymentHas = (here: object, holds: (status: Record<string, unknown>) => unknown) =>
  waitFor(
    cluster,
    Deployments,
    'web',
    ({ metadata, status }) => status?.observedGeneration === metadata.generation && holds({ ...status }),
    here,
  );

test.concurrent(
  'a good rollout is ready when no old replica is counted, and then can be seen to go',
  async (context) => {
    const { here, deploy, change, expectRollout } = await setUp(context);
    await deploy();
    await change({ template: template('web', NEWER) });
    const { status } = await waitForDeploymentReady(cluster, 'web', here);
    expect(status).toMatchObject({ observedGeneration: 2, replicas: 3, updatedReplicas: 3, availableReplicas: 3 });
    await expectRollout('done');

    const pods = await waitForReady(cluster, Pods, { labelSelector: 'app=web' }, here);
    expect(pods.map(({ spec }) => spec?.containers[0]?.image)).toEqual([NEWER, NEWER, NEWER]);
    const targets = [
      { resource: Deployments, name: 'web' },
      { resource: Pods, labelSelector: 'app=web' },
    ];
    const gone = running((options) => waitForAll(cluster, targets, 'delete', { ...here, ...options }));
    await gone.reaches('0 of 4 objects are deleted');
    await deployments.delete('web', here);
    await gone.result;
    expect((await cluster.api(Pods).list(here)).items).toEqual([]);
  },
);

test.concurrent('a bad image is named, though old pods keep the Deployment available', async (context) => {
  const { here, deploy, change, reported, expectRollout } = await setUp(context);
  await deploy({ strategy: { rollingUpdate: { maxSurge: 2, maxUnavailable: 0 } } });
  await change({ template: template('web', MISSING) });
  await reported(MISSING, 2);
  await deploymentHas(here, (status) => status.updatedReplicas === 2);
  const verdict = `Deployment ${here.namespace}/web is not ready: 2 of 3 new replicas created, 3 old replicas left`;
  expect(await lookOnce(here)).toMatchObject({
    code: 'TIMEOUT',
    message: `${verdict}\n  2 pods: ${CANNOT_PULL}`,
    causes: [{ code: 'IMAGE_PULL', container: 'app', image: MISSING, pods: { length: 2 } }],
  });
  await expectRollout('waiting');

  const rule = { apiGroups: ['apps'], resources: ['deployments'], verbs: ['list', 'watch'], resourceNames: ['web'] };
  const { kubeConfig } = await userWith([rule], here);
  await using narrow = await connect({ kubeConfig });
  expect(await lookOnce({}, narrow)).toMatchObject({ code: 'TIMEOUT', message: verdict, causes: [] });
  await expect(waitForDeletion(narrow, Pods, 'web-0')).rejects.toMatchObject({ code: 'FORBIDDEN' });
});

test.concurrent('a crash loop is named with its exit code, though one replica may be unavailable', async (context) => {
  const { here, deploy, change, reported, expectRollout } = await setUp(context);
  await deploy({ replicas: 1, strategy: { rollingUpdate: { maxSurge: 0, maxUnavailable: 1 } } });
  await change({ template: template('web', CRASHING) });
  await reported(CRASHING, 1);
  await deploymentHas(here, (status) => status.updatedReplicas === 1 && status.replicas === 1);
  expect(await lookOnce(here)).toMatchObject({
    message: expect.stringMatching(
      /0 of 1 new replica available\n {2}1 pod: container "app" keeps crashing with exit code 3$/,
    ),
    causes: [{ code: 'CRASH_LOOP', exitCode: 3 }],
  });
  await expectRollout('waiting');
});

test.concurrent(
  'a missed deadline fails the wait, but not the wait after a rollback, unlike kubectl',
  async (context) => {
    const { here, deploy, change, reported, expectRollout } = await setUp(context);
    await deploy({ replicas: 1 });
    const rule = { apiGroups: ['apps'], resources: ['deployments'], verbs: ['list', 'watch'] };
    await using narrow = await connect({ kubeConfig: (await userWith([rule], here)).kubeConfig });
    await change({ template: template('web', MISSING) });
    await reported(MISSING, 1);
    const wait = running((options) => waitForRollout(cluster, Deployments, 'web', { ...here, ...options }));
    await wait.reaches('1 old replica left');
    await deployments.patch('web', { spec: { progressDeadlineSeconds: 1 } }, { ...here, fieldManager: 'impatient' });
    expect(await wait.failure()).toMatchObject({
      code: 'PROGRESS_DEADLINE_EXCEEDED',
      causes: [{ message: CANNOT_PULL }],
    });
    expect(await lookOnce(here, narrow)).toMatchObject({ code: 'PROGRESS_DEADLINE_EXCEEDED', causes: [] });
    await expectRollout('error');

    // A rollback leaves the condition behind for a moment. While the Deployment is paused, the moment lasts.
    await change({ paused: true, progressDeadlineSeconds: 600, template: template('web', GOOD) });
    for (const user of [cluster, narrow]) {
      const { status } = await waitForDeploymentReady(user, 'web', here);
      expect(status).toMatchObject({ replicas: 1, updatedReplicas: 1, availableReplicas: 1 });
    }
    await expectRollout('error');
  },
);

test.concurrent('a paused rollout is named, and goes on when it is resumed', async (context) => {
  const { here, deploy, change, expectRollout } = await setUp(context);
  await deploy({ replicas: 1 });
  await change({ paused: true, template: template('web', NEWER) });
  const wait = running((options) => waitForDeploymentReady(cluster, 'web', { ...here, ...options }));
  await wait.reaches('0 of 1 new replica created');
  expect((await lookOnce(here)).causes).toEqual([{ code: 'PAUSED', message: 'the rollout is paused', pods: [] }]);
  await expectRollout('waiting');
  await change({ paused: false });
  expect((await wait.result).status).toMatchObject({ observedGeneration: 3, replicas: 1, updatedReplicas: 1 });
});

test.concurrent('a wait that starts right after kubectl rollout undo succeeds', async (context) => {
  const { here, deploy, change, expectRollout } = await setUp(context);
  await deploy({ replicas: 1 });
  await change({ template: template('web', MISSING), progressDeadlineSeconds: 1 });
  expect((await failureOf(waitForDeploymentReady(cluster, 'web', here))).code).toBe('PROGRESS_DEADLINE_EXCEEDED');
  await change({ progressDeadlineSeconds: 600 });
  await controlPlane.kubectl(['rollout', 'undo', 'deployment/web', '-n', here.namespace]);
  expect((await waitForDeploymentReady(cluster, 'web', here)).spec?.template.spec?.containers[0]?.image).toBe(GOOD);
  await deploymentHas(here, (status) => JSON.stringify(status).includes('NewReplicaSetAvailable'));
  await expectRollout('done');
});

test.concurrent.for([Deployments, StatefulSets])('a quota refusal is named for a $kind', async (resource, context) => {
  const { here, expectRollout } = await setUp(context);
  await cluster.api(ResourceQuotas).create({ metadata: { name: 'small' }, spec: { hard: { pods: '1' } } }, here);
  await waitFor(cluster, ResourceQuotas, 'small', ({ status }) => status?.used?.pods, here);
  const kind = resource as typeof Deployments;
  await cluster.api(kind).create(workload('web'), here);
  const look = () => failureOf(waitForRollout(cluster, kind, 'web', { ...here, timeoutMs: 0 }));
  const message = 'pods cannot be created: exceeded quota: small, requested: pods=1, used: pods=1, limited: pods=1';
  await context.expect.poll(async () => (await look()).causes).toMatchObject([{ code: 'QUOTA', message, pods: [] }]);
  await expectRollout('waiting', resource);
});

test.concurrent('a StatefulSet rolls out, and then sticks on a bad image', async (context) => {
  const { here, reported, expectRollout } = await setUp(context);
  await cluster.api(StatefulSets).create(workload('web', { replicas: 2, serviceName: 'web' }) as never, here);
  await waitForRollout(cluster, StatefulSets, 'web', here);
  await expectRollout('done', StatefulSets);
  await cluster.api(StatefulSets).patch('web', { spec: { template: template('web', MISSING) } }, here);
  await reported(MISSING, 1);
  const error = await failureOf(waitForRollout(cluster, StatefulSets, 'web', { ...here, timeoutMs: 0 }));
  expect(error.causes).toMatchObject([{ message: CANNOT_PULL, pods: ['web-1'] }]);
  await expectRollout('waiting', StatefulSets);
});

test.concurrent('a DaemonSet has a rollout unless it is updated by hand', async (context) => {
  const { here, expectRollout } = await setUp(context);
  const { metadata, spec } = template('web');
  const onNoNode = { metadata, spec: { ...spec, nodeSelector: { nowhere: here.namespace } } };
  await cluster.api(DaemonSets).create(workload('web', { replicas: undefined, template: onNoNode }), here);
  await waitForRollout(cluster, DaemonSets, 'web', here);
  await expectRollout('done', DaemonSets);
  await cluster.api(DaemonSets).patch('web', { spec: { updateStrategy: { type: 'OnDelete' } } }, here);
  expect((await failureOf(waitForRollout(cluster, DaemonSets, 'web', here))).code).toBe('RESOURCE_FAILED');
  await expectRollout('error', DaemonSets);
});

test.concurrent('a Job completes, or fails with the exit code of its pod', async (context) => {
  const { here } = await setUp(context);
  const failing = { spec: { ...template('bad', CRASHING).spec, restartPolicy: 'Never' } };
  await cluster.api(Jobs).create(job('good'), here);
  await cluster.api(Jobs).create(job('bad', { backoffLimit: 0, template: failing }), here);
  expect((await waitForJob(cluster, 'good', here)).status?.succeeded).toBe(1);
  expect(await failureOf(waitForJob(cluster, 'bad', here))).toMatchObject({
    code: 'JOB_FAILED',
    message: expect.stringMatching(/\(BackoffLimitExceeded\)\n {2}1 pod: container "app" ended with exit code 3$/),
  });
});
