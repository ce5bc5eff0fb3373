// A mutating webhook answers with a JSON Patch. The libraries that work one out lose bigints, and overflow the stack on
// objects as deep as the server takes.
import { equalJson, isObject, type JsonObject } from '../base/formats/index.js';

/** The operations that turn one JSON object into another. An array that has changed is replaced whole. */
export function patchBetween(before: JsonObject, after: JsonObject): object[] {
  const patch: object[] = [];
  const pairs = [{ from: before, to: after, parentPath: '' }];
  for (const { from, to, parentPath } of pairs) {
    for (const key of new Set([...Object.keys(from), ...Object.keys(to)])) {
      const path = `${parentPath}/${key.replaceAll('~', '~0').replaceAll('/', '~1')}`;
      const [old, value] = [from[key], to[key]];
      if (!Object.hasOwn(to, key)) patch.push({ op: 'remove', path });
      else if (!Object.hasOwn(from, key)) patch.push({ op: 'add', path, value });
      else if (isObject(old) && isObject(value)) pairs.push({ from: old, to: value, parentPath: path });
      else if (!equalJson(old, value)) patch.push({ op: 'replace', path, value });
    }
  }
  return patch;
}
