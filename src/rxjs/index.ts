// Caches as RxJS observables. Each subscriber gets an informer's handle of its own, so equal queries share one watch.
export { observeEvents, observeList, observeObject, observeStatus, type ObserveListOptions } from './observables.js';
export type { ObserveOptions } from './subscription.js';
