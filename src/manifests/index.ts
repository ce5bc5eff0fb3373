// `kube-informers/manifests`: reads manifests as kubectl does, and deploys them. This is the use of `declared/` by a
// script, which has files, can wait, and keeps the record of its set on the server.
export { ApplyError, type ManifestObject, type ManifestReference } from '../declared/index.js';
export type { FieldChange } from '../objects/diff/index.js';
export { applyAll, type ApplyAllOptions } from './apply.js';
export type { DeployOptions, UndeployOptions } from './deploy-options.js';
export { deploy, undeploy } from './deploy.js';
export { sourceOf } from './objects.js';
export type { DeployPlan, ObjectChange } from './preview.js';
export { parseManifests, readManifests, type ReadManifestsOptions } from './read.js';
