// Deploys that succeed, some of them after a bad start, and updates and rollbacks.
import { BAD_IMAGES, IMAGES } from '../machine/index.js';
import { mounted, PATIENT, SECRET_IN_ENV, untilCrashLoop, untilSecondPull } from './causes.js';
import { core, script, SERVERS, workload, type Kind, type Parts } from './manifests.js';
import type { Scenario } from './scenario.js';
import type { Stage } from './stage.js';

const READY = /"ready":true/;
const NOT_FOUND = { container: { image: BAD_IMAGES.notFound } };
const SECRET = core('Secret', 'db', { stringData: { user: 'web' } });

/** Goes on until a matching pod has been up for longer than a wait asks. */
async function untilStable(stage: Stage, ...patterns: RegExp[]): Promise<void> {
  await stage.untilPod(READY, ...patterns);
  await stage.pause(10);
}

async function install(stage: Stage, kind: Kind, parts?: Parts): Promise<void> {
  await stage.apply(workload(kind, parts));
  await untilStable(stage);
}

const starts = (kind: Kind, story: string, parts: Parts, isHeld: boolean): Scenario => ({
  kind,
  story,
  play: (stage) => stage.deploy(workload(kind, parts)).then(() => untilStable(stage)),
  ends: 'ready',
  isHeld,
});

const forServer = (kind: Kind): Scenario[] => [
  starts(kind, 'starts', {}, true),
  {
    kind,
    story: 'has been up for long',
    async play(stage) {
      await install(stage, kind);
      await stage.deploy(workload(kind));
      await stage.pause(4);
    },
    ends: 'ready',
    isHeld: false,
  },
  {
    kind,
    story: 'is updated',
    pods: kind === 'Deployment' ? 2 : 1,
    async play(stage) {
      await install(stage, kind);
      await stage.deploy(workload(kind, { container: { image: IMAGES[1] } }));
      await untilStable(stage, /busybox:2/);
    },
    ends: 'ready',
  },
  {
    kind,
    story: 'is updated to a version that crashes',
    options: PATIENT,
    pods: kind === 'Deployment' ? 2 : 1,
    async play(stage) {
      await install(stage, kind);
      await stage.deploy(workload(kind, { container: script('exit 3') }));
      await untilCrashLoop(stage);
      await stage.pause(8);
    },
    ends: 'RESOURCE_FAILED',
    causes: [['CRASH_LOOP', /exit code 3/]],
  },
  {
    kind,
    story: 'is rolled back from a bad image',
    async play(stage) {
      await install(stage, kind);
      await stage.apply(workload(kind, NOT_FOUND));
      await untilSecondPull(stage);
      await stage.deploy(workload(kind));
      await (kind === 'StatefulSet' ? stage.pause(15) : untilStable(stage));
    },
    // A Deployment still has its old pod. A StatefulSet does not replace a pod that is not ready.
    ...(kind === 'StatefulSet'
      ? { ends: 'TIMEOUT', causes: [['IMAGE_PULL', /not found/]] }
      : { ends: 'ready', isHeld: kind === 'DaemonSet' }),
  },
];

const lateSecret = (use: string, parts: Parts): Scenario => ({
  kind: 'Deployment',
  story: `gets its Secret for ${use} just after missing it`,
  async play(stage) {
    await stage.deploy(workload('Deployment', parts));
    await stage.untilEvent(/secret "db" not found/, 2);
    await stage.apply(SECRET);
    await untilStable(stage);
  },
  ends: 'ready',
});

export const ROLLOUTS: Scenario[] = [
  ...SERVERS.flatMap(forServer),
  starts(
    'Deployment',
    'starts with a probe',
    { container: { readinessProbe: { exec: { command: ['true'] }, timeoutSeconds: 9 } } },
    false,
  ),
  starts('StatefulSet', 'starts with minReadySeconds', { spec: { minReadySeconds: 3 } }, false),
  lateSecret('its environment', SECRET_IN_ENV),
  lateSecret('a volume', mounted({ secret: { secretName: 'db' } })),
  {
    kind: 'Deployment',
    story: 'is deployed again with the Secret that it has lacked',
    async play(stage) {
      const web = workload('Deployment', mounted({ secret: { secretName: 'db' } }));
      await stage.apply(web);
      await stage.untilEvent(/secret "db" not found/, 6);
      await stage.apply(SECRET);
      await stage.deploy(web);
      await untilStable(stage);
    },
    ends: 'ready',
  },
  {
    kind: 'Deployment',
    story: 'lacks a key of its Secret',
    async play(stage) {
      const env = [{ name: 'PASSWORD', valueFrom: { secretKeyRef: { name: 'db', key: 'password' } } }];
      await stage.apply(SECRET);
      await stage.deploy(workload('Deployment', { container: { env } }));
      await stage.untilEvent(/find key password/, 3);
      await stage.pause(8);
    },
    ends: 'RESOURCE_FAILED',
    causes: [['MISSING_SECRET', /find key password/]],
  },
  {
    kind: 'Deployment',
    story: 'crashes once and then stays up',
    async play(stage) {
      const { container, pod } = mounted({ emptyDir: {} });
      const once = script('[ -e /data/ran ] && exec sleep 1000; touch /data/ran; exit 1');
      await stage.deploy(workload('Deployment', { container: { ...container, ...once }, pod }));
      await untilStable(stage, /"restartCount":1/);
    },
    ends: 'ready',
    isHeld: true,
  },
  {
    kind: 'Deployment',
    story: 'misses its deadline',
    async play(stage) {
      const container = { image: BAD_IMAGES.unreachable };
      await stage.deploy(workload('Deployment', { container, spec: { progressDeadlineSeconds: 25 } }));
      await stage.pause(32);
    },
    ends: 'PROGRESS_DEADLINE_EXCEEDED',
    causes: [['IMAGE_PULL', /connection refused/]],
  },
  {
    kind: 'Job',
    story: 'completes',
    async play(stage) {
      await stage.deploy(workload('Job'));
      await stage.untilEvent(/Job completed/);
      await stage.pause(3);
    },
    ends: 'ready',
    isHeld: false,
  },
  {
    kind: 'Deployment',
    story: 'has had two restarts when its node reboots',
    pods: 3,
    async play(stage) {
      // The third run lasts until the reboot. The fourth fails, as when a database is not back yet.
      const runs = script('echo >>/data/runs; case $(wc -l </data/runs) in 1|2|4) exit 1;; esac; exec sleep 1000');
      const { container, pod } = mounted({ emptyDir: {} });
      await stage.apply(workload('Deployment', { container: { ...container, ...runs }, pod }));
      await untilStable(stage, /"restartCount":2/);
      await stage.node.reboot();
      await stage.untilPod(/"exitCode":255/);
      await stage.pause(1);
      stage.beginWait();
      await untilStable(stage, /"restartCount":4/);
    },
    ends: 'ready',
  },
];
