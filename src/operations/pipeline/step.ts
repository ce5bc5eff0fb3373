import type { Cluster } from '../../client/cluster/index.js';
import { KubeError } from '../../base/errors/index.js';
import { show } from '../../base/arguments/index.js';
import { copyJson, equalJson, type JsonObject } from '../../base/formats/index.js';
import { Secrets, type AnyObject, type KubeObject } from '../../objects/resources/index.js';
import { abortable } from '../../base/cancellation/index.js';
import { WATCHED, type PipelineStep, type Trigger } from '../objects/index.js';
import { during, type Reason } from '../problem.js';
import { fetchSelected } from './fetch.js';
import type { FunctionRequest, OperationFunctions } from './function.js';
import { fetchSchema } from './openapi.js';
import { declaredBy, includes, unstable, type Requirements } from './requirements.js';
import { toResponse, type Response } from './response.js';
import type { Redactor } from './secrets.js';
import { fetchWatched } from './watched.js';

/** What the steps of one attempt share. */
export interface Attempt {
  readonly cluster: Cluster;
  readonly functions: OperationFunctions;
  readonly trigger: Trigger | undefined;
  /** The watched object as the engine saw it, unless it has restarted since. */
  readonly lastSeen: KubeObject | undefined;
  readonly redactor: Redactor;
  readonly signal: AbortSignal;
}

/** What one step hands to the next. */
export type State = Pick<FunctionRequest, 'desired' | 'context'>;

type Fetched = Pick<FunctionRequest, 'required' | 'schemas'>;

/** As in Crossplane: the first call, and five repeats. */
const MOST_CALLS = 6;

/** Calls a step's function until its requirements are stable. Resolves to its last response, and the state after it. */
export async function runStep(attempt: Attempt, step: PipelineStep, state: State): Promise<Response & State> {
  const where = `Step ${show(step.step)}`;
  const declared = declaredBy(step);
  const credentials = await during('FunctionInvocation', where, () => fetchCredentials(attempt, step));
  const bootstrap = await fetchRequirements(attempt, declared, 'BootstrapRequirements', where);
  const watched = bootstrap.required[WATCHED]?.[0];

  return during('FunctionInvocation', `${where} (function ${show(step.functionRef.name)}) failed`, async () => {
    const history: Requirements[] = [];
    let { context } = state;
    for (let fetched = bootstrap; ;) {
      const request = copyJson({ ...fetched, watched, input: step.input, desired: state.desired, context });
      // JSON drops a schema that the cluster lacks, but its key tells the function that it was looked for.
      const schemas = Object.fromEntries(Object.keys(fetched.schemas).map((name) => [name, request.schemas[name]]));
      const response = await call(attempt, step, { ...request, schemas, credentials: credentials() });
      context = response.context ?? context;
      const requested = { resources: response.requirements ?? {}, schemas: response.schemaRequirements ?? {} };
      const isStable = history.length > 0 ? equalJson(history.at(-1), requested) : includes(declared, requested);
      if (isStable || response.results?.some(({ severity }) => severity === 'fatal')) {
        return { ...response, context, desired: response.desired ?? state.desired };
      }
      if (history.push(requested) === MOST_CALLS) throw unstable(history);
      const more = await fetchRequirements(attempt, requested, 'FunctionInvocation', where);
      fetched = {
        required: { ...bootstrap.required, ...more.required },
        schemas: { ...bootstrap.schemas, ...more.schemas },
      };
    }
  });
}

async function call(
  { functions, trigger, redactor, signal }: Attempt,
  { functionRef }: PipelineStep,
  request: Omit<FunctionRequest, 'event' | 'signal'>,
): Promise<Response> {
  signal.throwIfAborted();
  try {
    const returned = functions[functionRef.name]?.({ ...request, event: trigger?.event, signal });
    // A function that ignores its signal runs on, but nobody waits for it.
    return toResponse(await abortable(Promise.resolve(returned), signal), redactor);
  } catch (thrown) {
    if (!(thrown instanceof SyntaxError && redactor.hasSecrets)) throw thrown;
    // `JSON.parse` quotes a part of its input, which no search for whole values would find.
    throw new KubeError(
      'FUNCTION_FAILED',
      'it threw a SyntaxError, whose message is withheld as it may quote a Secret',
    );
  }
}

async function fetchRequirements(
  attempt: Attempt,
  { resources, schemas }: Requirements,
  reason: Reason,
  where: string,
): Promise<Fetched> {
  const { cluster, trigger, lastSeen, redactor, signal } = attempt;
  const each = async <S, R>(
    selectors: Readonly<Record<string, S>>,
    fetch: (selector: S, name: string) => Promise<R>,
  ): Promise<Record<string, R>> => {
    const entries: [string, R][] = [];
    for (const [name, selector] of Object.entries(selectors)) {
      entries.push([name, await during(reason, `${where} cannot get ${show(name)}`, () => fetch(selector, name))]);
    }
    return Object.fromEntries(entries);
  };
  const required = await each(resources, async (selector, name): Promise<AnyObject[]> =>
    trigger && name === WATCHED
      ? [await fetchWatched(cluster, trigger, lastSeen, signal)]
      : fetchSelected(cluster, selector, signal),
  );
  for (const object of Object.values(required).flat()) redactor.learn(object);
  return {
    required,
    schemas: await each(schemas, (type): Promise<JsonObject | undefined> => fetchSchema(cluster, type, signal)),
  };
}

/** Reads the step's Secrets. Resolves to a function that gives a fresh copy of their data. */
async function fetchCredentials(
  { cluster, redactor, signal }: Attempt,
  { credentials = [] }: PipelineStep,
): Promise<() => FunctionRequest['credentials']> {
  const found: [string, Readonly<Record<string, string>>][] = [];
  for (const { name, source, secretRef } of credentials) {
    if (source !== 'Secret' || !secretRef) continue;
    const secret = await cluster.api(Secrets).get(secretRef.name, { namespace: secretRef.namespace, signal });
    redactor.learn(secret);
    found.push([name, secret.data ?? {}]);
  }
  const decode = (data: Readonly<Record<string, string>>): Record<string, Buffer> =>
    Object.fromEntries(Object.entries(data).map(([key, value]) => [key, Buffer.from(value, 'base64')]));
  return () => Object.fromEntries(found.map(([name, data]) => [name, decode(data)]));
}
