export { authProviderSource, loadKubeConfigClass } from './authenticate.js';
export { fromKubeConfig, isKubeConfig } from './from-kube-config.js';
export type { KubeConfigLike } from './shape.js';
export { configure } from './to-kube-config.js';
