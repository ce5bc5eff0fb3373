export { Fields } from './fields.js';
export { basicAuthorization, bearerAuthorization, type Headers } from './headers.js';
export { loadProfile, lookUp } from './load.js';
export { PLUGIN_GROUP, type Login, type Plugin } from './login.js';
export type { PemSource } from './pem-source.js';
export { readProfile, type Profile } from './profile.js';
export { readText, showPath } from './read-file.js';
export { parseYaml } from './yaml.js';
