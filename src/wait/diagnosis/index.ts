// Finds out why workloads and pods are not ready, from what their controllers and the kubelet wrote.
import { Scope } from '../../base/cancellation/index.js';
import { printable, shortened } from '../../base/formats/index.js';
import type { Cluster } from '../../client/cluster/index.js';
import { groupKind, type KubeObject } from '../../objects/resources/index.js';
import { groupFindings, type Diagnosis, type Finding } from './cause.js';
import { examinePod } from './pod.js';
import { Reader } from './reader.js';
import { examineDeployment, examineOwner, examineReplicaSet } from './workload.js';

export { CAUSE_CODES, type CauseCode, type Diagnosis, type WaitCause } from './cause.js';

/** The caller's time is up already, so whatever has not been read by then is left out. */
const DIAGNOSE_WITHIN_MS = 5000;
/** For more workloads than this, one list of a namespace's pods asks less of the server than a list for each. */
const MOST_NARROW_LISTS = 10;
const LONGEST_LOG_LINE = 1000;

const EXAMINERS = new Map<string, (object: never, read: Reader) => Promise<Finding[]>>([
  ['Pod', examinePod],
  ['Deployment.apps', examineDeployment],
  ['ReplicaSet.apps', examineReplicaSet],
  ['StatefulSet.apps', examineOwner],
  ['DaemonSet.apps', examineOwner],
  ['Job.batch', examineOwner],
]);

/** Whether {@link diagnose} can find anything for an object of this kind. */
export const canBeDiagnosed = (object: KubeObject): boolean => EXAMINERS.has(groupKind(object));

/** The causes of each object. It never rejects: what cannot be read explains nothing. */
export async function diagnose(
  cluster: Cluster,
  objects: readonly KubeObject[],
  { signal, logLines = 0 }: { readonly signal: AbortSignal; readonly logLines?: number | undefined },
): Promise<Map<KubeObject, Diagnosis[]>> {
  using scope = new Scope(signal);
  scope.deadline(cluster.clock, DIAGNOSE_WITHIN_MS, () => undefined);
  const read = new Reader(cluster, scope.signal, objects.length > MOST_NARROW_LISTS);

  const addLastWords = async (object: KubeObject, diagnosis: Diagnosis): Promise<Diagnosis> => {
    const { cause, run } = diagnosis;
    if (!run || logLines === 0) return diagnosis;
    const log = await read.log(object, run, logLines);
    const lastWords = {
      ...(run.terminationMessage && { terminationMessage: escaped(run.terminationMessage.trimEnd()) }),
      ...(log && { log: log.trimEnd().split(/\r?\n/).slice(-logLines).map(escaped) }),
    };
    return { ...diagnosis, cause: { ...cause, ...lastWords } };
  };
  const diagnoseOne = async (object: KubeObject): Promise<[KubeObject, Diagnosis[]]> => {
    const findings = (await EXAMINERS.get(groupKind(object))?.(object as never, read)) ?? [];
    return [object, await Promise.all(groupFindings(findings).map((one) => addLastWords(object, one)))];
  };
  return new Map(await Promise.all(objects.map(diagnoseOne)));
}

/** A container's words, in a form that a terminal only shows. */
const escaped = (text: string): string => printable(shortened(text.replaceAll('\t', '  '), LONGEST_LOG_LINE));
