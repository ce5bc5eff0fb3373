export { planChanges, writeChanges, type FileChange } from './folder.js';
export { generateModules, type Definition, type Module } from './module.js';
