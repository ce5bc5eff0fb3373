// `kube-informers/manifests`: reads manifests as kubectl does, and applies them in an order that works.
export { ApplyError, type ManifestReference } from './apply-error.js';
export { applyAll, type ApplyAllOptions } from './apply.js';
export { sourceOf, type ManifestObject } from './objects.js';
export { readManifests, type ReadManifestsOptions } from './read.js';
