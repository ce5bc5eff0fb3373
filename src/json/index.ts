export { equalJson, isObject, stringifyJson, type JsonObject } from './values.js';
