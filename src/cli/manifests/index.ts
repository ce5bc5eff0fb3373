export type { ManifestEntry, ManifestObject } from './objects.js';
export { readManifests } from './read.js';
