import type * as models from '@kubernetes/client-node/dist/gen/models/all.js' with { 'resolution-mode': 'import' };
import { builtIn, type BuiltIn } from './define.js';

/** An object of {@link CSIDrivers}. */
export type CSIDriver = BuiltIn<models.V1CSIDriver, 'CSIDriver'>;
/** The CSIDrivers of `storage.k8s.io/v1`. */
export const CSIDrivers = builtIn<CSIDriver>('storage.k8s.io/v1', 'CSIDriver', 'csidrivers', 'Cluster');

/** An object of {@link CSINodes}. */
export type CSINode = BuiltIn<models.V1CSINode, 'CSINode'>;
/** The CSINodes of `storage.k8s.io/v1`. */
export const CSINodes = builtIn<CSINode>('storage.k8s.io/v1', 'CSINode', 'csinodes', 'Cluster');

/** An object of {@link CSIStorageCapacities}. */
export type CSIStorageCapacity = BuiltIn<models.V1CSIStorageCapacity, 'CSIStorageCapacity'>;
/** The CSIStorageCapacities of `storage.k8s.io/v1`. */
export const CSIStorageCapacities = builtIn<CSIStorageCapacity>(
  'storage.k8s.io/v1',
  'CSIStorageCapacity',
  'csistoragecapacities',
  'Namespaced',
);

/** An object of {@link StorageClasses}. */
export type StorageClass = BuiltIn<models.V1StorageClass, 'StorageClass'>;
/** The StorageClasses of `storage.k8s.io/v1`. */
export const StorageClasses = builtIn<StorageClass>('storage.k8s.io/v1', 'StorageClass', 'storageclasses', 'Cluster');

/** An object of {@link VolumeAttachments}. */
export type VolumeAttachment = BuiltIn<models.V1VolumeAttachment, 'VolumeAttachment'>;
/** The VolumeAttachments of `storage.k8s.io/v1`. */
export const VolumeAttachments = builtIn<VolumeAttachment>(
  'storage.k8s.io/v1',
  'VolumeAttachment',
  'volumeattachments',
  'Cluster',
);

/** An object of {@link VolumeAttributesClasses}. */
export type VolumeAttributesClass = BuiltIn<models.V1VolumeAttributesClass, 'VolumeAttributesClass'>;
/** The VolumeAttributesClasses of `storage.k8s.io/v1`. */
export const VolumeAttributesClasses = builtIn<VolumeAttributesClass>(
  'storage.k8s.io/v1',
  'VolumeAttributesClass',
  'volumeattributesclasses',
  'Cluster',
);
