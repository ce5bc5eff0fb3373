// From a script's manifests to the engine's declarations. What can be refused without trying a write is refused here.
import { checkArgument, is, show, type Rule } from '../base/arguments/index.js';
import { KubeError } from '../base/errors/index.js';
import { isObject } from '../base/formats/index.js';
import type { Cluster } from '../client/cluster/index.js';
import {
  blame,
  declare,
  definedBy,
  referenceTo,
  type Declaration,
  type ManifestObject,
  type ManifestReference,
  type ObjectSet,
} from '../declared/index.js';
import type { Resource } from '../objects/resources/index.js';
import { whyNotInstalled } from './helm.js';
import { sourceOf } from './objects.js';
import type { Patience } from './patience.js';

const isManifest: Rule = {
  expected: 'an object with apiVersion, kind and metadata',
  test: (value) => isObject(value) && [value.apiVersion, value.kind].every(is.string.test) && isObject(value.metadata),
};

/** Where a bundle's objects go. */
interface Destination {
  readonly cluster: Cluster;
  readonly patience: Patience;
  /** The caller's choice, which an object may not contradict. */
  readonly namespace: string | undefined;
  readonly set?: ObjectSet;
}

/** The manifests of one call. */
export class Bundle {
  readonly #destination: Destination;
  /** What its own CRDs define, which the server may not know yet. */
  readonly ownResources: readonly Resource[];
  /** Without the skipped ones. */
  readonly stages: readonly (readonly ManifestObject[])[];
  /** The hooks of a chart that an install would not create. */
  readonly skipped: readonly ManifestReference[];

  constructor(stages: readonly unknown[], destination: Destination) {
    for (const stage of stages) checkArgument('manifests', stage, is.array);
    for (const manifest of stages.flat()) checkArgument('Each manifest', manifest, isManifest);
    const all = stages.flat() as ManifestObject[];
    const hooks = all.filter(whyNotInstalled);
    const hasOnlyHooks = hooks.length > 0 && hooks.length === all.length;
    if (hasOnlyHooks && destination.set) {
      const problem = 'There are only Helm hooks, and deploying those would delete the rest of the set';
      throw new KubeError('INVALID_ARGUMENT', `${problem}. Use applyAll or kubectl apply for them`);
    }
    // Whoever applies nothing but hooks means them.
    const skipped = hasOnlyHooks ? [] : hooks;
    this.#destination = destination;
    this.stages = (stages as ManifestObject[][]).map((stage) => stage.filter((one) => !skipped.includes(one)));
    this.skipped = skipped.map((hook) => referenceTo(hook, sourceOf(hook)));
    this.ownResources = this.stages.flat().flatMap(definedBy);
  }

  /** Finds an object's resource and namespace. Rejects with an `ApplyError`. */
  async declare(manifest: ManifestObject, retriesFor?: (error: KubeError) => number): Promise<Declaration> {
    const { cluster, patience, namespace, set } = this.#destination;
    const { apiVersion, kind, metadata } = manifest;
    const source = sourceOf(manifest);
    try {
      const resource =
        this.ownResources.find((own) => own.apiVersion === apiVersion && own.kind === kind) ??
        (await patience.attempt(() => cluster.resolve({ apiVersion, kind }, { signal: patience.signal }), retriesFor));
      if (resource.namespaced && namespace !== undefined && (metadata.namespace ?? namespace) !== namespace) {
        const problem = `It states another namespace than the ${show(namespace)} that was asked for`;
        throw new KubeError('INVALID_ARGUMENT', `${problem}. Leave out one of the two`);
      }
      return declare(manifest, { resource, namespace: namespace ?? cluster.namespace, set, source });
    } catch (error) {
      throw blame(error, referenceTo(manifest, source));
    }
  }
}
