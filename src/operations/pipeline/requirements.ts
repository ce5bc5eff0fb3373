import { KubeError } from '../../errors/index.js';
import { show } from '../../arguments/index.js';
import { equalJson, stringifyJson } from '../../formats/index.js';
import type { PipelineStep, ResourceSelector, SchemaSelector } from '../objects/index.js';
import type { FunctionResponse } from './function.js';

/** What is to be fetched for a call, by name. */
export interface Requirements {
  readonly resources: ReadonlyMap<string, ResourceSelector>;
  readonly schemas: ReadonlyMap<string, SchemaSelector>;
}

const SORTS = ['resources', 'schemas'] as const;

/** What a step requires in its manifest. */
export function declaredBy({ requirements }: PipelineStep): Requirements {
  const byName = <T>(list: readonly (T & { requirementName: string })[] = []): Map<string, T> =>
    new Map(list.map(({ requirementName, ...selector }) => [requirementName, selector as T]));
  return {
    resources: byName<ResourceSelector>(requirements?.requiredResources),
    schemas: byName<SchemaSelector>(requirements?.requiredSchemas),
  };
}

/** What a function requires in its response. */
export function requestedBy({ requirements = {}, schemaRequirements = {} }: FunctionResponse): Requirements {
  return { resources: new Map(Object.entries(requirements)), schemas: new Map(Object.entries(schemaRequirements)) };
}

/** Whether `outer` has every requirement of `inner`. */
export function includes(outer: Requirements, inner: Requirements): boolean {
  return SORTS.every((sort) =>
    [...inner[sort]].every(([name, selector]) => equalJson(selector, outer[sort].get(name))),
  );
}

/** The error for a function whose requirements, one entry of `history` for each call, never settled. */
export function unstable(history: readonly Requirements[]): KubeError {
  const recent = history.slice(-3);
  const changes = SORTS.flatMap((sort) =>
    [...new Set(recent.flatMap((requirements) => [...requirements[sort].keys()]))].flatMap((name) => {
      const values = recent.map((requirements) => requirements[sort].get(name));
      if (equalJson(values.at(-1), values.at(-2))) return [];
      return [`${show(name)} was ${values.map((value) => (value ? stringifyJson(value) : 'absent')).join(', then ')}`];
    }),
  );
  const problem = `its requirements still changed after ${history.length} calls: ${changes.join('; ')}`;
  return new KubeError('UNSTABLE_REQUIREMENTS', `${problem}. A function must return the same ones twice in a row`);
}
