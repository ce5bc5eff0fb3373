export {
  observeEvents,
  observeList,
  observeObject,
  observeStatus,
  type ObserveListOptions,
  type ObserveObjectOptions,
} from './observables.js';
export type { ObserveOptions } from './subscription.js';
