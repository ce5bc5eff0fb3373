// The server refuses an object until it has caught up with those that it depends on, and a dry run never stores them.
// These rules tell such a refusal from a real one.
import { ApiError, hasCode, KubeError } from '../base/errors/index.js';
import type { Cluster } from '../client/cluster/index.js';
import { definedBy, isCrd, type Declaration, type Member } from '../declared/index.js';
import { CustomResourceDefinitions, findCondition, groupKind } from '../objects/resources/index.js';

/** They take about two seconds together. */
const RETRIES_FOR_NEW_SCHEMA = 7;
/** How the server and its admission plugins name an object that they miss. */
const MISSING = /"([^"]+)" (?:not found|does not exist)|with name (\S+) was found|exceeded quota: ([^,]+)/;

/** What some objects provide for the objects that are applied with them. */
export class Prerequisites {
  readonly #names: ReadonlySet<string>;
  /** By the kind that each defines. */
  readonly #crds: ReadonlyMap<string, Declaration>;
  readonly #hasWebhooks: boolean;

  /** `changing` are those of `all` that may not be on the server yet as they are declared. */
  constructor(all: readonly Declaration[], changing = all) {
    this.#names = new Set(changing.map(({ object }) => object.metadata.name));
    this.#crds = new Map(changing.flatMap((crd) => definedBy(crd.object).map((type) => [groupKind(type), crd])));
    this.#hasWebhooks = all.some(({ object }) => object.kind.endsWith('WebhookConfiguration'));
  }

  /** The changing CRD that defines an object's kind. */
  crdOf({ resource }: Member): Declaration | undefined {
    return this.#crds.get(groupKind(resource));
  }

  /** Whether the refusal of a dry run may only be because the others have not been applied. */
  excuse(subject: Member, error: unknown): boolean {
    if (!(error instanceof ApiError)) return false;
    return this.#lacks(subject, error) || this.#hasOldSchema(subject, error) || this.#names.has(missedBy(error));
  }

  /** How often to try again after a refusal, when the others have been applied. */
  retriesFor(subject: Member, error: KubeError): number {
    // A new ResourceQuota refuses all that it limits until its controller has counted what there is, and a new
    // namespace refuses pods until it has its service account.
    const isSettling = /status unknown for quota|serviceaccount "default" not found/.test(error.message);
    if (isSettling || this.#lacks(subject, error)) return Infinity;
    // For a moment after a CRD has changed, the server checks objects by the old schema, and nothing shows when that ends.
    return this.#hasOldSchema(subject, error) || this.#names.has(missedBy(error)) ? RETRIES_FOR_NEW_SCHEMA : 0;
  }

  #lacks(subject: Member, error: KubeError): boolean {
    if (error.message.includes('failed calling webhook')) return this.#hasWebhooks;
    if (hasCode(error, 'UNKNOWN_RESOURCE')) return isCrd(subject.object) || this.crdOf(subject) !== undefined;
    return hasCode(error, 'NOT_FOUND') && missedBy(error) === '' && this.crdOf(subject) !== undefined;
  }

  #hasOldSchema(subject: Member, error: KubeError): boolean {
    return hasCode(error, 'INVALID', 'SERVER_ERROR') && this.crdOf(subject) !== undefined;
  }
}

function missedBy({ message }: KubeError): string {
  return MISSING.exec(message)?.slice(1).join('') ?? '';
}

/** Resolves if the server has established an applied CRD and lists its types. `UNKNOWN_RESOURCE` means "not yet". */
export async function checkServed(cluster: Cluster, { object }: Declaration, signal: AbortSignal): Promise<void> {
  const crd = await cluster.api(CustomResourceDefinitions).get(object.metadata.name, { signal });
  if (!findCondition(crd, 'Established', 'True')) {
    const refusal = findCondition(crd, 'NamesAccepted', 'False');
    const subject = `The CRD ${object.metadata.name}`;
    if (!refusal) throw new KubeError('UNKNOWN_RESOURCE', `${subject} is not established`);
    throw new KubeError(
      'CONFLICT',
      `${subject} is not established. The server does not accept its names: ${refusal.message}`,
    );
  }
  for (const { apiVersion, kind } of definedBy(object)) await cluster.resolve({ apiVersion, kind }, { signal });
}
