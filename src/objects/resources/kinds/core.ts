import type * as models from '@kubernetes/client-node/dist/gen/models/all.js' with { 'resolution-mode': 'import' };
import { clusterScoped, namespaced, type BuiltIn } from './define.js';

/** An object of {@link Bindings}. */
export type Binding = BuiltIn<models.V1Binding, 'Binding'>;
/** The Bindings of `v1`. They can only be created. */
export const Bindings = namespaced<Binding>('v1', 'Binding');

/** An object of {@link ComponentStatuses}. */
export type ComponentStatus = BuiltIn<models.V1ComponentStatus, 'ComponentStatus'>;
/** The ComponentStatuses of `v1`. They cannot be watched. */
export const ComponentStatuses = clusterScoped<ComponentStatus>('v1', 'ComponentStatus');

/** An object of {@link ConfigMaps}. */
export type ConfigMap = BuiltIn<models.V1ConfigMap, 'ConfigMap'>;
/** The ConfigMaps of `v1`. */
export const ConfigMaps = namespaced<ConfigMap>('v1', 'ConfigMap');

/** An object of the resource of the same name. */
export type Endpoints = BuiltIn<models.V1Endpoints, 'Endpoints'>;
/** The Endpoints of `v1`. */
export const Endpoints = namespaced<Endpoints>('v1', 'Endpoints');

/** An object of {@link Events}. */
export type Event = BuiltIn<models.CoreV1Event, 'Event'>;
/** The Events of `v1`. */
export const Events = namespaced<Event>('v1', 'Event');

/** An object of {@link LimitRanges}. */
export type LimitRange = BuiltIn<models.V1LimitRange, 'LimitRange'>;
/** The LimitRanges of `v1`. */
export const LimitRanges = namespaced<LimitRange>('v1', 'LimitRange');

/** An object of {@link Namespaces}. */
export type Namespace = BuiltIn<models.V1Namespace, 'Namespace'>;
/** The Namespaces of `v1`. */
export const Namespaces = clusterScoped<Namespace>('v1', 'Namespace');

/** An object of {@link Nodes}. */
export type Node = BuiltIn<models.V1Node, 'Node'>;
/** The Nodes of `v1`. */
export const Nodes = clusterScoped<Node>('v1', 'Node');

/** An object of {@link PersistentVolumes}. */
export type PersistentVolume = BuiltIn<models.V1PersistentVolume, 'PersistentVolume'>;
/** The PersistentVolumes of `v1`. */
export const PersistentVolumes = clusterScoped<PersistentVolume>('v1', 'PersistentVolume');

/** An object of {@link PersistentVolumeClaims}. */
export type PersistentVolumeClaim = BuiltIn<models.V1PersistentVolumeClaim, 'PersistentVolumeClaim'>;
/** The PersistentVolumeClaims of `v1`. */
export const PersistentVolumeClaims = namespaced<PersistentVolumeClaim>('v1', 'PersistentVolumeClaim');

/** An object of {@link Pods}. */
export type Pod = BuiltIn<models.V1Pod, 'Pod'>;
/** The Pods of `v1`. */
export const Pods = namespaced<Pod>('v1', 'Pod');

/** An object of {@link PodTemplates}. */
export type PodTemplate = BuiltIn<models.V1PodTemplate, 'PodTemplate'>;
/** The PodTemplates of `v1`. */
export const PodTemplates = namespaced<PodTemplate>('v1', 'PodTemplate');

/** An object of {@link ReplicationControllers}. */
export type ReplicationController = BuiltIn<models.V1ReplicationController, 'ReplicationController'>;
/** The ReplicationControllers of `v1`. */
export const ReplicationControllers = namespaced<ReplicationController>('v1', 'ReplicationController');

/** An object of {@link ResourceQuotas}. */
export type ResourceQuota = BuiltIn<models.V1ResourceQuota, 'ResourceQuota'>;
/** The ResourceQuotas of `v1`. */
export const ResourceQuotas = namespaced<ResourceQuota>('v1', 'ResourceQuota');

/** An object of {@link Secrets}. */
export type Secret = BuiltIn<models.V1Secret, 'Secret'>;
/** The Secrets of `v1`. */
export const Secrets = namespaced<Secret>('v1', 'Secret');

/** An object of {@link Services}. */
export type Service = BuiltIn<models.V1Service, 'Service'>;
/** The Services of `v1`. */
export const Services = namespaced<Service>('v1', 'Service');

/** An object of {@link ServiceAccounts}. */
export type ServiceAccount = BuiltIn<models.V1ServiceAccount, 'ServiceAccount'>;
/** The ServiceAccounts of `v1`. */
export const ServiceAccounts = namespaced<ServiceAccount>('v1', 'ServiceAccount');
