// What the fields of a status say, and how that is weighed when they disagree.
import { oneLine } from '../../../base/formats/index.js';
import { unknown, waiting, type Readiness } from '../verdict.js';

/** What one field says. A `doubt` and a `hint` speak against the object, but are also seen on objects that are well. */
export interface Evidence {
  readonly state: Readiness['state'] | 'doubt' | 'hint';
  readonly message: string;
}

/** Makes evidence of one sort. */
export type Says = (message: string) => Evidence;

/** Weak evidence against. */
export const doubt: Says = (message) => ({ state: 'doubt', message });

/** The weakest evidence against, which counts only when there is no other evidence at all. */
export const hint: Says = (message) => ({ state: 'hint', message });

/** What a service does its work without. */
const SIDE_MATTER = /backup|monitor|metric|telemetry|alerting|dashboard/i;

/** Weakens the evidence against in a field or condition that is about a side matter, such as a database's backups. */
export function weakenSideMatter(evidence: Evidence, name: string, kind: string): Evidence {
  const matter = SIDE_MATTER.exec(name)?.[0].toLowerCase();
  const isAside = matter !== undefined && !kind.toLowerCase().includes(matter);
  return isAside && evidence.state === 'waiting' ? doubt(evidence.message) : evidence;
}

/** The verdict, if there is any evidence. A doubt holds an object back only while nothing speaks for it. */
export function weigh(evidence: readonly Evidence[]): Readiness | undefined {
  const first = (state: Readiness['state']): Readiness | undefined =>
    evidence.find((one): one is Readiness => one.state === state);
  const decisive = first('failed') ?? first('waiting') ?? first('unknown');
  const [inFavour, against] = [first('ready'), evidence.find(({ state }) => state === 'doubt')];
  const hinted = evidence.find(({ state }) => state === 'hint');
  if (decisive || !against) return decisive ?? inFavour ?? (hinted && waiting(hinted.message));
  return inFavour ? unknown(oneLine(`${against.message}, but ${inFavour.message}`)) : waiting(against.message);
}
