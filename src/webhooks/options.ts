import { is, type Rule } from '../base/arguments/index.js';
import { callSafely, warn, type KubeError } from '../base/errors/index.js';
import { systemClock, type Clock } from '../base/time/index.js';

/** The options that each webhook takes, and so does their server. */
export interface WebhookOptions {
  /** Hears of each failure. A refusal that a handler returns is none. Default: a process warning. */
  readonly onError?: ((error: KubeError) => unknown) | undefined;
  /** The source of time. Default: the real one. */
  readonly clock?: Clock | undefined;
}

/** The rules for {@link WebhookOptions}. */
export const WEBHOOK_RULES: Readonly<Record<keyof WebhookOptions, Rule>> = { onError: is.function, clock: is.object };

/** The options with their defaults. `report` never throws. */
export function withDefaults({ onError, clock = systemClock }: WebhookOptions): {
  readonly clock: Clock;
  readonly report: (error: KubeError) => void;
} {
  const report = (error: KubeError): void => {
    const fallBack = (): void => warn(error, report, clock);
    callSafely(() => (onError ?? fallBack)(error), fallBack);
  };
  return { clock, report };
}
