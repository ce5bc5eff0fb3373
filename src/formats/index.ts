export { equalJson, freezeDeep, isObject, isPlain, stringifyJson, type JsonObject } from './json.js';
export { decodeText } from './text.js';
