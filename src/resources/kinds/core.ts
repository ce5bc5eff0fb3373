import type * as models from '@kubernetes/client-node/dist/gen/models/all.js' with { 'resolution-mode': 'import' };
import { builtIn, type BuiltIn } from './define.js';

/** An object of {@link Bindings}. */
export type Binding = BuiltIn<models.V1Binding, 'Binding'>;
/** The Bindings of `v1`. They can only be created. */
export const Bindings = builtIn<Binding>('v1', 'Binding', 'bindings', 'Namespaced');

/** An object of {@link ComponentStatuses}. */
export type ComponentStatus = BuiltIn<models.V1ComponentStatus, 'ComponentStatus'>;
/** The ComponentStatuses of `v1`. They cannot be watched. */
export const ComponentStatuses = builtIn<ComponentStatus>('v1', 'ComponentStatus', 'componentstatuses', 'Cluster');

/** An object of {@link ConfigMaps}. */
export type ConfigMap = BuiltIn<models.V1ConfigMap, 'ConfigMap'>;
/** The ConfigMaps of `v1`. */
export const ConfigMaps = builtIn<ConfigMap>('v1', 'ConfigMap', 'configmaps', 'Namespaced');

/** An object of the resource of the same name. */
export type Endpoints = BuiltIn<models.V1Endpoints, 'Endpoints'>;
/** The Endpoints of `v1`. */
export const Endpoints = builtIn<Endpoints>('v1', 'Endpoints', 'endpoints', 'Namespaced');

/** An object of {@link Events}. */
export type Event = BuiltIn<models.CoreV1Event, 'Event'>;
/** The Events of `v1`. */
export const Events = builtIn<Event>('v1', 'Event', 'events', 'Namespaced');

/** An object of {@link LimitRanges}. */
export type LimitRange = BuiltIn<models.V1LimitRange, 'LimitRange'>;
/** The LimitRanges of `v1`. */
export const LimitRanges = builtIn<LimitRange>('v1', 'LimitRange', 'limitranges', 'Namespaced');

/** An object of {@link Namespaces}. */
export type Namespace = BuiltIn<models.V1Namespace, 'Namespace'>;
/** The Namespaces of `v1`. */
export const Namespaces = builtIn<Namespace>('v1', 'Namespace', 'namespaces', 'Cluster');

/** An object of {@link Nodes}. */
export type Node = BuiltIn<models.V1Node, 'Node'>;
/** The Nodes of `v1`. */
export const Nodes = builtIn<Node>('v1', 'Node', 'nodes', 'Cluster');

/** An object of {@link PersistentVolumes}. */
export type PersistentVolume = BuiltIn<models.V1PersistentVolume, 'PersistentVolume'>;
/** The PersistentVolumes of `v1`. */
export const PersistentVolumes = builtIn<PersistentVolume>('v1', 'PersistentVolume', 'persistentvolumes', 'Cluster');

/** An object of {@link PersistentVolumeClaims}. */
export type PersistentVolumeClaim = BuiltIn<models.V1PersistentVolumeClaim, 'PersistentVolumeClaim'>;
/** The PersistentVolumeClaims of `v1`. */
export const PersistentVolumeClaims = builtIn<PersistentVolumeClaim>(
  'v1',
  'PersistentVolumeClaim',
  'persistentvolumeclaims',
  'Namespaced',
);

/** An object of {@link Pods}. */
export type Pod = BuiltIn<models.V1Pod, 'Pod'>;
/** The Pods of `v1`. */
export const Pods = builtIn<Pod>('v1', 'Pod', 'pods', 'Namespaced');

/** An object of {@link PodTemplates}. */
export type PodTemplate = BuiltIn<models.V1PodTemplate, 'PodTemplate'>;
/** The PodTemplates of `v1`. */
export const PodTemplates = builtIn<PodTemplate>('v1', 'PodTemplate', 'podtemplates', 'Namespaced');

/** An object of {@link ReplicationControllers}. */
export type ReplicationController = BuiltIn<models.V1ReplicationController, 'ReplicationController'>;
/** The ReplicationControllers of `v1`. */
export const ReplicationControllers = builtIn<ReplicationController>(
  'v1',
  'ReplicationController',
  'replicationcontrollers',
  'Namespaced',
);

/** An object of {@link ResourceQuotas}. */
export type ResourceQuota = BuiltIn<models.V1ResourceQuota, 'ResourceQuota'>;
/** The ResourceQuotas of `v1`. */
export const ResourceQuotas = builtIn<ResourceQuota>('v1', 'ResourceQuota', 'resourcequotas', 'Namespaced');

/** An object of {@link Secrets}. */
export type Secret = BuiltIn<models.V1Secret, 'Secret'>;
/** The Secrets of `v1`. */
export const Secrets = builtIn<Secret>('v1', 'Secret', 'secrets', 'Namespaced');

/** An object of {@link Services}. */
export type Service = BuiltIn<models.V1Service, 'Service'>;
/** The Services of `v1`. */
export const Services = builtIn<Service>('v1', 'Service', 'services', 'Namespaced');

/** An object of {@link ServiceAccounts}. */
export type ServiceAccount = BuiltIn<models.V1ServiceAccount, 'ServiceAccount'>;
/** The ServiceAccounts of `v1`. */
export const ServiceAccounts = builtIn<ServiceAccount>('v1', 'ServiceAccount', 'serviceaccounts', 'Namespaced');
