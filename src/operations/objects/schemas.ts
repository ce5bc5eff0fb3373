// Objects that one release has stored must open in every later one: add optional fields here, and change none.

import { isObject } from '../../base/formats/index.js';
import { anyObject, choice, described, fields, integer, listOf, mapOf, text, word, type Schema } from './schema.js';

const flag: Schema = { type: 'boolean' };
const time: Schema = { type: 'string', format: 'date-time' };
const event = choice('Added', 'Modified', 'Deleted');

const TYPE = { apiVersion: word, kind: word };

/** A selector of required resources, which also has the `extra` fields. */
function resourceSelector(extra: Record<string, Schema> = {}): Schema {
  return {
    ...fields({ ...extra, ...TYPE }, { namespace: text, name: word, matchLabels: mapOf(text) }),
    'x-kubernetes-validations': [
      {
        rule: '!(has(self.name) && has(self.matchLabels))',
        message: 'give name or matchLabels, not both',
        holds: (self) => !(self.name && self.matchLabels),
      },
    ],
  };
}

const credential = fields(
  { name: word, source: choice('None', 'Secret') },
  { secretRef: fields({ namespace: word, name: word }) },
);

const step = fields(
  {
    step: described('The name of the step, unique in its pipeline.', word),
    functionRef: described("The function to call, by its name among the engine's functions.", fields({ name: word })),
  },
  {
    input: described('Passed to the function as it is.', { ...fields(TYPE), ...anyObject }),
    credentials: described('Secrets whose data this step receives.', listOf(credential, 'name')),
    requirements: described(
      'What is fetched for the function before its first call.',
      fields(
        {},
        {
          requiredResources: listOf(resourceSelector({ requirementName: word }), 'requirementName'),
          requiredSchemas: listOf(fields({ requirementName: word, ...TYPE }), 'requirementName'),
        },
      ),
    ),
  },
);

function pipelineSpec(extra: Record<string, Schema> = {}): Schema {
  const pipeline = described('The steps, in order.', { ...listOf(step, 'step'), minItems: 1, maxItems: 99 });
  const retryLimit = described('The number of failed attempts at which the Operation fails.', integer);
  return fields(
    { pipeline },
    { mode: { ...choice('Pipeline'), default: 'Pipeline' }, retryLimit: { ...retryLimit, default: 5 }, ...extra },
  );
}

/** The spec of an Operation. */
export const OPERATION_SPEC = pipelineSpec({
  trigger: described(
    'The change for which a WatchOperation created this Operation. Set by the engine.',
    fields(
      { event, ...TYPE, name: word },
      { namespace: text, uid: text, resourceVersion: text, depth: integer, lastKnownState: text },
    ),
  ),
});

const expression = fields(
  { key: word, operator: choice('In', 'NotIn', 'Exists', 'DoesNotExist') },
  { values: listOf(text) },
);

const filters = {
  namespace: described('Only this namespace. Ignored for a kind without namespaces.', text),
  matchLabels: described('Only objects with all of these labels.', mapOf(text)),
  matchExpressions: described('Only objects whose labels meet all of these requirements.', listOf(expression)),
  fieldSelector: described('Only objects whose fields match, as in "status.phase=Failed".', text),
};

const immutable = (name: string): Schema => ({
  ...word,
  maxLength: 317,
  'x-kubernetes-validations': [{ rule: 'self == oldSelf', message: `${name} is immutable` }],
});

const watch = fields(
  { apiVersion: immutable('apiVersion'), kind: immutable('kind') },
  {
    ...filters,
    events: described('The events that run the pipeline. Default: all.', {
      ...listOf(event),
      minItems: 1,
      maxItems: 3,
    }),
    onlyGenerationChanges: described('Ignores modifications that leave metadata.generation as it was.', flag),
  },
);

const template = fields(
  { spec: pipelineSpec() },
  { metadata: { ...fields({}, { labels: mapOf(text), annotations: mapOf(text) }), ...anyObject } },
);

/** The spec of a WatchOperation. */
export const WATCH_OPERATION_SPEC: Schema = {
  ...fields(
    {
      watch: described('The objects to watch.', watch),
      operationTemplate: described('The Operation to create for each change.', template),
    },
    {
      concurrencyPolicy: described('Whether a change runs beside, after or instead of an unfinished Operation.', {
        ...choice('Allow', 'Forbid', 'Replace'),
        default: 'Allow',
      }),
      successfulHistoryLimit: described('How many successful Operations to keep.', { ...integer, default: 3 }),
      failedHistoryLimit: described('How many failed Operations to keep.', { ...integer, default: 1 }),
      holdDeletion: described('Keeps a deleted object until the pipeline has succeeded for its deletion.', flag),
    },
  ),
  'x-kubernetes-validations': [
    {
      rule: "!has(self.holdDeletion) || !self.holdDeletion || !has(self.watch.events) || 'Deleted' in self.watch.events",
      message: 'with holdDeletion, watch.events must include Deleted',
      holds: ({ holdDeletion, watch }) =>
        !holdDeletion || !isObject(watch) || !Array.isArray(watch.events) || watch.events.includes('Deleted'),
    },
  ],
};

const conditions = listOf(
  fields(
    { type: word, status: choice('True', 'False', 'Unknown'), reason: word },
    { message: text, lastTransitionTime: time, observedGeneration: integer },
  ),
  'type',
);

/** The status of an Operation. */
export const OPERATION_STATUS = fields(
  {},
  {
    conditions,
    failures: described('The number of failed attempts.', integer),
    pipeline: described('The output of each step that gave one.', listOf(fields({ step: word, output: anyObject }))),
    appliedResourceRefs: described('What was applied.', listOf(fields({ ...TYPE, name: word }, { namespace: text }))),
  },
);

/** The status of a WatchOperation. */
export const WATCH_OPERATION_STATUS = fields(
  {},
  {
    conditions,
    watchingResources: described('The number of objects that match.', integer),
    queuedChanges: described('The number of changes that wait for their Operation.', integer),
    runningOperationRefs: described('The Operations that are running or will retry.', listOf(fields({ name: word }))),
    lastScheduleTime: time,
    lastSuccessfulTime: time,
    checkpoint: described(
      'How far changes have been dealt with: where the engine carries on after a restart.',
      fields({ selection: fields(TYPE, filters), resourceVersion: text, listedVersion: text }, { createdBefore: time }),
    ),
    holding: described('Where objects may carry the finalizer of holdDeletion.', fields(TYPE, { namespace: text })),
  },
);

const metadata = { ...fields({ name: word }, { namespace: text }), ...anyObject };

/** What a function may return. */
export const RESPONSE = fields(
  {},
  {
    output: anyObject,
    results: listOf(fields({ severity: choice('fatal', 'warning', 'normal'), message: text })),
    desired: mapOf({ ...fields({ ...TYPE, metadata }), ...anyObject }),
    context: anyObject,
    requirements: mapOf(resourceSelector()),
    schemaRequirements: mapOf(fields(TYPE)),
  },
);
