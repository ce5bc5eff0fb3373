import { checkArgument, type Rule } from '../../base/arguments/index.js';
import type { KubeObject } from '../../objects/resources/index.js';

const isStored: Rule = {
  expected: 'an object that came from the server, with its kind, name and uid',
  test: (value) => {
    const { kind, metadata } = Object(value) as Partial<KubeObject>;
    return Boolean(kind && metadata?.name && metadata.uid);
  },
};

/** Throws unless the argument `name` is an object that others can refer to. */
export function checkStored(name: string, object: KubeObject): void {
  checkArgument(name, object, isStored);
}
