// The loop: apply a stage, go on when it is ready, and at the end remove what is no longer declared.
import type { Cluster } from '../client/cluster/index.js';
import { byLibraryRules, type Readiness } from '../objects/readiness/index.js';
import type { AnyObject } from '../objects/resources/index.js';
import { blame, type ManifestReference } from './apply-error.js';
import { referenceTo, type Declaration } from './declaration.js';
import { idOf, type Member, type ObjectSet } from './membership.js';
import { decide, surplus } from './plan.js';
import { Writer } from './writer.js';

/** What one pass over a set works with. */
export interface Pass {
  readonly cluster: Cluster;
  readonly signal: AbortSignal;
  readonly set: ObjectSet;
  readonly members: readonly Member[];
  /** Resolves when the objects are ready, or gone. Without it, the pass ends where it would have to wait. */
  readonly wait?: (goal: 'ready' | 'delete', objects: readonly Member[]) => Promise<unknown>;
  /** Says whether an object is ready, where there is no `wait`. `unknown` passes. Default: the library's rules. */
  readonly judge?: (member: Member) => Readiness;
  /** Runs the requests for one object, and may run them again. It is not called for an object that is unchanged. */
  readonly attempt?: <T>(subject: Member, work: () => Promise<T>) => Promise<T>;
}

/** The object that a pass would have had to wait for. */
export interface Obstacle extends Readiness {
  readonly reference: ManifestReference;
}

/** How far a pass got. */
export interface Convergence {
  /** Undefined if the set is as it was declared. Of several objects, it names one that has failed, or else the first. */
  readonly obstacle: Obstacle | undefined;
  /** What is no longer declared, and was kept because deleting it destroys data. Empty if there is an obstacle. */
  readonly spared: readonly ManifestReference[];
}

/** Makes a set as it is declared, as far as it can. The stages come from `inOrder`. */
export async function converge(
  stages: Iterable<readonly Declaration[]> | AsyncIterable<readonly Declaration[]>,
  pass: Pass,
): Promise<Convergence> {
  const steps = new Steps(pass);
  const declared: (readonly Declaration[])[] = [];
  for await (const stage of stages) {
    declared.push(stage);
    const obstacle = await steps.apply(stage);
    if (obstacle) return { obstacle, spared: [] };
  }
  const { rounds, spared } = surplus(declared.flat(), pass.members, pass.set);
  for (const round of rounds) {
    const obstacle = await steps.remove(round);
    if (obstacle) return { obstacle, spared: [] };
  }
  return { obstacle: undefined, spared: spared.map(({ object }) => referenceTo(object)) };
}

const beingDeleted = (reference: ManifestReference): Obstacle => ({
  reference,
  state: 'waiting',
  message: 'being deleted',
});

/** The two steps of a pass. Each resolves to what keeps the pass from going on. */
class Steps {
  readonly #pass: Pass;
  readonly #writer: Writer;
  readonly #known: ReadonlyMap<string, AnyObject>;
  readonly #applied: ManifestReference[] = [];

  constructor(pass: Pass) {
    const { cluster, signal, set, members } = pass;
    this.#pass = pass;
    this.#writer = Writer.for(set, cluster, { signal });
    this.#known = new Map(members.map(({ object }) => [idOf(object), object]));
  }

  async apply(stage: readonly Declaration[]): Promise<Obstacle | undefined> {
    const { set, wait, judge = ({ object }) => byLibraryRules(object) } = this.#pass;
    const live: Member[] = [];
    const obstacles: Obstacle[] = [];
    for (const declaration of stage) {
      const { id, resource, reference } = declaration;
      const known = this.#known.get(id);
      const object = decide(declaration, known, set) === 'none' ? known : await this.#write(declaration, known);
      if (!object) obstacles.push(beingDeleted(reference));
      else if (wait) live.push({ resource, object });
      else obstacles.push({ reference, ...judge({ resource, object }) });
    }
    if (live.length > 0) await wait?.('ready', live);
    return obstacles.find(({ state }) => state === 'failed') ?? obstacles.find(({ state }) => state === 'waiting');
  }

  async remove(round: readonly Member[]): Promise<Obstacle | undefined> {
    const { set, wait } = this.#pass;
    const lingering: Member[] = [];
    for (const member of round) {
      const object = await this.#attempt(member, referenceTo(member.object), () => this.#writer.remove(member, set));
      if (object) lingering.push(member);
    }
    const [first] = lingering;
    if (first && !wait) return beingDeleted(referenceTo(first.object));
    if (first) await wait?.('delete', lingering);
    return undefined;
  }

  /** Resolves to the object on the server, or to nothing if an older one is still in the way. */
  async #write(declaration: Declaration, known: AnyObject | undefined): Promise<AnyObject | undefined> {
    const { set, wait } = this.#pass;
    const { resource, reference } = declaration;
    const { action, before, after } = await this.#attempt(declaration, reference, () =>
      this.#writer.converge(declaration, known, set),
    );
    if (after && action !== 'none') this.#applied.push(reference);
    if (after || !before || !wait) return after;
    await wait('delete', [{ resource, object: before }]);
    return this.#write(declaration, undefined);
  }

  async #attempt<T>(subject: Member, reference: ManifestReference, work: () => Promise<T>): Promise<T> {
    try {
      return await (this.#pass.attempt?.(subject, work) ?? work());
    } catch (error) {
      throw blame(error, reference, this.#applied);
    }
  }
}
