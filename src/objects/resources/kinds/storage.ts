import type * as models from '@kubernetes/client-node/dist/gen/models/all.js' with { 'resolution-mode': 'import' };
import { clusterScoped, namespaced, type BuiltIn } from './define.js';

/** An object of {@link CSIDrivers}. */
export type CSIDriver = BuiltIn<models.V1CSIDriver, 'CSIDriver'>;
/** The CSIDrivers of `storage.k8s.io/v1`. */
export const CSIDrivers = clusterScoped<CSIDriver>('storage.k8s.io/v1', 'CSIDriver');

/** An object of {@link CSINodes}. */
export type CSINode = BuiltIn<models.V1CSINode, 'CSINode'>;
/** The CSINodes of `storage.k8s.io/v1`. */
export const CSINodes = clusterScoped<CSINode>('storage.k8s.io/v1', 'CSINode');

/** An object of {@link CSIStorageCapacities}. */
export type CSIStorageCapacity = BuiltIn<models.V1CSIStorageCapacity, 'CSIStorageCapacity'>;
/** The CSIStorageCapacities of `storage.k8s.io/v1`. */
export const CSIStorageCapacities = namespaced<CSIStorageCapacity>('storage.k8s.io/v1', 'CSIStorageCapacity');

/** An object of {@link StorageClasses}. */
export type StorageClass = BuiltIn<models.V1StorageClass, 'StorageClass'>;
/** The StorageClasses of `storage.k8s.io/v1`. */
export const StorageClasses = clusterScoped<StorageClass>('storage.k8s.io/v1', 'StorageClass');

/** An object of {@link VolumeAttachments}. */
export type VolumeAttachment = BuiltIn<models.V1VolumeAttachment, 'VolumeAttachment'>;
/** The VolumeAttachments of `storage.k8s.io/v1`. */
export const VolumeAttachments = clusterScoped<VolumeAttachment>('storage.k8s.io/v1', 'VolumeAttachment');

/** An object of {@link VolumeAttributesClasses}. */
export type VolumeAttributesClass = BuiltIn<models.V1VolumeAttributesClass, 'VolumeAttributesClass'>;
/** The VolumeAttributesClasses of `storage.k8s.io/v1`. */
export const VolumeAttributesClasses = clusterScoped<VolumeAttributesClass>(
  'storage.k8s.io/v1',
  'VolumeAttributesClass',
);
