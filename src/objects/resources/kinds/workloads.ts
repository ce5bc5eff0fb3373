import type * as models from '@kubernetes/client-node/dist/gen/models/all.js' with { 'resolution-mode': 'import' };
import { clusterScoped, namespaced, type BuiltIn } from './define.js';

/** An object of {@link ControllerRevisions}. */
export type ControllerRevision = BuiltIn<models.V1ControllerRevision, 'ControllerRevision'>;
/** The ControllerRevisions of `apps/v1`. */
export const ControllerRevisions = namespaced<ControllerRevision>('apps/v1', 'ControllerRevision');

/** An object of {@link DaemonSets}. */
export type DaemonSet = BuiltIn<models.V1DaemonSet, 'DaemonSet'>;
/** The DaemonSets of `apps/v1`. */
export const DaemonSets = namespaced<DaemonSet>('apps/v1', 'DaemonSet');

/** An object of {@link Deployments}. */
export type Deployment = BuiltIn<models.V1Deployment, 'Deployment'>;
/** The Deployments of `apps/v1`. */
export const Deployments = namespaced<Deployment>('apps/v1', 'Deployment');

/** An object of {@link ReplicaSets}. */
export type ReplicaSet = BuiltIn<models.V1ReplicaSet, 'ReplicaSet'>;
/** The ReplicaSets of `apps/v1`. */
export const ReplicaSets = namespaced<ReplicaSet>('apps/v1', 'ReplicaSet');

/** An object of {@link StatefulSets}. */
export type StatefulSet = BuiltIn<models.V1StatefulSet, 'StatefulSet'>;
/** The StatefulSets of `apps/v1`. */
export const StatefulSets = namespaced<StatefulSet>('apps/v1', 'StatefulSet');

/** An object of {@link HorizontalPodAutoscalers}. */
export type HorizontalPodAutoscaler = BuiltIn<models.V2HorizontalPodAutoscaler, 'HorizontalPodAutoscaler'>;
/** The HorizontalPodAutoscalers of `autoscaling/v2`. */
export const HorizontalPodAutoscalers = namespaced<HorizontalPodAutoscaler>(
  'autoscaling/v2',
  'HorizontalPodAutoscaler',
);

/** An object of {@link CronJobs}. */
export type CronJob = BuiltIn<models.V1CronJob, 'CronJob'>;
/** The CronJobs of `batch/v1`. */
export const CronJobs = namespaced<CronJob>('batch/v1', 'CronJob');

/** An object of {@link Jobs}. */
export type Job = BuiltIn<models.V1Job, 'Job'>;
/** The Jobs of `batch/v1`. */
export const Jobs = namespaced<Job>('batch/v1', 'Job');

/** An object of {@link RuntimeClasses}. */
export type RuntimeClass = BuiltIn<models.V1RuntimeClass, 'RuntimeClass'>;
/** The RuntimeClasses of `node.k8s.io/v1`. */
export const RuntimeClasses = clusterScoped<RuntimeClass>('node.k8s.io/v1', 'RuntimeClass');

/** An object of {@link PodDisruptionBudgets}. */
export type PodDisruptionBudget = BuiltIn<models.V1PodDisruptionBudget, 'PodDisruptionBudget'>;
/** The PodDisruptionBudgets of `policy/v1`. */
export const PodDisruptionBudgets = namespaced<PodDisruptionBudget>('policy/v1', 'PodDisruptionBudget');

/** An object of {@link DeviceClasses}. */
export type DeviceClass = BuiltIn<models.V1DeviceClass, 'DeviceClass'>;
/** The DeviceClasses of `resource.k8s.io/v1`. */
export const DeviceClasses = clusterScoped<DeviceClass>('resource.k8s.io/v1', 'DeviceClass');

/** An object of {@link ResourceClaims}. */
export type ResourceClaim = BuiltIn<models.ResourceV1ResourceClaim, 'ResourceClaim'>;
/** The ResourceClaims of `resource.k8s.io/v1`. */
export const ResourceClaims = namespaced<ResourceClaim>('resource.k8s.io/v1', 'ResourceClaim');

/** An object of {@link ResourceClaimTemplates}. */
export type ResourceClaimTemplate = BuiltIn<models.V1ResourceClaimTemplate, 'ResourceClaimTemplate'>;
/** The ResourceClaimTemplates of `resource.k8s.io/v1`. */
export const ResourceClaimTemplates = namespaced<ResourceClaimTemplate>('resource.k8s.io/v1', 'ResourceClaimTemplate');

/** An object of {@link ResourceSlices}. */
export type ResourceSlice = BuiltIn<models.V1ResourceSlice, 'ResourceSlice'>;
/** The ResourceSlices of `resource.k8s.io/v1`. */
export const ResourceSlices = clusterScoped<ResourceSlice>('resource.k8s.io/v1', 'ResourceSlice');

/** An object of {@link PriorityClasses}. */
export type PriorityClass = BuiltIn<models.V1PriorityClass, 'PriorityClass'>;
/** The PriorityClasses of `scheduling.k8s.io/v1`. */
export const PriorityClasses = clusterScoped<PriorityClass>('scheduling.k8s.io/v1', 'PriorityClass');

/** What the `scale` subresource of a workload reads and writes. */
export type Scale = BuiltIn<models.V1Scale, 'Scale'>;
