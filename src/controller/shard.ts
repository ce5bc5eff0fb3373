import { createHash } from 'node:crypto';
import { checkArgument, checkOptions, is } from '../base/arguments/index.js';
import { keyOf, type ObjectName } from '../objects/resources/index.js';

/** One replica's share of the objects. */
export interface Shard {
  /** From 0 to `count - 1`: the ordinal of a StatefulSet's pod. */
  readonly index: number;
  /** The number of shards, the same on every replica. Once it is lowered, the spare Leases can be deleted. */
  readonly count: number;
}

/**
 * The index of the shard that an object falls in: the first four bytes of the SHA-256 of `namespace/name`, as a
 * big-endian number, modulo `count`. Replicas of different versions run side by side, so this never changes.
 */
export function shardOf(object: ObjectName, count: number): number {
  checkArgument('name', (object as Partial<ObjectName> | undefined)?.name, is.string);
  checkArgument('count', count, is.count);
  return createHash('sha256').update(keyOf(object)).digest().readUInt32BE() % count;
}

/** Throws unless `shard` is left out, or is one of its `count`. */
export function checkShard(shard: Shard | undefined): void {
  if (!shard) return;
  checkOptions(shard, { index: is.checkedLater, count: is.checkedLater });
  const { index, count } = shard;
  checkArgument('shard.count', count, is.count);
  checkArgument('shard.index', index, {
    expected: `a whole number from 0 to ${count - 1}`,
    test: () => Number.isInteger(index) && index >= 0 && index < count,
  });
}
