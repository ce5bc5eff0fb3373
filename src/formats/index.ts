export { readAtMost } from './bytes.js';
export {
  equalJson,
  freezeDeep,
  isObject,
  isPlain,
  stringifyJson,
  stringifyWithBigInts,
  type JsonObject,
} from './json.js';
export { decodeText } from './text.js';
export { isSameInstance } from './instances.js';
