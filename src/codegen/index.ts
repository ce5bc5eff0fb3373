export { planChanges, writeChanges } from './folder.js';
export { generateModules, type Definition, type Module } from './module.js';
