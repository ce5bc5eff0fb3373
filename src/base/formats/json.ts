// A real server stores objects nested 10,000 deep, which overflow the stack of any recursive walk,
// `JSON.stringify`, `structuredClone` and `util.isDeepStrictEqual` included. The walks here keep their own stack.

/** A JSON object of unknown content. */
export type JsonObject = Record<string, unknown>;

/** Whether `value` is an object, and not an array or `null`. */
export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Whether `value` is an array or an object as `JSON.parse` makes them, and not a Date, a Map or the like. */
export function isPlain(value: unknown): value is object {
  if (typeof value !== 'object' || value === null) return false;
  return Array.isArray(value) || Object.getPrototypeOf(value) === Object.prototype;
}

/** Whether two JSON values are equal, in any key order and at any depth. Anything else is left to `equalOthers`. */
export function equalJson(
  left: unknown,
  right: unknown,
  equalOthers: (a: unknown, b: unknown) => boolean = () => false,
): boolean {
  const pending: [unknown, unknown][] = [[left, right]];
  for (let pair = pending.pop(); pair; pair = pending.pop()) {
    const [a, b] = pair;
    if (a === b) continue;
    if (!isPlain(a) || !isPlain(b)) {
      if (equalOthers(a, b)) continue;
      return false;
    }
    const keys = Object.keys(a);
    if (Array.isArray(a) !== Array.isArray(b) || keys.length !== Object.keys(b).length) return false;
    for (const key of keys) {
      if (!Object.hasOwn(b, key)) return false;
      pending.push([(a as JsonObject)[key], (b as JsonObject)[key]]);
    }
  }
  return true;
}

/** `JSON.stringify`, at any depth. */
export function stringifyJson(value: unknown): string {
  return stringify(value, false);
}

/** The same, but a bigint is written as its digits rather than refused. */
export function stringifyWithBigInts(value: unknown): string {
  return stringify(value, true);
}

/** A copy that shares nothing with `value`, and holds only what JSON can. Throws for a cycle or a bigint. */
export function copyJson<T extends object>(value: T): T {
  return JSON.parse(stringifyJson(value)) as T;
}

function stringify(value: unknown, bigints: boolean): string {
  try {
    return JSON.stringify(value);
  } catch {
    return stringifyByHand(value, bigints);
  }
}

function stringifyByHand(root: unknown, bigints: boolean): string {
  const isContainer = (value: unknown): value is object =>
    typeof value === 'object' && value !== null && typeof (value as JsonObject).toJSON !== 'function';
  const isWritten = (value: unknown): boolean => !['undefined', 'function', 'symbol'].includes(typeof value);
  const open = new Set<object>();
  let text = '';
  const steps = [() => write('', root)];

  function write(prefix: string, value: unknown): void {
    text += prefix;
    if (!isContainer(value)) {
      text += bigints && typeof value === 'bigint' ? String(value) : JSON.stringify(isWritten(value) ? value : null);
      return;
    }
    if (open.has(value)) throw new TypeError('it has a circular structure');
    open.add(value);
    const isArray = Array.isArray(value);
    const members = isArray ? [...value.entries()] : Object.entries(value).filter(([, member]) => isWritten(member));
    text += isArray ? '[' : '{';
    steps.push(() => {
      text += isArray ? ']' : '}';
      open.delete(value);
    });
    for (const [index, [key, member]] of [...members.entries()].reverse()) {
      steps.push(() => write((index > 0 ? ',' : '') + (isArray ? '' : `${JSON.stringify(key)}:`), member));
    }
  }

  for (let step = steps.pop(); step; step = steps.pop()) step();
  return text;
}

/** Freezes a value's plain objects and arrays, at any depth. By default, it takes a frozen part to be so throughout. */
export function freezeDeep<T>(value: T, isDone: (part: object) => boolean = Object.isFrozen): T {
  const pending: unknown[] = [value];
  while (pending.length > 0) {
    const part = pending.pop();
    if (!isPlain(part) || isDone(part)) continue;
    for (const child of Object.values(Object.freeze(part))) if (typeof child === 'object') pending.push(child);
  }
  return value;
}
