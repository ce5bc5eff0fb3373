// The parts of built-in objects that programs build and pass around. Reach any other by index: `PodSpec['dnsConfig']`.
import type * as models from '@kubernetes/client-node/dist/gen/models/all.js' with { 'resolution-mode': 'import' };
import type { Wire } from './wire.js';

/** Kubernetes' `Affinity`. */
export type Affinity = Wire<models.V1Affinity>;
/** Kubernetes' `Container`. */
export type Container = Wire<models.V1Container>;
/** Kubernetes' `ContainerPort`. */
export type ContainerPort = Wire<models.V1ContainerPort>;
/** Kubernetes' `ContainerState`. */
export type ContainerState = Wire<models.V1ContainerState>;
/** Kubernetes' `ContainerStatus`. */
export type ContainerStatus = Wire<models.V1ContainerStatus>;
/** Kubernetes' `CronJobSpec`. */
export type CronJobSpec = Wire<models.V1CronJobSpec>;
/** Kubernetes' `DaemonSetSpec`. */
export type DaemonSetSpec = Wire<models.V1DaemonSetSpec>;
/** Kubernetes' `DeploymentSpec`. */
export type DeploymentSpec = Wire<models.V1DeploymentSpec>;
/** Kubernetes' `DeploymentStatus`. */
export type DeploymentStatus = Wire<models.V1DeploymentStatus>;
/** Kubernetes' `DeploymentStrategy`. */
export type DeploymentStrategy = Wire<models.V1DeploymentStrategy>;
/** Kubernetes' `EnvFromSource`. */
export type EnvFromSource = Wire<models.V1EnvFromSource>;
/** Kubernetes' `EnvVar`. */
export type EnvVar = Wire<models.V1EnvVar>;
/** Kubernetes' `EnvVarSource`. */
export type EnvVarSource = Wire<models.V1EnvVarSource>;
/** Kubernetes' `IngressRule`. */
export type IngressRule = Wire<models.V1IngressRule>;
/** Kubernetes' `IngressSpec`. */
export type IngressSpec = Wire<models.V1IngressSpec>;
/** Kubernetes' `JobSpec`. */
export type JobSpec = Wire<models.V1JobSpec>;
/** Kubernetes' `JobStatus`. */
export type JobStatus = Wire<models.V1JobStatus>;
/** Kubernetes' `Lifecycle`. */
export type Lifecycle = Wire<models.V1Lifecycle>;
/** Kubernetes' `LocalObjectReference`. */
export type LocalObjectReference = Wire<models.V1LocalObjectReference>;
/** Kubernetes' `NetworkPolicySpec`. */
export type NetworkPolicySpec = Wire<models.V1NetworkPolicySpec>;
/** Kubernetes' `ObjectReference`. */
export type ObjectReference = Wire<models.V1ObjectReference>;
/** Kubernetes' `OwnerReference`. */
export type OwnerReference = Wire<models.V1OwnerReference>;
/** Kubernetes' `PersistentVolumeClaimSpec`. */
export type PersistentVolumeClaimSpec = Wire<models.V1PersistentVolumeClaimSpec>;
/** Kubernetes' `PodSecurityContext`. */
export type PodSecurityContext = Wire<models.V1PodSecurityContext>;
/** Kubernetes' `PodSpec`. */
export type PodSpec = Wire<models.V1PodSpec>;
/** Kubernetes' `PodStatus`. */
export type PodStatus = Wire<models.V1PodStatus>;
/** Kubernetes' `PodTemplateSpec`. */
export type PodTemplateSpec = Wire<models.V1PodTemplateSpec>;
/** Kubernetes' `PolicyRule`. */
export type PolicyRule = Wire<models.V1PolicyRule>;
/** Kubernetes' `Probe`. */
export type Probe = Wire<models.V1Probe>;
/** Kubernetes' `ResourceRequirements`. */
export type ResourceRequirements = Wire<models.V1ResourceRequirements>;
/** Kubernetes' `SecurityContext`. */
export type SecurityContext = Wire<models.V1SecurityContext>;
/** Kubernetes' `ServicePort`. */
export type ServicePort = Wire<models.V1ServicePort>;
/** Kubernetes' `ServiceSpec`. */
export type ServiceSpec = Wire<models.V1ServiceSpec>;
/** Kubernetes' `StatefulSetSpec`. */
export type StatefulSetSpec = Wire<models.V1StatefulSetSpec>;
/** Kubernetes' `Toleration`. */
export type Toleration = Wire<models.V1Toleration>;
/** Kubernetes' `TopologySpreadConstraint`. */
export type TopologySpreadConstraint = Wire<models.V1TopologySpreadConstraint>;
/** Kubernetes' `Volume`. */
export type Volume = Wire<models.V1Volume>;
/** Kubernetes' `VolumeMount`. */
export type VolumeMount = Wire<models.V1VolumeMount>;
