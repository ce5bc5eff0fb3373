// Who we are, and which server is meant. `config/` reads that as kubectl would, `credentials/` keeps tokens and
// certificates fresh, and `client-node/` shares the identity with that library. Nothing here talks to the server.
export { authProviderSource, loadKubeConfigClass } from './client-node/authenticate.js';
export { fromKubeConfig, isKubeConfig } from './client-node/from-kube-config.js';
export type { KubeConfigLike } from './client-node/shape.js';
export { configure } from './client-node/to-kube-config.js';
export { authorityOf, hostOf, portOf } from './config/address.js';
export { impersonationHeaders, type Headers, type ImpersonationOptions } from './config/headers.js';
export { directRestConfig } from './config/direct.js';
export { loadRestConfig, parseRestConfig } from './config/load.js';
export type { TokenFunction } from './config/login.js';
export type { RestConfig } from './config/rest-config.js';
export { CredentialCache } from './credentials/cache.js';
export type { Certificates, Credential, CredentialSource } from './credentials/credential.js';
export { execSource } from './credentials/exec.js';
export { authoritySource, keyPairSource, tokenFileSource } from './credentials/files.js';
export { outOfDate } from './credentials/pem.js';
export { pluginName } from './credentials/run-plugin.js';
export { tokenFunctionSource } from './credentials/token-function.js';
