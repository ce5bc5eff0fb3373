export { WatchOperationReconciler } from './watch-operation-reconciler.js';
