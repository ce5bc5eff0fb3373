// A scenario is played on the real node and recorded there. The same check is made of both the run and its replays.
import { waitForAll, WaitError, type CauseCode, type Cluster, type WaitOptions } from 'kube-informers';
import { expect } from 'vitest';
import { NAME, type Kind } from './manifests.js';
import type { Stage } from './stage.js';

export interface Scenario {
  readonly kind: Kind;
  /** Completes "A Deployment that ...". */
  readonly story: string;
  /** How many of the node's three places it takes. Default: 1. */
  readonly pods?: number;
  /** For its wait, beside `failOn: true`. */
  readonly options?: WaitOptions;
  /** Brings it about, starts the wait on the way, and goes on until a wait must have made up its mind. */
  play(stage: Stage): Promise<void>;
  /** How a wait with `failOn: true` ends. One that has not ended with the scenario is a `TIMEOUT`. */
  readonly ends: 'ready' | 'RESOURCE_FAILED' | 'JOB_FAILED' | 'PROGRESS_DEADLINE_EXCEEDED' | 'TIMEOUT';
  /** All that its error blames, in order. */
  readonly causes?: readonly (readonly [CauseCode, RegExp])[];
  /** For a replay: whether the wait gives a new pod its 5 s, or ends as soon as the workload says that it is ready. */
  readonly isHeld?: boolean;
}

export const titleOf = ({ kind, story }: Scenario): string => `A ${kind} that ${story}`;

/** Starts a scenario's wait. `finish` is for the end of the scenario, and gives the wait's error, if any. */
export function startWait(cluster: Cluster, { kind, options: own }: Scenario, options: WaitOptions) {
  const target = { apiVersion: kind === 'Job' ? 'batch/v1' : 'apps/v1', kind, metadata: { name: NAME } };
  const wait = (more: WaitOptions) =>
    waitForAll(cluster, [target], 'ready', { failOn: true, ...own, ...options, ...more });
  const end = new AbortController();
  const result = wait({ signal: end.signal, timeoutMs: Infinity });
  const state = {
    /** When the wait ended by itself, on the cluster's clock. */
    endedAt: undefined as number | undefined,
    async finish(): Promise<WaitError | undefined> {
      end.abort();
      try {
        await (state.endedAt === undefined ? wait({ timeoutMs: 0, failOn: false }) : result);
      } catch (error) {
        if (error instanceof WaitError) return error;
        throw error;
      }
      if (state.endedAt === undefined) throw new Error('The workload is ready, but the wait has not ended');
    },
  };
  void result.catch(() => undefined).then(() => end.signal.aborted || (state.endedAt = cluster.clock.now()));
  return state;
}

export function expectEnd({ ends, causes = [] }: Scenario, error: WaitError | undefined): void {
  expect(error?.code ?? 'ready', error?.message).toBe(ends);
  expect(error?.causes.map(({ code, message }) => [code, message]) ?? []).toEqual(
    causes.map(([code, message]) => [code, expect.stringMatching(message)]),
  );
}
