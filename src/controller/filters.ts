import { equalJson } from '../base/formats/index.js';
import type { KubeObject } from '../objects/resources/index.js';

/** Whether an update is worth a reconcile. Additions, deletions, the start of a deletion and resyncs always are. */
export type UpdateFilter<T = KubeObject> = (object: T, previous: T) => boolean;

/** Passes a change to the spec, but none to the status or metadata. Of a kind with no generation, it passes all. */
export const generationChanged: UpdateFilter = ({ metadata }, previous) =>
  metadata.generation === undefined || metadata.generation !== previous.metadata.generation;

/** Passes a change to the labels. */
export const labelsChanged: UpdateFilter = ({ metadata }, previous) =>
  !equalJson(metadata.labels ?? {}, previous.metadata.labels ?? {});

/** Passes a change to the annotations. */
export const annotationsChanged: UpdateFilter = ({ metadata }, previous) =>
  !equalJson(metadata.annotations ?? {}, previous.metadata.annotations ?? {});
