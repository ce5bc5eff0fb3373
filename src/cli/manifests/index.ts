export type { ManifestEntry } from './objects.js';
export { readManifests } from './read.js';
