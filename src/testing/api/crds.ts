import { messageOf } from '../../base/errors/index.js';
import type { JsonObject } from '../../base/formats/index.js';
import { defineResource, resourceName, type Resource } from '../../objects/resources/index.js';
import { prune, withSchemaDefaults } from '../schema/coerce.js';
import type { Schema } from '../schema/schema.js';
import { validatorFor } from '../schema/validator.js';
import type { Kind, PrinterColumn, ScalePaths } from './kinds.js';
import { invalid, unimplemented } from './status.js';
import type { Stored } from './storage.js';

interface CrdSpec {
  readonly group: string;
  readonly scope: string;
  readonly names: {
    readonly kind: string;
    readonly plural: string;
    readonly singular?: string;
    readonly shortNames?: string[];
    readonly categories?: string[];
  };
  readonly conversion?: { readonly strategy?: string };
  readonly versions: readonly {
    readonly name: string;
    readonly served?: boolean;
    readonly storage?: boolean;
    readonly subresources?: { readonly status?: object; readonly scale?: ScalePaths };
    readonly schema?: { readonly openAPIV3Schema?: Schema };
    readonly additionalPrinterColumns?: readonly PrinterColumn[];
    readonly selectableFields?: readonly { readonly jsonPath: string }[];
  }[];
}

const AGE: PrinterColumn = { name: 'Age', type: 'date', jsonPath: '.metadata.creationTimestamp' };

/** The kinds that a CRD defines, one for each version that it serves. */
export function kindsOf(crd: Stored): Kind[] {
  const { group, scope, names, versions } = crd.spec as CrdSpec;
  const { kind, plural, singular, shortNames, categories } = names;
  const stored = versions.find(({ storage }) => storage)?.schema?.openAPIV3Schema;
  return versions
    .filter(({ served }) => served)
    .map(({ name, subresources, selectableFields, schema, additionalPrinterColumns = [AGE] }) => ({
      ...defineResource({ group, version: name, kind, plural, namespaced: scope === 'Namespaced' }),
      singular,
      shortNames,
      categories,
      schemas: schema?.openAPIV3Schema && stored && { served: schema.openAPIV3Schema, stored },
      scale: subresources?.scale,
      columns: additionalPrinterColumns,
      isCustom: true,
      hasGeneration: true,
      hasStatus: subresources?.status !== undefined,
      fields: selectableFields?.map(({ jsonPath }) => jsonPath.slice(1)),
    }));
}

/** A stored object as a version serves it. The stored version's schema applies on each read, since it may have changed. */
export function asServed<T extends JsonObject>({ apiVersion, schemas }: Kind, object: T): T {
  if (!schemas) return { ...object, apiVersion };
  const read = withSchemaDefaults(schemas.stored, prune(schemas.stored, object));
  return { ...(schemas.served === schemas.stored ? read : prune(schemas.served, read)), apiVersion };
}

/** Checks a CRD, and returns it established: there is no controller here to do that a moment later. */
export function establish(crd: Stored, now: string): Stored {
  const subject = { kind: 'CustomResourceDefinition', name: crd.metadata.name };
  try {
    kindsOf(crd);
  } catch (error) {
    throw invalid(subject, 'spec', 'Invalid', `needs a group, names and versions (${messageOf(error)})`);
  }
  const { group, scope, names, versions, conversion } = crd.spec as CrdSpec;
  if (subject.name !== `${names.plural}.${group}`) {
    throw invalid(subject, 'metadata.name', 'Invalid', 'must be spec.names.plural+"."+spec.group');
  }
  if (!['Namespaced', 'Cluster'].includes(scope)) {
    throw invalid(subject, 'spec.scope', 'Invalid', 'must be "Cluster" or "Namespaced"');
  }
  if (versions.filter(({ storage }) => storage).length !== 1) {
    throw invalid(subject, 'spec.versions', 'Invalid', 'must have exactly one version marked as storage version');
  }
  if (conversion?.strategy === 'Webhook') throw unimplemented('conversion webhooks');

  const conditions = Object.entries({ NamesAccepted: 'NoConflicts', Established: 'InitialNamesAccepted' }).map(
    ([type, reason]) => ({ type, status: 'True', reason, lastTransitionTime: now }),
  );
  return { ...crd, status: { conditions, ...(crd.status as JsonObject), acceptedNames: names } };
}

/** Refuses a CRD with a schema that cannot be compiled. A real server asks more, such as a type for every field. */
export function checkSchemas(crd: Stored): void {
  for (const [index, { schema }] of (crd.spec as CrdSpec).versions.entries()) {
    try {
      if (schema?.openAPIV3Schema) validatorFor(schema.openAPIV3Schema);
    } catch (error) {
      const subject = { kind: 'CustomResourceDefinition', name: crd.metadata.name };
      throw invalid(subject, `spec.versions[${index}].schema.openAPIV3Schema`, 'Invalid', messageOf(error));
    }
  }
}

/** A CRD for the resource, which takes any content and has a status subresource. */
export function crdFor(resource: Resource): JsonObject {
  const { group, version, kind, plural, namespaced } = resource;
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  // A real server asks for this in Kubernetes' own groups, such as that of the Gateway API.
  const isReserved = /(^|\.)(k8s|kubernetes)\.io$/.test(group);
  const annotations = isReserved ? { 'api-approved.kubernetes.io': 'unapproved, for a test' } : undefined;
  return {
    metadata: { name: resourceName(resource), annotations },
    spec: {
      group,
      scope: namespaced ? 'Namespaced' : 'Cluster',
      names: { kind, plural },
      versions: [{ name: version, served: true, storage: true, schema, subresources: { status: {} } }],
    },
  };
}
