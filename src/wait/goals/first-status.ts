// An object that was applied a moment ago has no status, and neither has one whose kind never gets any. The object cannot
// tell the two apart, so we ask the server what its kind looks like.
import type { Cluster } from '../../client/cluster/index.js';
import { ApiError, messageOf } from '../../base/errors/index.js';
import { isObject, oneLine } from '../../base/formats/index.js';
import { isBuiltIn } from '../../objects/readiness/index.js';
import {
  conditionsOf,
  findCondition,
  itemsAt,
  textAt,
  valueAt,
  type KubeObject,
  type Resource,
} from '../../objects/resources/index.js';
import { fieldSelectorText } from '../../objects/selectors/index.js';
import { pending, waiting, type JudgeContext, type Verdict } from './goal.js';

/** How old an object must be before we believe that nobody will write its status. */
const GRACE_MS = 5000;
/** The objects of a kind are judged together, and share one inquiry. It is not kept for long, since a CRD can change. */
const TRAITS_HOLD_MS = 200;
const RETRY_MS = 1000;
const STATUS_COLUMN = /^(ready|status|phase|state|health|healthy|available|succeeded)$/i;
/** The description that the server gives a column that has none, if it shows something other than the status. */
const OTHER_THAN_STATUS = /JSONPath format\): \.(spec|metadata)\b/;
const SHOWN_CONDITION = /@\.type ?== ?["']([^"']+)/;

/** What the server tells of a kind's status. */
interface KindTraits {
  readonly hasStatusSubresource: boolean;
  /** The columns of `kubectl get` that promise a status. */
  readonly columns: readonly Column[];
}

interface Column {
  readonly name: string;
  readonly type: string;
  /** The type of the condition that it shows, if the server tells. */
  readonly condition: string | undefined;
}

/** Judges an object whose readiness is unknown. `silence` says why it is, and `otherwise` holds if no status is coming. */
export function awaitFirstStatus(
  object: KubeObject,
  { cluster, resource }: JudgeContext,
  silence: string,
  otherwise: Verdict,
): Verdict {
  const hasReported = hasContent(valueAt(object, 'status'));
  // Conditions come one by one, so the one that decides may still be on its way.
  if (hasReported && conditionsOf(object).length === 0) return otherwise;

  const judge = ({ hasStatusSubresource, columns }: KindTraits, now: Date): Verdict => {
    const column = columns.find((one) => !hasReported || promisesCondition(one, object));
    if (column) return waiting(`${silence}, though its kind has the column ${column.name}`);
    // A server whose clock is ahead must not prolong this.
    const ageMs = Math.max(0, now.getTime() - Date.parse(object.metadata.creationTimestamp ?? ''));
    if (!hasStatusSubresource || !(ageMs < GRACE_MS)) return otherwise;
    return { ...pending(waiting(silence), () => otherwise, GRACE_MS - ageMs), ifTimeIsUp: otherwise };
  };
  const ask = async (signal: AbortSignal): Promise<Verdict> => {
    try {
      return judge(await traitsOf(cluster, resource, object, signal), cluster.clock.date());
    } catch (error) {
      return pending(waiting(oneLine(`${silence} (retrying: ${messageOf(error)})`)), ask, RETRY_MS);
    }
  };
  return pending(waiting(silence), ask);
}

/** Whether a `Ready` column shows a condition that is yet to come. One of another type than text shows a count. */
function promisesCondition({ name, type, condition = 'Ready' }: Column, object: KubeObject): boolean {
  return /^ready$/i.test(name) && type === 'string' && !findCondition(object, condition, 'True');
}

/** Whether a status holds more than empty defaults and the generation that was seen. */
function hasContent(value: unknown): boolean {
  if (Array.isArray(value)) return value.length > 0;
  if (!isObject(value)) return Boolean(value);
  return Object.entries(value).some(([field, inner]) => field !== 'observedGeneration' && hasContent(inner));
}

function traitsOf(cluster: Cluster, resource: Resource, object: KubeObject, signal: AbortSignal): Promise<KindTraits> {
  const question = `traits of ${resource.apiVersion} ${resource.plural}`;
  return cluster.answers.get(question, TRAITS_HOLD_MS, signal, () => readTraits(cluster, resource, object, signal));
}

async function readTraits(
  cluster: Cluster,
  { group, apiVersion, plural }: Resource,
  object: KubeObject,
  signal: AbortSignal,
): Promise<KindTraits> {
  const { name, namespace } = object.metadata;
  const root = `/${group ? 'apis' : 'api'}/${apiVersion}`;
  const collection = `${root}${namespace ? `/namespaces/${encodeURIComponent(namespace)}` : ''}/${plural}`;
  // A list by name takes no right that the wait does not have already.
  const query = { fieldSelector: fieldSelectorText({ 'metadata.name': name }), includeObject: 'None' };
  const accept = 'application/json;as=Table;g=meta.k8s.io;v=v1';
  const [names, table] = await Promise.all([
    cluster.discovery.namesIn(apiVersion, 0, signal).catch(ignoreRefusal),
    // We know the built-in kinds better than their columns do.
    isBuiltIn(object) ? undefined : cluster.request(collection, { query, accept, signal }).catch(ignoreRefusal),
  ]);
  return {
    hasStatusSubresource: names?.includes(`${plural}/status`) ?? true,
    columns: itemsAt(table, 'columnDefinitions')
      .filter((column) => !OTHER_THAN_STATUS.test(textAt(column, 'description')))
      .map((column) => ({
        name: textAt(column, 'name'),
        type: textAt(column, 'type'),
        condition: SHOWN_CONDITION.exec(textAt(column, 'description'))?.[1],
      }))
      .filter(({ name }) => STATUS_COLUMN.test(name)),
  };
}

/** A server that will not tell, such as one that serves no tables, leaves only the grace period. */
function ignoreRefusal(error: unknown): undefined {
  if (error instanceof ApiError && error.statusCode < 500 && error.statusCode !== 429) return undefined;
  throw error;
}
