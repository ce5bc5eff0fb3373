import { KubeError } from '../base/errors/index.js';

/** Thrown by a reconcile for what no retry can cure, such as an invalid spec. The object's next change tries again. */
export class TerminalError extends KubeError {
  override readonly name: string = 'TerminalError';

  constructor(message: string, { cause }: { readonly cause?: unknown } = {}) {
    super('TERMINAL', message, { cause });
  }
}
