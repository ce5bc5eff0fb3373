// A recording is all that was written in a scenario's namespace, with a line of JSON for each write.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import * as library from 'kube-informers';
import type { KubeObject, Resource, SharedInformerFactory } from 'kube-informers';
import { isObject } from '../../../src/base/formats/index.js';
import { mergePatch } from '../../../src/testing/patch/merge-patch.js';
import { titleOf, type Scenario } from './scenario.js';

const { ConfigMaps, DaemonSets, Deployments, Events, Jobs, Pods, ReplicaSets, Secrets, StatefulSets } = library;
const RESOURCES: Resource[] = [
  ConfigMaps,
  DaemonSets,
  Deployments,
  Events,
  Jobs,
  Pods,
  ReplicaSets,
  Secrets,
  StatefulSets,
];
/** Fields that are long, and that no wait reads. */
const LEFT_OUT = ['resourceVersion', 'fieldsV1', 'fieldsType', 'containerID', 'imageID', 'allocatedResources', 'user'];

/** One line. `at` counts milliseconds from the start, `of` is `Kind/name`, and a `patch` of null is a deletion. */
type Line = { at: number } & ({ startedAt: string; namespace: string } | { mark: 'wait' | 'end' } | Write);
type Write = { of: string; patch: unknown };

/** One step of a replay. */
export type Step = { at: number } & (
  { mark: 'wait' | 'end' } | { resource: Resource; object: KubeObject; isGone: boolean }
);

const pathOf = (scenario: Scenario): string =>
  join(
    import.meta.dirname,
    '../../wait/recordings',
    `${titleOf(scenario).slice(2).toLowerCase().replace(/\W+/g, '-')}.jsonl`,
  );

export const isRecorded = (scenario: Scenario): boolean => existsSync(pathOf(scenario));

/** Starts to record a namespace. */
export async function record(informers: SharedInformerFactory, namespace: string) {
  const start = new Date();
  const lines: Line[] = [{ at: 0, startedAt: start.toISOString(), namespace }];
  const add = (line: Write | { mark: 'wait' | 'end' }) => lines.push({ at: Date.now() - start.getTime(), ...line });
  const versions = new Map<string, unknown>();
  const write = (of: string, object: KubeObject | null) => {
    const version: unknown = JSON.parse(
      JSON.stringify(object, (key, value) => (LEFT_OUT.includes(key) ? undefined : value)),
    );
    add({ of, patch: difference(versions.get(of), version) });
    versions.set(of, version);
  };
  for (const resource of RESOURCES) {
    const idOf = ({ metadata }: KubeObject) => `${resource.kind}/${metadata.name}`;
    await informers
      .informer(resource, { namespace, dropManagedFields: resource === Events })
      .on('add', (object) => write(idOf(object), object))
      .on('update', (object) => write(idOf(object), object))
      .on('delete', (object) => write(idOf(object), null))
      .synced();
  }
  return {
    markWait: () => add({ mark: 'wait' }),
    save(scenario: Scenario) {
      add({ mark: 'end' });
      writeFileSync(pathOf(scenario), lines.map((line) => `${JSON.stringify(line)}\n`).join(''));
    },
  };
}

export function readRecording(scenario: Scenario): { startedAt: Date; namespace: string; steps: Step[] } {
  const text = readFileSync(pathOf(scenario), 'utf8');
  const [{ startedAt, namespace }, ...lines] = text
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const versions = new Map<string, unknown>();
  const steps = (lines as Line[]).map((line) => {
    if (!('of' in line)) return line as Step;
    const { at, of, patch } = line;
    const object = (patch === null ? versions.get(of) : mergePatch(versions.get(of), patch)) as KubeObject;
    versions.set(of, patch && object);
    return { at, resource: RESOURCES.find(({ kind }) => of.startsWith(`${kind}/`))!, object, isGone: patch === null };
  });
  return { startedAt: new Date(startedAt), namespace, steps };
}

/** The merge patch that turns `before` into `after`. */
function difference(before: unknown, after: unknown): unknown {
  if (!isObject(before) || !isObject(after)) return after ?? null;
  const changed = Object.keys({ ...before, ...after }).filter((key) => !isDeepStrictEqual(before[key], after[key]));
  return Object.fromEntries(changed.map((key) => [key, difference(before[key], after[key])]));
}
