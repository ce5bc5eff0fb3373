import { checkArgument, matching } from '../../base/arguments/index.js';
import { defineResource, resourceName, type AnyObject, type Resource } from '../../objects/resources/index.js';
import { copyJson } from '../../base/formats/index.js';
import { described, fields, type Schema } from './schema.js';
import { OPERATION_SPEC, OPERATION_STATUS, WATCH_OPERATION_SPEC, WATCH_OPERATION_STATUS } from './schemas.js';
import type { Operation, WatchOperation } from './types.js';

/** The annotation that tells this project's CRDs from Crossplane's. Its value counts the revisions of the schemas. */
export const SCHEMA_ANNOTATION = 'kube-informers/operations-schema';

/** A WatchOperation's name becomes the value of a label, and a part of a finalizer. */
export const LONGEST_NAME = 63;

/** The rule for an API group. */
export const isGroup = matching(
  'a lower-case DNS name with a dot, such as "ops.example.com"',
  /^(?=.{1,237}$)([a-z\d]([a-z\d-]*[a-z\d])?\.)+[a-z\d]([a-z\d-]*[a-z\d])?$/,
);

/** The two resources in an API group, for `cluster.api()`, informers and waits. */
export function operationResources(group: string): {
  readonly WatchOperations: Resource<WatchOperation>;
  readonly Operations: Resource<Operation>;
} {
  checkArgument('group', group, isGroup);
  const common = { group, version: 'v1alpha1', namespaced: false };
  return {
    WatchOperations: defineResource<WatchOperation>({ ...common, kind: 'WatchOperation', plural: 'watchoperations' }),
    Operations: defineResource<Operation>({ ...common, kind: 'Operation', plural: 'operations' }),
  };
}

const column = (name: string, type: string, jsonPath: string): object => ({ name, type, jsonPath });
const condition = (type: string): object => column(type, 'string', `.status.conditions[?(@.type=='${type}')].status`);

/** The CustomResourceDefinitions of WatchOperation and Operation in an API group. */
export function operationCrds(group: string): AnyObject[] {
  const { WatchOperations, Operations } = operationResources(group);
  const watchOperation = fields(
    { spec: WATCH_OPERATION_SPEC },
    { metadata: fields({}, { name: { type: 'string', maxLength: LONGEST_NAME } }), status: WATCH_OPERATION_STATUS },
  );
  const operation = fields({ spec: OPERATION_SPEC }, { status: OPERATION_STATUS });
  return [
    crd(WatchOperations, 'watchops', described('Runs a pipeline whenever a watched object changes.', watchOperation), [
      column('Kind', 'string', '.spec.watch.kind'),
      column('Count', 'integer', '.status.watchingResources'),
      condition('Synced'),
      condition('Watching'),
      column('Last schedule', 'date', '.status.lastScheduleTime'),
      column('Last success', 'date', '.status.lastSuccessfulTime'),
    ]),
    crd(Operations, 'ops', described('Runs a pipeline of functions once, to completion.', operation), [
      condition('Synced'),
      condition('Succeeded'),
      column('Event', 'string', '.spec.trigger.event'),
      column('Object', 'string', '.spec.trigger.name'),
    ]),
  ];
}

function crd(resource: Resource, shortName: string, openAPIV3Schema: Schema, columns: object[]): AnyObject {
  const { group, version, kind, plural } = resource;
  const definition = {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: resourceName(resource), annotations: { [SCHEMA_ANNOTATION]: '1' } },
    spec: {
      group,
      scope: 'Cluster',
      names: { kind, plural, singular: kind.toLowerCase(), shortNames: [shortName] },
      versions: [
        {
          name: version,
          served: true,
          storage: true,
          subresources: { status: {} },
          additionalPrinterColumns: [...columns, column('Age', 'date', '.metadata.creationTimestamp')],
          schema: { openAPIV3Schema },
        },
      ],
    },
  };
  // Leaves plain data, in which no part is shared.
  return copyJson(definition);
}
