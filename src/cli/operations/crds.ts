import { stringify } from 'yaml';
import { operationCrds } from '../../operations/index.js';
import type { Session } from '../session.js';

/** Prints the CRDs of a group as YAML. */
export function printCrds(group: string, { out, err }: Session): void {
  const crds = operationCrds(group);
  if (group === 'ops.crossplane.io') {
    err.warning(
      "Do not apply these CRDs to a cluster where Crossplane is installed: they would replace Crossplane's own",
    );
  }
  // kubectl reads YAML 1.1, in which more words need quotes.
  out.text(crds.map((crd) => stringify(crd, { version: '1.1', lineWidth: 0 })).join('---\n'));
}
