// Written here, since the libraries refuse or skip keys such as `__proto__`, and none bends the RFC as a real server does.
import { equalJson, isObject, type JsonObject } from '../../base/formats/index.js';
import { Failure, unimplemented } from '../api/status.js';

type Edit = 'add' | 'replace' | 'remove';

/** Applies a JSON patch (RFC 6902), and leaves `target` as it is. */
export function jsonPatch(target: unknown, patch: unknown): unknown {
  if (!Array.isArray(patch) || !patch.every(isObject)) throw new Failure(400, 'a JSON patch is a list of operations');
  return patch.reduce(applyOperation, target);
}

function applyOperation(document: unknown, { op, path, from, value }: JsonObject): unknown {
  const steps = parsePointer(path);
  switch (op) {
    case 'add':
    case 'replace':
    case 'remove':
      return edit(document, steps, op, value);
    case 'copy':
    case 'move': {
      const source = parsePointer(from);
      const taken = source.reduce(child, document);
      if (taken === undefined) throw rejected(`there is nothing to ${op}`);
      return edit(op === 'move' ? edit(document, source, 'remove', undefined) : document, steps, 'add', taken);
    }
    case 'test':
      if (!equalJson(steps.reduce(child, document) ?? null, value))
        throw rejected(`the test of ${String(path)} failed`);
      return document;
    default:
      throw rejected(`unknown operation ${JSON.stringify(op)}`);
  }
}

function edit(node: unknown, [step, ...rest]: readonly string[], op: Edit, value: unknown): unknown {
  if (step === undefined) return value;
  const old = child(node, step);
  const action = rest.length > 0 ? 'replace' : op;
  // Unlike the RFC, a real server lets `replace` add a field to an object.
  const mayBeNew = rest.length === 0 && (op === 'add' || (op === 'replace' && isObject(node)));
  if (old === undefined && !mayBeNew) throw rejected(`there is no ${JSON.stringify(step)}`);
  const replacement = action === 'remove' ? [] : [edit(old, rest, op, value)];

  if (isObject(node)) {
    const { [step]: _old, ...others } = node;
    return replacement.length > 0 ? { ...node, [step]: replacement[0] } : others;
  }
  if (!Array.isArray(node) || !(old !== undefined || step === '-' || step === String(node.length))) {
    throw rejected(`nothing can be added at ${JSON.stringify(step)}`);
  }
  return node.toSpliced(step === '-' ? node.length : Number(step), action === 'add' ? 0 : 1, ...replacement);
}

function child(node: unknown, step: string): unknown {
  if (Array.isArray(node) && /^-\d/.test(step)) throw unimplemented('negative indexes in JSON patches');
  if (Array.isArray(node)) return /^\d+$/.test(step) ? node[Number(step)] : undefined;
  return isObject(node) && Object.hasOwn(node, step) ? node[step] : undefined;
}

function parsePointer(pointer: unknown): string[] {
  if (typeof pointer !== 'string' || !/^(\/|$)/.test(pointer)) throw rejected('a path must begin with "/"');
  return pointer
    .split('/')
    .slice(1)
    .map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'));
}

function rejected(problem: string): Failure {
  return new Failure(422, `the JSON patch does not apply: ${problem}`);
}
