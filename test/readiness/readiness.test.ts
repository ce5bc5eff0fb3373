import fc from 'fast-check';
import { readiness, type ReadinessRule } from 'kube-informers';
import { describe, expect, test } from 'vitest';

/** `Ready=False/Pending@2` is a condition with a reason and an observedGeneration. `#3` adds a day of transition. */
const conditions = (...list: string[]) => ({
  conditions: list.map((text) => {
    const [, type, status, reason, generation, day] = /^([\w.]+)=(\w+)(?:\/(\w+))?(?:@(\d+))?(?:#(\d))?$/.exec(text)!;
    const lastTransitionTime = day && `2030-01-0${day}T00:00:00Z`;
    return { type, status, reason, observedGeneration: generation && Number(generation), lastTransitionTime };
  }),
});

/** An object at generation 2. `type` is `Kind` or `Kind group/version`. */
function objectOf(type: string, status?: unknown, spec?: object) {
  const [kind, apiVersion = 'example.com/v1'] = type.split(' ');
  return { apiVersion, kind, metadata: { name: 'a', namespace: 'shop', generation: 2 }, spec, status };
}

type Row = [state: string, decidedBy: string, type: string, status?: unknown, spec?: object];
const everyRow: Row[] = [];
function check(rows: Row[]) {
  everyRow.push(...rows);
  test.each(rows)('%s, since %s (%s)', (state, decidedBy, type, status, spec) => {
    expect(readiness(objectOf(type, status, spec))).toEqual({ state, message: expect.stringContaining(decidedBy) });
  });
}

describe('the general rules', () => {
  const W = 'Widget';
  check([
    ['unknown', 'it has no status', W],
    ['unknown', 'nothing in its status', W, { url: 'https://shop.example.com', observedGeneration: 2 }],
    ['unknown', 'nothing in its status', W, conditions('Synced=True', 'Degraded=False')],
    ['unknown', 'nothing in its status', W, { phase: 'Mauve' }],
    ['waiting', 'status.conditions is not a list', W, { conditions: 'fine' }],
    ['ready', 'status is Healthy', W, 'Healthy'],

    ['waiting', 'generation 2 (it is at 1)', W, { observedGeneration: 1, phase: 'Ready' }],
    ['waiting', 'generation 2 (it is at 1)', W, { observedGeneration: '1', phase: 'Ready' }],
    ['waiting', 'generation 2 (it is at 1)', W, { lastReconciledGeneration: 1, phase: 'Ready' }],
    ['ready', 'status.phase is Ready', W, { observedGeneration: '6f7d9', phase: 'Ready' }],
    ['waiting', 'Ready is old', W, conditions('Ready=True@1')],
    ['waiting', 'Ready is old', W, { conditions: [{ type: 'Ready', status: 'True', observedGeneration: '1' }] }],
    ['waiting', 'Stalled is old', W, conditions('Stalled=True@1')],
    ['ready', 'Ready is True', W, conditions('Ready=True@2', 'Healthy=True@1')],

    ['failed', 'Stalled is True', W, conditions('Ready=False', 'Stalled=True')],
    ['waiting', 'status.phase is Failed', W, { phase: 'Failed' }],
    ['ready', 'Ready is True', W, { conditions: [{ type: 'Ready', status: true }] }],
    ['ready', 'Ready is True', W, conditions('Ready=True', 'BackupConfigured=False', 'CertificateExpired=True')],
    ['waiting', 'Synced is False', W, conditions('Ready=True', 'Synced=False')],
    ['waiting', 'Degraded is True', W, conditions('Ready=True', 'Degraded=True')],
    ['waiting', 'DatabaseAvailable is Unknown', W, conditions('Deployed=True', 'DatabaseAvailable=Unknown')],
    ['waiting', 'NotReady is True', W, conditions('NotReady=True')],
    ['waiting', 'FailedToBecomeReady is True', W, conditions('FailedToBecomeReady=True')],
    ['waiting', 'NoErrors is False', W, conditions('Available=True', 'NoErrors=False')],
    ['ready', 'ErrorReportingReady is True', W, conditions('ErrorReportingReady=True')],
    ['ready', 'Available is True', W, conditions('Available=True', 'UpgradeAvailable=False', 'Active=False')],
    ['ready', 'Available is True', W, conditions('Available=True', 'TLSReady=False/TLSDisabled')],
    ['ready', 'Available is True', W, conditions('Available=True', 'Progressing=True/NewReplicaSetAvailable')],
    ['waiting', 'Progressing is True', W, conditions('Available=True', 'Progressing=True/ReplicaSetUpdated')],
    ['waiting', 'Progressing is False', W, conditions('Available=True', 'Progressing=False/DeadlineExceeded')],
    ['waiting', 'Complete is True (ExportFailed)', W, conditions('Complete=True/ExportFailed')],
    ['ready', 'Available is True', W, conditions('Available=True', 'ErrorReportingEnabled=True')],
    ['ready', 'Available is True', W, conditions('Available=True', 'ErrorsFound=False')],
    ['waiting', 'ErrorsFound is True', W, conditions('Available=True', 'ErrorsFound=True')],
    ['waiting', 'Painted is False', W, conditions('Painted=False/BrushNotFound')],
    ['ready', 'Ready is True', W, conditions('Ready=False', 'Ready=True')],
    ['waiting', 'status.shards[1]: Healthy', W, { shards: [conditions('Healthy=True'), conditions('Healthy=False')] }],

    ['ready', 'status.state is Cluster is healthy', W, { state: 'Cluster is healthy' }],
    ['waiting', 'status.state is Warming', W, { state: 'Warming' }],
    ['waiting', 'WAITING_FOR_READY', W, { syncStatus: 'WAITING_FOR_READY' }],
    ['waiting', 'status.health is yellow', W, { phase: 'Running', health: 'yellow' }],
    ['waiting', 'status.db.health is Unhealthy', W, { phase: 'Running', db: { health: 'Unhealthy' } }],
    ['waiting', 'status.zones[0].health', W, { phase: 'Running', zones: [{ health: 'Degraded' }] }],
    ['ready', 'Running', W, { phase: 'Running', lastBackup: { state: 'Failed' }, runs: [{ state: 'Failed' }] }],
    ['waiting', 'status.ready is false', W, { ready: false }],
    ['waiting', 'status.errorMessage is "no disk"', W, { phase: 'Active', errorMessage: 'no disk' }],
    ['waiting', 'status.phase is Running', 'DatabaseBackup', { phase: 'Running' }],
    ['ready', 'status.phase is Completed', 'DatabaseBackup', { phase: 'Completed' }],
    ['unknown', 'status.phase is Paused', W, { phase: 'Paused', ...conditions('Deployed=True') }],
    ['waiting', 'Ready is False', W, { phase: 'Paused', ...conditions('Ready=False') }, { paused: true }],
    ['ready', 'Ready is True', W, { backupState: 'Disabled', ...conditions('Ready=True') }],
    ['waiting', 'status.phase is Stopped', W, { phase: 'Stopped' }],
    ['unknown', 'Stopped, as its spec asks', W, { phase: 'Stopped', ready: false }, { suspend: true }],
    ['unknown', 'job.state is Suspended, as', W, { job: { state: 'Suspended' }, ready: false }, { suspend: true }],
    ['waiting', 'Pending', W, { phase: 'Pending', backup: { state: 'Suspended' } }, { backup: { suspend: true } }],
    ['waiting', 'Pending', W, { phase: 'Pending', backupState: 'Suspended' }, { backup: { suspend: true } }],
    ['waiting', 'ready is false', W, { ready: false, tls: { state: 'Disabled' } }, { tls: { disabled: true } }],
    ['ready', 'Running', W, { phase: 'Running', backupState: 'Stopped' }],
    ['ready', 'Available is True', W, { tlsStatus: 'Disabled', ...conditions('Available=True') }],
    ['waiting', 'status.state is Disabled', W, { state: 'Disabled' }],

    ['ready', 'Ready is True', W, { backupState: 'Pending', ...conditions('Ready=True') }],
    ['ready', 'Ready is True', W, { phase: 'Forwarding', ...conditions('Ready=True') }],
    ['waiting', 'status.phase is Upgrading', W, { phase: 'Upgrading', ...conditions('Ready=True') }],

    ['waiting', 'status.readyReplicas is 2 of 3', W, { phase: 'Running', readyReplicas: 2 }, { replicas: 3 }],
    ['waiting', 'status.updatedReplicas is 1 of 3', W, { replicas: 3, readyReplicas: 3, updatedReplicas: 1 }],
    ['ready', 'status.healthyNodes is 4 of 4', W, { healthyNodes: 4, desiredNodes: 4 }, { nodes: 5 }],
    ['waiting', 'status.unavailableReplicas is 1', W, { phase: 'Running', unavailableReplicas: 1 }],
    ['ready', 'Active', W, { phase: 'Active', availableAddresses: 3, totalAddresses: 250 }],
    ['ready', 'Active', W, { phase: 'Active', available: 3, total: 250 }],
    ['waiting', 'status.availableNodes is 1 of 3', W, { availableNodes: 1, totalNodes: 3 }],
    ['waiting', 'status.availableBrokers is 1 of 3', W, { availableBrokers: 1 }, { brokers: 3 }],
    ['waiting', 'status.ready is 1/2', W, { ready: '1/2' }],
    ['unknown', 'nothing in its status', W, { replicas: 0, readyReplicas: 0 }],
  ]);
});

describe('evidence that disagrees', () => {
  const [W, UP] = ['Widget', 'Available=True'];
  const allIsWell = [UP, 'Progressing=False', 'Degraded=False'];
  check([
    ['unknown', 'BackupReady is False, but Available is True', W, conditions(UP, 'BackupReady=False')],
    ['waiting', 'BackupReady is False', W, conditions('BackupReady=False')],
    ['waiting', 'BackupReady is False', 'BackupPlan', conditions(UP, 'BackupReady=False')],
    ['waiting', 'DiskReady is False', W, conditions(UP, 'BackupReady=False', 'DiskReady=False')],
    ['unknown', 'backup.state is Failed, but', W, { phase: 'Running', backup: { state: 'Failed' } }],
    ['unknown', 'status.metrics: Ready', W, { phase: 'Running', metrics: conditions('Ready=False') }],
    ['unknown', 'is 0 of 1, but', W, { phase: 'Running', monitor: { replicas: 1, readyReplicas: 0 } }],
    ['ready', 'Running', W, { phase: 'Running', proxy: { enabled: false, ready: false } }],
    ['ready', 'Running', W, { phase: 'Running', replicationState: 'Following' }],

    ['unknown', 'NotStarted, but', W, { phase: 'Running', upgradeStatus: 'NotStarted' }],
    ['unknown', 'Unknown, but', W, { phase: 'Running', cache: { health: 'Unknown' } }],
    ['waiting', 'status.health is Unknown', W, { phase: 'Running', health: 'Unknown' }],
    ['waiting', 'Evicted', W, { phase: 'Evicted', ...conditions('Deployed=True') }],

    ['unknown', '(NotScheduled), but', W, conditions(UP, 'Maintenance=False/NotScheduled')],
    ['waiting', 'Painted is False', W, conditions(UP, 'Painted=False/BrushFailed')],
    ['ready', 'Available is True', W, conditions(UP, 'UpgradeCompleted=False/NoUpgradeInProgress')],
    ['ready', 'Available is True', W, conditions(UP, 'Progressing=False/Unknown', 'ErrorFree=True')],
    ['unknown', 'DNSReady is False, but', W, conditions(...allIsWell, 'DNSReady=False')],
    ['waiting', 'Synced is False', W, conditions(...allIsWell, 'Synced=False')],
    ['waiting', 'Ready is False', W, conditions(...allIsWell, 'Ready=False')],

    ['unknown', 'Failed is old', W, conditions('Ready=True@2', 'Failed=True@1')],
    ['waiting', 'Failed is old', W, conditions('Ready=True', 'Failed=True@1')],
    ['unknown', 'Creating is True, but', W, conditions('Creating=True#1', 'Error=True#2', 'Running=True#3')],
    ['waiting', 'Error is True', W, conditions('Error=True#2', 'Running=True#2')],
    ['waiting', 'Error is True', W, conditions('Creating=False#1', 'Error=True#2', 'Running=True#3')],
    ['waiting', 'Degraded is True', W, conditions('Degraded=True#1', 'Available=True#2')],

    ['unknown', 'Reconciling is True', W, conditions('Ready=True', 'Reconciling=True/Succeeded')],
    ['waiting', 'ReconcileError is True', W, conditions('Ready=True', 'ReconcileError=True')],
    ['waiting', 'ScalingUp is True', W, conditions('Ready=True', 'ScalingUp=True')],
    ['waiting', 'Running', 'ImageBuild', { phase: 'Running' }],
  ]);
});

describe('evidence against, beyond conditions and phases', () => {
  const [W, RUNNING] = ['Widget', { phase: 'Running' }];
  const [pulling, killed] = [{ waiting: { reason: 'ImagePullBackOff' } }, { terminated: { exitCode: 137 } }];
  const finding = (level: string) => ({ ...RUNNING, findings: [{ level, message: 'no such host' }] });
  check([
    ['waiting', 'status.containerState is waiting (ImagePullBackOff)', W, { containerState: pulling }],
    ['waiting', 'exit code 137', W, { ...RUNNING, pods: [{ containerStatuses: [{ state: killed }] }] }],
    ['waiting', 'ended (exit code 0)', W, { state: { terminated: { exitCode: 0 } } }],
    ['waiting', 'ended (OOMKilled)', W, { state: { terminated: { reason: 'OOMKilled' } } }],
    ['ready', 'Running', W, { ...RUNNING, init: { terminated: { exitCode: 0 } }, lastState: killed }],
    ['ready', 'Ready is True', W, { ...conditions('Ready=True'), steps: [killed] }],

    ['waiting', 'status.validationErrors is "no name"', W, { ...RUNNING, validationErrors: ['no name'] }],
    ['waiting', 'status.findings[0] reports an error (no such host)', W, finding('ERROR')],
    ['ready', 'Running', W, finding('Warning')],
    [
      'waiting',
      'status.byPod[1] reports an error (bad rule)',
      W,
      { byPod: [{ errors: [] }, { errors: ['bad rule'] }] },
    ],
    ['ready', 'Running', W, { ...RUNNING, logs: [{ level: 'error' }], logging: { level: 'error' } }],
    ['ready', 'Running', W, { ...RUNNING, conditions: [{ type: 'OrphanedResourceWarning' }] }],

    ['waiting', 'status.succeeded is 2 of 3', W, { phase: 'Completed', desired: 3, succeeded: 2, failed: 1 }],
    ['ready', 'Completed', W, { phase: 'Completed', succeeded: 3, failed: 1 }, { completions: 3 }],
    ['waiting', 'status.failed is 3', W, { phase: 'Completed', desired: 3, failed: 3 }],
    ['waiting', 'status.failedChecks is 1', W, { failedChecks: 1 }],
    ['ready', 'Running', W, { ...RUNNING, total: 9, succeeded: 7, failed: 2 }],
    ['ready', 'Running', W, { ...RUNNING, readyReplicas: 2, succeeded: 0, failed: 1 }, { replicas: 2 }],
    ['waiting', 'status.updatedPods is 1 of 2', W, { matchedPods: 2, readyPods: 2, updatedPods: 1 }],
    ['waiting', 'status.nodesUpdated is 1 of 2', W, { nodesTotal: 2, nodesUpdated: 1 }],
    ['waiting', 'is 1 of 2', W, { desiredNumberScheduled: 2, numberReady: 2, updatedNumberScheduled: 1 }],
    ['waiting', 'status.degradedMachineCount is 1', W, { ...RUNNING, degradedMachineCount: 1 }],
    ['waiting', 'status.desiredReplicas is 2, and none', W, { desiredReplicas: 2 }],
    ['unknown', 'nothing in its status', W, { desiredReplicas: 2, currentReplicas: 2 }],

    ['waiting', 'only for the stage database', W, { stage: 'database', stageStatus: 'success' }],
    ['ready', 'status.stage is complete', W, { stage: 'complete', stageStatus: 'success' }],
    ['waiting', 'ValidationSucceeded is True', W, conditions('ValidationSucceeded=True')],
    ['ready', 'Available is True', W, conditions('Scheduled=True', 'ValidationSucceeded=True', 'Available=True')],
    ['waiting', 'Initialized is True', W, conditions('Initialized=True')],
    ['waiting', 'status.progress is 1/3', W, { ...RUNNING, progress: '1/3' }],
    ['waiting', 'status.phase is Scheduled', W, { phase: 'Scheduled' }],
    ['unknown', 'nothing in its status', 'BackupSchedule', { phase: 'Scheduled', failed: 1 }],
    ['waiting', 'Accepted is True', 'TrainingJob', conditions('Accepted=True')],
    ['waiting', 'operationState.phase is Running', W, { health: 'Healthy', operationState: RUNNING }],
    ['ready', 'Healthy', W, { health: 'Healthy', operationState: { phase: 'Succeeded' }, jobStatus: RUNNING }],

    ['waiting', 'could not reach', W, { message: 'could not reach the database' }],
    ['ready', 'Running', W, { ...RUNNING, message: 'could not reach the database' }],
    ['waiting', 'not set', W, { currentState: 'The password is not set' }],
    ['unknown', 'nothing in its status', W, { migrationState: 'NotRequired' }],
    ['waiting', 'Painted is False', W, { conditions: [{ type: 'Painted', status: 'False', message: 'brush broken' }] }],
  ]);
});

describe('built-in kinds', () => {
  const seen = { observedGeneration: 2 };
  const oneReady = { ...seen, replicas: 1, readyReplicas: 1, currentReplicas: 1 };
  const [balancer, address] = [{ type: 'LoadBalancer' }, { loadBalancer: { ingress: [{ ip: '192.0.2.1' }] } }];
  const HPA = 'HorizontalPodAutoscaler autoscaling/v2';
  const CSR = 'CertificateSigningRequest certificates.k8s.io/v1';
  const onDelete = { updateStrategy: { type: 'OnDelete' } };
  check([
    ['ready', 'exists', 'ConfigMap v1'],
    ['ready', 'exists', 'Role rbac.authorization.k8s.io/v1'],
    ['waiting', '0 of 1 pod available', 'StatefulSet apps/v1', oneReady, { minReadySeconds: 60 }],
    ['ready', '1 of 1', 'StatefulSet apps/v1', { ...oneReady, availableReplicas: 1 }, { minReadySeconds: 60 }],
    ['ready', '2 of 2', 'DaemonSet apps/v1', { ...seen, desiredNumberScheduled: 2, numberAvailable: 2 }, onDelete],
    ['waiting', '0 of 1 pod available', 'ReplicationController v1', { ...oneReady, fullyLabeledReplicas: 1 }],
    [
      'failed',
      'deadline',
      'Deployment apps/v1',
      { ...seen, ...conditions('Progressing=False/ProgressDeadlineExceeded') },
      { replicas: 1 },
    ],
    [
      'ready',
      '1 of 1 replica',
      'Deployment apps/v1',
      {
        ...oneReady,
        updatedReplicas: 1,
        availableReplicas: 1,
        ...conditions('Progressing=False/ProgressDeadlineExceeded'),
      },
      { replicas: 1 },
    ],
    ['waiting', '0 of 1 completion', 'Job batch/v1', { active: 1 }],
    ['failed', 'ended in failure', 'Pod v1', { phase: 'Failed' }],
    ['waiting', 'scheduled', 'Pod v1', { phase: 'Pending', ...conditions('PodScheduled=False/Unschedulable') }],
    ['waiting', 'no address', 'Service v1', { loadBalancer: {} }, balancer],
    ['ready', 'external address', 'Service v1', address, balancer],
    ['unknown', 'no address', 'Ingress networking.k8s.io/v1', { loadBalancer: {} }],
    ['ready', 'has an address', 'Ingress networking.k8s.io/v1', address],
    ['failed', 'Lost', 'PersistentVolumeClaim v1', { phase: 'Lost' }],
    ['ready', 'Available', 'PersistentVolume v1', { phase: 'Available' }],
    ['waiting', 'Ready is Unknown', 'Node v1', conditions('Ready=Unknown')],
    ['waiting', 'Available is False', 'APIService apiregistration.k8s.io/v1', conditions('Available=False')],
    ['waiting', 'limit on pods', 'ResourceQuota v1', { hard: { pods: '1' } }, { hard: { pods: '2' } }],
    ['ready', 'in force', 'PodDisruptionBudget policy/v1', { ...seen, ...conditions('DisruptionAllowed=False') }],
    ['waiting', 'no AbleToScale', HPA, {}],
    ['ready', 'ScalingActive', HPA, conditions('AbleToScale=True', 'ScalingActive=False/FailedGetResourceMetric')],
    ['ready', 'ScalingActive', HPA, conditions('AbleToScale=True', 'ScalingActive=False/FailedGetExternalMetric')],
    ['waiting', 'AmbiguousSelector', HPA, conditions('AbleToScale=True', 'ScalingActive=False/AmbiguousSelector')],
    ['waiting', 'FailedGetScale', HPA, conditions('AbleToScale=False/FailedGetScale')],
    ['ready', 'ScalingDisabled', HPA, conditions('AbleToScale=True', 'ScalingActive=False/ScalingDisabled')],
    ['waiting', 'not issued', CSR, conditions('Approved=True')],
    ['failed', 'Denied', CSR, conditions('Denied=True')],
    ['waiting', 'busy', 'VolumeAttachment storage.k8s.io/v1', { attached: false, attachError: { message: 'busy' } }],
    ['waiting', 'Dangling', 'FlowSchema flowcontrol.apiserver.k8s.io/v1', conditions('Dangling=True')],
  ]);
});

describe('the table of projects', () => {
  const ROLLOUT = 'Rollout argoproj.io/v1alpha1';
  const GATEWAY = 'Gateway gateway.networking.k8s.io/v1';
  const ROUTE = 'HTTPRoute gateway.networking.k8s.io/v1';
  const parent = (name: string, ...list: string[]) => ({ parentRef: { name }, ...conditions(...list) });
  const wants = (...names: string[]) => ({ parentRefs: names.map((name) => ({ name, namespace: 'shop' })) });
  const XRD = 'CompositeResourceDefinition apiextensions.crossplane.io/v1';
  const TOPIC = 'KafkaTopic kafka.strimzi.io/v1beta2';
  const SUBSCRIPTION = 'Subscription operators.coreos.com/v1alpha1';
  const [SECRET, APPLICATION] = ['ExternalSecret external-secrets.io/v1', 'Application argoproj.io/v1alpha1'];
  const OPERATION = 'Operation ops.crossplane.io/v1alpha1';
  const syncedAt = (at: number) => ({ syncedResourceVersion: `${at}-f00d`, ...conditions('Ready=True') });
  const inSync = { health: { status: 'Healthy' }, sync: { status: 'Synced' } };
  const approval = { state: 'UpgradePending', ...conditions('InstallPlanPending=True/RequiresApproval') };
  const failedTask = { connectorStatus: { tasks: [{ state: 'FAILED' }] } };
  check([
    ['waiting', 'generation 2', ROLLOUT, { observedGeneration: '1', phase: 'Healthy' }],
    ['waiting', 'Paused', ROLLOUT, { phase: 'Paused' }, { paused: true }],
    ['failed', 'Degraded (aborted)', ROLLOUT, { phase: 'Degraded', abort: true, message: 'aborted' }],
    ['waiting', 'stableRS', ROLLOUT, { stableRS: 'a', currentPodHash: 'b', ...conditions('Available=True') }],
    ['failed', 'Error', 'Workflow argoproj.io/v1alpha1', { phase: 'Error' }],
    ['waiting', 'Running', 'Experiment argoproj.io/v1alpha1', { phase: 'Running' }],
    ['waiting', 'no Programmed', GATEWAY, conditions('Accepted=True')],
    ['waiting', 'Programmed is False', GATEWAY, conditions('Ready=True', 'Accepted=True', 'Programmed=False')],
    [
      'ready',
      'Accepted is True',
      'GatewayClass gateway.networking.k8s.io/v1',
      conditions('Accepted=True', 'SupportedVersion=False/UnsupportedVersion'),
    ],
    ['waiting', 'no Programmed', 'ListenerSet gateway.networking.k8s.io/v1', conditions('Accepted=True')],
    ['waiting', 'has not reported', ROUTE],
    ['waiting', 'spec.parentRefs[1]', ROUTE, { parents: [parent('a', 'Accepted=True')] }, wants('a', 'b')],
    ['waiting', 'ResolvedRefs', ROUTE, { parents: [parent('a', 'Accepted=True', 'ResolvedRefs=False')] }, wants('a')],
    [
      'ready',
      'parents[1]',
      ROUTE,
      { parents: [parent('x', 'Accepted=False'), parent('a', 'Accepted=True')] },
      wants('a'),
    ],
    ['waiting', 'no Ready condition', 'Certificate cert-manager.io/v1'],
    ['waiting', 'Issuing', 'Certificate cert-manager.io/v1', conditions('Ready=True', 'Issuing=True')],
    ['failed', 'Denied', 'CertificateRequest cert-manager.io/v1', conditions('Ready=False/Denied')],
    ['waiting', 'status.state is ready', 'Order acme.cert-manager.io/v1', { state: 'ready' }],
    ['failed', 'invalid (no record)', 'Challenge acme.cert-manager.io/v1', { state: 'invalid', reason: 'no record' }],
    ['waiting', 'no Ready condition', 'HelmRepository source.toolkit.fluxcd.io/v1'],
    ['ready', 'exists', 'HelmRepository source.toolkit.fluxcd.io/v1', {}, { type: 'oci' }],
    ['waiting', 'no Healthy', 'Provider pkg.crossplane.io/v1', conditions('Installed=True')],
    ['waiting', 'no Ready condition', 'Bucket', conditions('Synced=True'), { forProvider: {} }],
    ['ready', 'Established', XRD, conditions('Established=True')],
    ['waiting', 'no Offered', XRD, conditions('Established=True'), { claimNames: { kind: 'Database' } }],
    ['ready', 'exists', 'Composition apiextensions.crossplane.io/v1'],
    ['waiting', 'Fallback', 'ScaledObject keda.sh/v1alpha1', conditions('Ready=True', 'Fallback=True')],
    ['waiting', 'has not reported', SECRET],
    ['waiting', 'generation 2 (it is at 1)', SECRET, syncedAt(1), { refreshInterval: '1h0m0s' }],
    ['waiting', 'generation 2 (it is at 1)', SECRET, syncedAt(1), { refreshInterval: '0s', refreshPolicy: 'OnChange' }],
    [
      'waiting',
      'generation 2 (it is at 1)',
      'PushSecret external-secrets.io/v1',
      syncedAt(1),
      { refreshInterval: '0' },
    ],
    ['ready', 'Ready is True', SECRET, syncedAt(2)],
    ['ready', 'Ready is True', SECRET, syncedAt(1), { refreshPolicy: 'CreatedOnce' }],
    ['ready', 'Ready is True', SECRET, syncedAt(1), { refreshInterval: '0s' }],
    ['waiting', 'no status.health.status', APPLICATION, { sync: { status: 'Synced' } }],
    ['waiting', 'operationState.phase is Running', APPLICATION, { ...inSync, operationState: { phase: 'Running' } }],
    ['waiting', 'OutOfSync', APPLICATION, { ...inSync, sync: { status: 'OutOfSync' } }],
    ['ready', 'Healthy', APPLICATION, { ...inSync, operationState: { phase: 'Succeeded' } }],
    ['failed', 'PipelineError', OPERATION, conditions('Synced=True', 'Succeeded=False/PipelineError')],
    ['failed', 'Succeeded is False', 'Operation', conditions('Succeeded=False'), { pipeline: [{ step: 'a' }] }],
    ['waiting', 'Succeeded is False', 'Operation', conditions('Succeeded=False')],
    ['waiting', 'PipelineRunning', OPERATION, conditions('Synced=False', 'Succeeded=Unknown/PipelineRunning')],
    ['ready', 'Succeeded is True', OPERATION, { failures: 2, ...conditions('Succeeded=True') }],
    ['ready', 'Synced', 'SealedSecret bitnami.com/v1alpha1', conditions('Synced=True')],
    ['ready', 'readyToUse', 'VolumeSnapshot snapshot.storage.k8s.io/v1', { readyToUse: true }],
    ['waiting', 'no Available', 'Cluster cluster.x-k8s.io/v1beta2', { phase: 'Provisioned' }],
    [
      'waiting',
      'Provisioned',
      'Machine cluster.x-k8s.io/v1beta1',
      { phase: 'Provisioned', ...conditions('Ready=True') },
    ],
    ['ready', 'Ready is True', 'Machine cluster.x-k8s.io/v1beta1', { phase: 'Running', ...conditions('Ready=True') }],
    [
      'ready',
      'Ready is True',
      'Cluster cluster.x-k8s.io/v1beta1',
      { phase: 'Provisioned', ...conditions('Ready=True') },
    ],
    ['failed', 'CreateError', 'Machine cluster.x-k8s.io/v1beta1', { failureReason: 'CreateError' }],
    ['waiting', 'failureReason', 'MachinePool cluster.x-k8s.io/v1beta1', { failureReason: 'InvalidConfiguration' }],
    [
      'ready',
      'Available',
      'Cluster cluster.x-k8s.io/v1beta2',
      { ...conditions('Available=True'), deprecated: { v1beta1: { failureMessage: 'old' } } },
    ],
    [
      'waiting',
      'connectors[0].tasks[0]',
      'KafkaMirrorMaker2 kafka.strimzi.io/v1',
      { ...conditions('Ready=True'), connectors: [failedTask.connectorStatus] },
    ],
    ['waiting', 'tasks[0]', 'KafkaConnector kafka.strimzi.io/v1beta2', { ...conditions('Ready=True'), ...failedTask }],
    ['waiting', 'no Ready condition', 'KafkaRebalance kafka.strimzi.io/v1beta2', conditions('ProposalReady=True')],
    ['waiting', 'no Ready condition', TOPIC],
    ['ready', 'Unmanaged is True', TOPIC, conditions('Unmanaged=True')],
    ['waiting', 'generation 2', TOPIC, { observedGeneration: 1, ...conditions('Unmanaged=True') }],
    ['ready', 'Admitted', 'Route route.openshift.io/v1', { ingress: [conditions('Admitted=True')] }],
    ['waiting', 'InstallPlanPending', SUBSCRIPTION, approval],
    ['ready', 'installedCSV', SUBSCRIPTION, { ...approval, installedCSV: 'shop.v1' }],
    ['unknown', 'it has no status', 'Certificate not-cert-manager.io/v1'],
  ]);
});

test('an Argo CD Application is not ready from the moment that a sync is asked for', () => {
  const application = objectOf('Application argoproj.io/v1alpha1', { health: { status: 'Healthy' } });
  expect(readiness(application).state).toBe('ready');
  expect(readiness({ ...application, operation: { sync: {} } }).state).toBe('waiting');
});

test('a KafkaRebalance that is only a template is never run, and so is ready', () => {
  const metadata = { annotations: { 'strimzi.io/rebalance-template': 'true' } };
  expect(readiness({ ...objectOf('KafkaRebalance kafka.strimzi.io/v1beta2'), metadata }).state).toBe('ready');
});

test('an object that is being deleted is not ready, but a Job keeps its outcome', () => {
  const metadata = { deletionTimestamp: '2030-01-01T00:00:00Z' };
  expect(readiness({ ...objectOf('Widget', conditions('Ready=True')), metadata }).state).toBe('waiting');
  expect(readiness({ ...objectOf('Job batch/v1', conditions('Complete=True')), metadata }).state).toBe('ready');
});

describe("the caller's rules", () => {
  const pod = objectOf('Pod v1', { phase: 'Failed' });
  const judged = (...judges: unknown[]) =>
    readiness(pod, { rules: judges.map((judge) => ({ group: '', kind: 'Pod', judge }) as ReadinessRule) });
  const fine = () => ({ state: 'ready', message: 'as\nplanned' }) as const;

  test('come first, in their order, for their own group and kind', () => {
    expect(judged(() => undefined, fine)).toEqual({ state: 'ready', message: 'as planned' });
    expect(judged(() => undefined).state).toBe('failed');
    expect(readiness(pod, { rules: [{ group: 'example.com', kind: 'Pod', judge: fine }] }).state).toBe('failed');
  });

  test.each([
    [() => JSON.parse('{'), 'The readiness rule failed for Pod shop/a'],
    [() => true, 'it must return undefined, or a state of'],
    [async () => fine(), 'it cannot be async'],
  ])('give no verdict of ready when they go wrong (%#)', (judge, message) => {
    expect(judged(judge)).toEqual({ state: 'waiting', message: expect.stringContaining(message) });
  });

  test('are refused when they could never apply', () => {
    expect(() => readiness(pod, { rules: [{ group: 'apps/v1', kind: 'X', judge: fine }] })).toThrow('rules[0].group');
    expect(() => judged('ready')).toThrow('rules[0].judge must be a function');
  });
});

test('no missing or mistyped field gives anything but a verdict in one line', () => {
  const odd = fc.constantFrom<unknown>(undefined, null, true, -1, '', 'a\n\u001b', [], [null], {}, { toString: 1 });
  const damage = (value: unknown, turns: number[], replacement: unknown): unknown => {
    const keys = typeof value === 'object' && value !== null ? Object.keys(value) : [];
    if (turns.length === 0 || keys.length === 0) return replacement;
    const [key, copy] = [keys[turns[0]! % keys.length]!, structuredClone(value) as Record<string, unknown>];
    copy[key] = damage(copy[key], turns.slice(1), replacement);
    return copy;
  };
  fc.assert(
    fc.property(fc.constantFrom(...everyRow), fc.array(fc.nat(), { maxLength: 5 }), odd, (row, turns, value) => {
      const { message } = readiness(damage(objectOf(row[2], row[3], row[4]), turns, value) as object);
      expect(message).toMatch(/^\P{Cc}+$/u);
      // What a TypeError would say, had one been caught.
      expect(message).not.toMatch(/undefined|NaN|\[object|is not a function|Cannot (read|convert)/);
    }),
    { seed: 1, numRuns: 3000 },
  );
});
