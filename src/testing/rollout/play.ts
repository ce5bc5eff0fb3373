import { setImmediate } from 'node:timers/promises';
import { checkArgument, checkOptions, is, oneOf, show } from '../../base/arguments/index.js';
import { KubeError, messageOf, warn } from '../../base/errors/index.js';
import {
  Deployments,
  isName,
  isNamespace,
  keyOf,
  type Deployment,
  type ObjectName,
} from '../../objects/resources/index.js';
import { Scope, sleep } from '../../base/cancellation/index.js';
import type { Backend } from '../api/handler.js';
import { isKind } from '../api/kinds.js';
import type { Stored } from '../api/storage.js';
import { RolloutStep, type RolloutOutcome } from './step.js';

/** How rollouts are played. */
export interface RolloutsOptions {
  /** How each ends, or a function that decides it from the Deployment. Default: `success`. */
  readonly outcome?: RolloutOutcome | ((deployment: Deployment) => RolloutOutcome) | undefined;
  /** The pause between steps, on the server's clock. A pod takes two steps to become ready. Default: none. */
  readonly stepMs?: number | undefined;
  /** Stops the playing. */
  readonly signal?: AbortSignal | undefined;
}

/** How one rollout is played. */
export interface RolloutOptions extends RolloutsOptions {
  /** The Deployment's namespace. Default: `default`. */
  readonly namespace?: string | undefined;
}

const isOutcome = oneOf('success', 'stall', 'hang');
const RULES = {
  outcome: {
    expected: `${isOutcome.expected}, or a function`,
    test: (value: unknown) => is.function.test(value) || isOutcome.test(value),
  },
  stepMs: is.duration,
  signal: is.signal,
} as const;

/** Plays one Deployment's rollout to its end. */
export async function playRollout(
  backend: Backend,
  name: string,
  options: RolloutOptions,
  closed: AbortSignal,
): Promise<void> {
  checkArgument('name', name, isName);
  checkOptions(options, { ...RULES, namespace: isNamespace });
  const { namespace = 'default' } = options;
  using scope = new Scope(options.signal, closed);
  for (;;) {
    scope.signal.throwIfAborted();
    const deployment = backend.registry.storage.get(Deployments, { name, namespace });
    if (!deployment)
      throw new KubeError('NOT_FOUND', `There is no Deployment ${show(name)} in namespace ${show(namespace)}`);
    if (step(backend, deployment, options)) return;
    await pause(backend, options, scope.signal);
  }
}

/** Plays a rollout for each Deployment whose generation has not been observed, now and whenever one is written. */
export function playRollouts(backend: Backend, options: RolloutsOptions, closed: AbortSignal): void {
  checkOptions(options, RULES);
  const { storage } = backend.registry;
  const scope = new Scope(options.signal, closed);
  const playing = new Set<string>();

  const play = async (name: ObjectName): Promise<void> => {
    try {
      for (;;) {
        await pause(backend, options, scope.signal);
        const deployment = storage.get(Deployments, name);
        if (!deployment || step(backend, deployment, options)) return;
      }
    } catch (error) {
      if (!scope.signal.aborted) warn(error as KubeError, scope, backend.clock);
    } finally {
      playing.delete(keyOf(name));
    }
  };
  const consider = (object: Stored): void => {
    const { metadata, status } = object as Stored & Deployment;
    if (playing.has(keyOf(metadata)) || status?.observedGeneration === metadata.generation) return;
    playing.add(keyOf(metadata));
    void play(metadata);
  };
  storage.list(Deployments).forEach(consider);
  scope.defer(storage.subscribe(({ resource, after }) => after && isKind(resource, Deployments) && consider(after)));
}

function step({ registry }: Backend, stored: Stored, { outcome = 'success' }: RolloutsOptions): boolean {
  const deployment = stored as Stored & Deployment;
  try {
    const { template, replicas, paused, strategy } = deployment.spec ?? {};
    if (!template) throw new Error('it has no spec.template');
    // No number of pods would ever equal it.
    if (replicas !== 0 && !is.count.test(replicas)) throw new Error('spec.replicas must be a whole number, 0 or more');
    if (paused) throw new Error('the test server does not implement paused Deployments');
    if (strategy?.type === 'Recreate') throw new Error('the test server does not implement the Recreate strategy');
    const chosen = typeof outcome === 'function' ? outcome(structuredClone(deployment)) : outcome;
    checkArgument('outcome', chosen, isOutcome);
    return new RolloutStep(registry, stored).take(chosen);
  } catch (cause) {
    const message = `Cannot play the rollout of ${keyOf(stored.metadata)}: ${messageOf(cause)}`;
    throw new KubeError('INVALID_ARGUMENT', message, { cause });
  }
}

/** Without `stepMs` the clock is left alone, since a manual one would hold the rollout up. */
async function pause({ clock }: Backend, { stepMs }: RolloutsOptions, signal: AbortSignal): Promise<void> {
  await (stepMs ? sleep(clock, stepMs, signal) : setImmediate());
  signal.throwIfAborted();
}
