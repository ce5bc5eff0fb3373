import { is, type Rule } from '../base/arguments/index.js';
import { SET_RULES } from '../declared/index.js';
import { isNamespace } from '../objects/resources/index.js';
import type { WaitOptions } from '../wait/index.js';
import type { DeployPlan } from './preview.js';

/** Options of `undeploy`. `timeoutMs` is for the whole, and `onProgress` hears of each wait in turn. */
export interface UndeployOptions extends Pick<WaitOptions, 'timeoutMs' | 'onProgress' | 'signal'> {
  /** Of the set. It is also the field manager. */
  readonly name: string;
  /** Holds the set's record, and the objects that state none. One that states another is refused. Default: the context's. */
  readonly namespace?: string | undefined;
  /** Only makes the plan. */
  readonly dryRun?: boolean | undefined;
  /** The kinds to remove although they would be spared, such as `PersistentVolumeClaim`. Default: none. */
  readonly prune?: readonly string[] | undefined;
  /** Called with the plan before anything is written, and awaited. If it throws, nothing is. */
  readonly onPlan?: ((plan: DeployPlan) => unknown) | undefined;
}

/** Options of `deploy`. */
export interface DeployOptions
  extends UndeployOptions, Pick<WaitOptions, 'rules' | 'failOn' | 'requireEvidence' | 'stableForMs' | 'logLines'> {
  /** The kinds that may be deleted and made anew when an immutable field changes, such as `Job`. */
  readonly replace?: readonly string[] | undefined;
  /** Takes objects that exist and belong to no other set or owner, with the fields that `kubectl apply` gave them. */
  readonly adopt?: boolean | undefined;
}

const isSetName: Rule = { expected: 'up to 63 lower-case letters, digits and inner hyphens', test: isNamespace.test };

/** The rules for {@link UndeployOptions}. */
export const UNDEPLOY_RULES: Readonly<Record<keyof UndeployOptions, Rule>> = {
  name: isSetName,
  namespace: isNamespace,
  dryRun: is.boolean,
  prune: SET_RULES.prune,
  onPlan: is.function,
  timeoutMs: is.interval,
  onProgress: is.function,
  signal: is.signal,
};

/** The rules for {@link DeployOptions}. */
export const DEPLOY_RULES: Readonly<Record<keyof DeployOptions, Rule>> = {
  ...UNDEPLOY_RULES,
  ...SET_RULES,
  rules: is.checkedLater,
  failOn: is.checkedLater,
  requireEvidence: is.checkedLater,
  stableForMs: is.checkedLater,
  logLines: is.checkedLater,
};

/** The options that are passed on to the wait for each stage. */
export function forStageWait({ rules, failOn, requireEvidence, stableForMs, logLines }: DeployOptions): WaitOptions {
  return { rules, failOn, requireEvidence, stableForMs, logLines };
}
