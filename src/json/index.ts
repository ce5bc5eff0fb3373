export { equalJson, isObject, isPlain, stringifyJson, type JsonObject } from './values.js';
