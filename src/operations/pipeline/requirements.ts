import { KubeError } from '../../base/errors/index.js';
import { show } from '../../base/arguments/index.js';
import { equalJson, stringifyJson } from '../../base/formats/index.js';
import type { PipelineStep, ResourceSelector, SchemaSelector } from '../objects/index.js';

/** What is to be fetched for a call, by name. */
export interface Requirements {
  readonly resources: Readonly<Record<string, ResourceSelector>>;
  readonly schemas: Readonly<Record<string, SchemaSelector>>;
}

const SORTS = ['resources', 'schemas'] as const;

/** What a step requires in its manifest. */
export function declaredBy({ requirements }: PipelineStep): Requirements {
  const byName = <T>(list: readonly (T & { requirementName: string })[] = []): Record<string, T> =>
    Object.fromEntries(list.map(({ requirementName, ...selector }) => [requirementName, selector as T]));
  return {
    resources: byName<ResourceSelector>(requirements?.requiredResources),
    schemas: byName<SchemaSelector>(requirements?.requiredSchemas),
  };
}

/** Whether `outer` has every requirement of `inner`. */
export function includes(outer: Requirements, inner: Requirements): boolean {
  return SORTS.every((sort) => equalJson({ ...outer[sort], ...inner[sort] }, outer[sort]));
}

/** The error for a function whose requirements, one entry of `history` for each call, never settled. */
export function unstable(history: readonly Requirements[]): KubeError {
  const recent = history.slice(-3);
  const changes = SORTS.flatMap((sort) =>
    [...new Set(recent.flatMap((requirements) => Object.keys(requirements[sort])))].flatMap((name) => {
      const values = recent.map((requirements) => requirements[sort][name]);
      if (equalJson(values.at(-1), values.at(-2))) return [];
      return [`${show(name)} was ${values.map((value) => (value ? stringifyJson(value) : 'absent')).join(', then ')}`];
    }),
  );
  const problem = `its requirements still changed after ${history.length} calls: ${changes.join('; ')}`;
  return new KubeError('UNSTABLE_REQUIREMENTS', `${problem}. A function must return the same ones twice in a row`);
}
