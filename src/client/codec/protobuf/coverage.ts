// What the library can read as protobuf. This is apart from the table, which is loaded only when it is needed.

/** The format's name in `Accept` and `Content-Type`. */
export const MEDIA_TYPE = 'application/vnd.kubernetes.protobuf';

/** Kubernetes 1.`minor`.`patch`. */
export interface ServerVersion {
  readonly minor: number;
  readonly patch: number;
}

/** The versions 1.x of Kubernetes whose Go types the table was made from. Its generator sets `newest`. */
export const MINOR_VERSIONS = { oldest: 29, newest: 37 };

/**
 * The struct of each `apiVersion` and `kind`: those that clusters have many of, and what any watch may send.
 * StatefulSet cannot be here: in JSON its claim templates have a `kind`, which protobuf does not carry.
 */
export const KINDS: Readonly<Record<string, string>> = {
  'v1 ConfigMap': 'ConfigMap',
  'v1 Endpoints': 'Endpoints',
  'v1 Event': 'Event',
  'v1 Namespace': 'Namespace',
  'v1 Node': 'Node',
  'v1 PersistentVolume': 'PersistentVolume',
  'v1 PersistentVolumeClaim': 'PersistentVolumeClaim',
  'v1 Pod': 'Pod',
  'v1 Secret': 'Secret',
  'v1 Service': 'Service',
  'v1 ServiceAccount': 'ServiceAccount',
  'apps/v1 DaemonSet': 'apps.DaemonSet',
  'apps/v1 Deployment': 'apps.Deployment',
  'apps/v1 ReplicaSet': 'apps.ReplicaSet',
  'batch/v1 CronJob': 'batch.CronJob',
  'batch/v1 Job': 'batch.Job',
  'coordination.k8s.io/v1 Lease': 'coordination.Lease',
  'discovery.k8s.io/v1 EndpointSlice': 'discovery.EndpointSlice',
  'meta.k8s.io/v1 PartialObjectMetadata': 'meta.PartialObjectMetadata',
  'v1 Status': 'meta.Status',
};
