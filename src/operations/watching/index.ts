// Turns changes into Operations. A `Watch` fills a `ChangeQueue`, and each reconcile dispatches from that as far as
// `planner.ts` allows. `Holds` looks after the finalizers of `holdDeletion`.
export { WatchOperationReconciler } from './watch-operation-reconciler.js';
