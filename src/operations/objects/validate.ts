import type { CollectionOptions } from '../../client/cluster/index.js';
import { checkArgument } from '../../base/arguments/index.js';
import { KubeError, messageOf } from '../../base/errors/index.js';
import { isNamespace, type KubeObject } from '../../objects/resources/index.js';
import { parseFieldSelector, parseLabelSelector } from '../../objects/selectors/index.js';
import { LONGEST_NAME } from './crds.js';
import { conform, type Schema } from './schema.js';
import { OPERATION_SPEC, WATCH_OPERATION_SPEC } from './schemas.js';
import type { Operation, Selection, WatchOperation, WatchOperationSpec } from './types.js';

/** A WatchOperation's spec with its defaults. */
export type ValidSpec = WatchOperationSpec &
  Required<Pick<WatchOperationSpec, 'concurrencyPolicy' | 'successfulHistoryLimit' | 'failedHistoryLimit'>>;

const NAME = new RegExp(`^(?=.{1,${LONGEST_NAME}}$)[a-z\\d]([a-z\\d-]*[a-z\\d])?(\\.[a-z\\d]([a-z\\d-]*[a-z\\d])?)*$`);

/** An Operation's spec with its defaults. Throws `INVALID_PIPELINE`, naming every field that is wrong. */
export function operationSpecOf({ spec }: Operation): Operation['spec'] & { readonly retryLimit: number } {
  return valid(OPERATION_SPEC, spec) as ReturnType<typeof operationSpecOf>;
}

/** A WatchOperation's spec with its defaults. Throws `INVALID_PIPELINE`, naming every field that is wrong. */
export function watchOperationSpecOf({ metadata, spec }: WatchOperation): ValidSpec {
  const result = valid(WATCH_OPERATION_SPEC, spec) as ValidSpec;
  try {
    const expected = `a lower-case DNS name of at most ${LONGEST_NAME} characters`;
    checkArgument('metadata.name', metadata.name, { expected, test: () => NAME.test(metadata.name) });
    const { namespace, labelSelector = '', fieldSelector = '' } = toQuery(result.watch);
    if (namespace) checkArgument('spec.watch.namespace', namespace, isNamespace);
    parseLabelSelector(labelSelector);
    parseFieldSelector(fieldSelector);
  } catch (cause) {
    throw new KubeError('INVALID_PIPELINE', `The manifest is invalid: ${messageOf(cause)}`, { cause });
  }
  return result;
}

function valid(schema: Schema, spec: unknown): unknown {
  const problems: string[] = [];
  const result = conform(schema, spec, 'spec', problems);
  if (problems.length > 0) throw new KubeError('INVALID_PIPELINE', `The manifest is invalid: ${problems.join('; ')}`);
  return result;
}

/** The part of `spec.watch` that decides which objects are watched. */
export function selectionOf({ watch: { events, onlyGenerationChanges, ...selection } }: WatchOperationSpec): Selection {
  return selection;
}

/** A selection as the options of an informer or a watch. */
export function toQuery({
  namespace,
  matchLabels = {},
  matchExpressions = [],
  fieldSelector,
}: Selection): CollectionOptions {
  return {
    namespace: namespace === '' ? undefined : namespace,
    labelSelector: { matchLabels, matchExpressions },
    fieldSelector,
  };
}

/** The test for whether an object is in a selection. */
export function selects(selection: Selection): (object: KubeObject) => boolean {
  const { namespace, labelSelector = '', fieldSelector = '' } = toQuery(selection);
  const [labels, fields] = [parseLabelSelector(labelSelector), parseFieldSelector(fieldSelector)];
  return (object) =>
    object.kind === selection.kind &&
    (!namespace || (object.metadata.namespace ?? namespace) === namespace) &&
    labels.matches(object.metadata.labels) &&
    fields.matches(object);
}
