export { CredentialCache } from './cache.js';
export type { Credential, CredentialSource } from './credential.js';
export { excerpt } from './excerpt.js';
export { execSource } from './exec.js';
export { authoritySource, keyPairSource, tokenFileSource } from './files.js';
export { outOfDate } from './pem.js';
