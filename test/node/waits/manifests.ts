import { IMAGES } from '../machine/index.js';
import type { Manifest } from './stage.js';

export const SERVERS = ['Deployment', 'StatefulSet', 'DaemonSet'] as const;
export const KINDS = [...SERVERS, 'Job'] as const;
export type Kind = (typeof KINDS)[number];

/** The name of every scenario's workload. */
export const NAME = 'web';

/** What a workload has besides the defaults: in its container, in its pods' spec, and in its own. */
export interface Parts {
  readonly container?: object;
  readonly pod?: object;
  readonly spec?: object;
}

/** The command of a container that runs a shell script. */
export const script = (text: string) => ({ command: ['sh', '-c', text] });

/** A workload with one pod, which sleeps. That of a Job ends at once. */
export function workload(kind: Kind, { container, pod, spec }: Parts = {}): Manifest {
  const labels = { app: NAME };
  const isJob = kind === 'Job';
  const template = {
    metadata: { labels },
    spec: {
      containers: [{ name: 'app', image: IMAGES[0], ...(isJob && script('true')), ...container }],
      restartPolicy: isJob ? 'OnFailure' : 'Always',
      terminationGracePeriodSeconds: 1,
      // Setting up a pod's own network is much of the time that it takes to start.
      hostNetwork: true,
      // The node has no cluster DNS, and warns of that under the default policy.
      dnsPolicy: 'Default',
      ...pod,
    },
  };
  return {
    apiVersion: isJob ? 'batch/v1' : 'apps/v1',
    kind,
    metadata: { name: NAME },
    spec: { template, ...(!isJob && { selector: { matchLabels: labels } }), ...spec },
  };
}

/** An object of the core group. */
export const core = (kind: string, name: string, rest: object = {}): Manifest => ({
  apiVersion: 'v1',
  kind,
  metadata: { name },
  ...rest,
});
