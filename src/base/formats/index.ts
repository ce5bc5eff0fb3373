// JSON and text as a Kubernetes server has them: nested to any depth, and with integers of 64 bits.
export { readAtMost } from './bytes.js';
export {
  copyJson,
  equalJson,
  freezeDeep,
  isObject,
  isPlain,
  stringifyJson,
  stringifyWithBigInts,
  type JsonObject,
} from './json.js';
export { parseExactly, stringifyExactly } from './integers.js';
export { decodeText } from './text.js';
export { isSameValue } from './instances.js';
export { counted, oneLine, outOf, printable, shortened } from './phrases.js';
