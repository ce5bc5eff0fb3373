// The Table of a custom resource, which is what `kubectl get` prints. Built-in kinds have their columns in Go code, so
// they get none here, and kubectl falls back to names and ages.
import { stringifyJson, type JsonObject } from '../../base/formats/index.js';
import { parseJsonPath } from '../../base/formats/json-path.js';
import type { PrinterColumn } from './kinds.js';

const META = 'meta.k8s.io/v1';
const NAME = { name: 'Name', type: 'string', format: 'name', description: 'The name of the object', priority: 0 };

/** A table with a row for each object. `includeObject` says how much of the object the row carries. */
export function toTable(
  columns: readonly PrinterColumn[],
  objects: readonly JsonObject[],
  { includeObject, now }: { readonly includeObject: string | undefined; readonly now: Date },
): JsonObject {
  const definitions = columns.map(({ name, type, format = '', priority = 0, jsonPath, description }) => ({
    name,
    type,
    format,
    description: description ?? `Custom resource definition column (in JSONPath format): ${jsonPath}`,
    priority,
  }));
  const readers = columns.map(({ type, jsonPath }) => {
    const find = parseJsonPath(jsonPath);
    return (object: JsonObject): unknown => toCell(type, find(object)[0] ?? null, now);
  });
  const rows = objects.map((object) => {
    const partial = { kind: 'PartialObjectMetadata', apiVersion: META, metadata: object.metadata };
    return {
      cells: [(object.metadata as JsonObject).name, ...readers.map((read) => read(object))],
      object: includeObject === 'None' ? null : includeObject === 'Object' ? object : partial,
    };
  });
  return { kind: 'Table', apiVersion: META, columnDefinitions: [NAME, ...definitions], rows };
}

/** A column of text shows any value. The others show nothing for a value of the wrong type. */
function toCell(type: string, value: unknown, now: Date): unknown {
  if (value === null) return null;
  if (type === 'string') return typeof value === 'string' ? value : stringifyJson(value);
  if (type === 'date') return typeof value === 'string' ? formatAge(now.getTime() - Date.parse(value)) : null;
  if (type === 'integer') return typeof value === 'number' ? Math.trunc(value) : null;
  return typeof value === type ? value : null;
}

const SECONDS = { s: 1, m: 60, h: 3600, d: 86_400, y: 365 * 86_400 };

/** Below each age in seconds, kubectl uses these units. */
const AGE_UNITS: readonly (readonly [number, keyof typeof SECONDS, (keyof typeof SECONDS)?])[] = [
  [2 * SECONDS.m, 's'],
  [10 * SECONDS.m, 'm', 's'],
  [3 * SECONDS.h, 'm'],
  [8 * SECONDS.h, 'h', 'm'],
  [2 * SECONDS.d, 'h'],
  [8 * SECONDS.d, 'd', 'h'],
  [2 * SECONDS.y, 'd'],
  [8 * SECONDS.y, 'y', 'd'],
  [Infinity, 'y'],
];

function formatAge(ms: number): string {
  const seconds = Math.max(0, ms / 1000);
  const [, unit, subunit] = AGE_UNITS.find(([limit]) => seconds < limit) ?? [];
  if (!unit || ms <= -2000) return '<invalid>';
  const rest = subunit && Math.floor((seconds % SECONDS[unit]) / SECONDS[subunit]);
  return `${Math.floor(seconds / SECONDS[unit])}${unit}${rest ? `${rest}${subunit}` : ''}`;
}
