// Some kinds come from a controller: Gatekeeper makes a CRD from a ConstraintTemplate, and many an operator installs its
// own when it starts. Such a kind has to be waited for. But most unknown kinds are misspelt or not installed, and those
// must be refused before anything is applied. So a kind is waited for only where the other objects give a reason.
import { hasCode } from '../base/errors/index.js';
import { stringifyWithBigInts } from '../base/formats/index.js';
import type { Cluster } from '../client/cluster/index.js';
import { inOrder, type Declaration, type ManifestObject } from '../declared/index.js';
import { isBuiltIn } from '../objects/readiness/index.js';
import { groupOf } from '../objects/resources/index.js';
import type { Bundle } from './bundle.js';
import type { Patience } from './patience.js';

/** After all before it is ready, a kind gets about 30 seconds to appear. */
const RETRIES_FOR_KIND = 42;

/** A stage of a deploy. Its `awaited` objects are applied after the others are ready. */
export interface Stage {
  readonly declarations: readonly Declaration[];
  readonly awaited: readonly ManifestObject[];
}

/** Declares a bundle's objects, except for those whose kind is yet to come. */
export async function stagesOf(bundle: Bundle, cluster: Cluster, patience: Patience): Promise<Stage[]> {
  const isKnownGroup = async (group: string): Promise<boolean> =>
    bundle.ownResources.some((own) => own.group === group) ||
    patience
      .attempt(() => cluster.request(`/apis/${group}`, { signal: patience.signal }))
      .then(
        () => true,
        (error: unknown) => (hasCode(error, 'NOT_FOUND') ? false : Promise.reject(error)),
      );

  const stages: Stage[] = [];
  for (const [index, manifests] of bundle.stages.entries()) {
    const declarations: Declaration[] = [];
    const unknown = new Map<ManifestObject, unknown>();
    for (const manifest of manifests) {
      try {
        declarations.push(await bundle.declare(manifest));
      } catch (error) {
        if (!hasCode(error, 'UNKNOWN_RESOURCE') || isBuiltIn(manifest) || !groupOf(manifest).includes('.')) throw error;
        unknown.set(manifest, error);
      }
    }
    const earlier = bundle.stages.slice(0, index).flat();
    const makers = [...earlier, ...declarations.map(({ object }) => object)];
    for (const [manifest, error] of unknown) {
      const group = groupOf(manifest);
      if (makers.some((maker) => !isBuiltIn(maker) && mentions(maker.spec, manifest.kind))) continue;
      const hasInstaller = makers.some(
        ({ rules }) => mentions(rules, group) && mentions(rules, 'customresourcedefinitions'),
      );
      if (!(hasInstaller || earlier.length > 0) || (await isKnownGroup(group))) throw error;
    }
    stages.push({ declarations, awaited: [...unknown.keys()] });
  }
  const ordered = inOrder(stages.map(({ declarations }) => declarations));
  return stages.map(({ awaited }, index) => ({ declarations: ordered[index] ?? [], awaited }));
}

/** Waits for the kinds of a stage's `awaited` objects, and declares them. */
export async function declareAwaited(bundle: Bundle, { awaited }: Stage): Promise<Declaration[]> {
  const declarations: Declaration[] = [];
  for (const manifest of awaited) {
    declarations.push(
      await bundle.declare(manifest, ({ code }) => (code === 'UNKNOWN_RESOURCE' ? RETRIES_FOR_KIND : 0)),
    );
  }
  return inOrder([declarations]).flat();
}

function mentions(part: unknown, word: string): boolean {
  return stringifyWithBigInts(part ?? null).includes(JSON.stringify(word));
}
