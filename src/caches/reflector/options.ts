import { is } from '../../base/arguments/index.js';
import { COLLECTION_RULES, type CollectionOptions } from '../../client/cluster/index.js';
import type { KubeError } from '../../base/errors/index.js';
import type { Delta } from '../store/index.js';
import { SHAPE_RULES, type ShapeOptions } from './shape.js';
import type { CacheStatus } from './status.js';

/** Options of a {@link Reflector}. */
export interface ReflectorOptions<Source, T = Source> extends CollectionOptions, ShapeOptions<Source, T> {
  /** Takes a kind that the server does not serve, such as one whose CRD is missing, for an empty collection. */
  readonly optional?: boolean | undefined;
  /** @internal Called after each write to the store: with all that a list changed, with one event, or with none for a bookmark. */
  readonly onDeltas?: ((deltas: Iterable<Delta<T>>) => void) | undefined;
  /** @internal Asked after each event of a watch. The watch waits for the promise, if there is one. */
  readonly backpressure?: (() => Promise<void> | undefined) | undefined;
  /** Called when `status.state` or `status.served` changes. */
  readonly onStatus?: ((status: CacheStatus) => unknown) | undefined;
  /** Hears of every failure; none of them ends the Reflector. Default: a rate-limited process warning. */
  readonly onError?: ((error: KubeError) => unknown) | undefined;
}

/** The rules for {@link ReflectorOptions}. */
export const REFLECTOR_RULES = {
  ...COLLECTION_RULES,
  ...SHAPE_RULES,
  optional: is.boolean,
  onDeltas: is.function,
  backpressure: is.function,
  onStatus: is.function,
  onError: is.function,
};
