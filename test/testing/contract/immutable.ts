import { expect, test } from 'vitest';
import { uniqueName } from '../../support/access.js';
import type { Json, Wire } from '../wire.js';
import { freshPaths, named, pod } from './fixtures.js';

const labels = { app: 'a', tier: 'web' };
const workload = {
  selector: { matchLabels: { app: 'a' } },
  template: { metadata: { labels }, spec: pod('a').spec },
};
const job = { template: { spec: pod('a', { restartPolicy: 'Never' }).spec } };
const claim = { accessModes: ['ReadWriteOnce'], storageClassName: 'none', resources: { requests: { storage: '2Gi' } } };
const roleRef = { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'none' };

const otherSelector = { spec: { selector: { matchLabels: labels } } };
const otherImage = { containers: [{ name: 'app', image: 'app:2' }] };
const inTemplate = (spec: Json) => ({ spec: { template: { spec } } });

/** A collection, an object, the patches that are refused with the field that is blamed, and a patch that is not. */
const KINDS: [path: string, object: Json, refused: [patch: Json, field: string][], allowed: Json][] = [
  ['apps/v1/deployments', { spec: workload }, [[otherSelector, 'spec.selector']], inTemplate(otherImage)],
  ['apps/v1/daemonsets', { spec: workload }, [[otherSelector, 'spec.selector']], inTemplate(otherImage)],
  ['apps/v1/replicasets', { spec: workload }, [[otherSelector, 'spec.selector']], { spec: { replicas: 0 } }],
  [
    'apps/v1/statefulsets',
    { spec: { ...workload, replicas: 0, serviceName: 'a' } },
    [
      [otherSelector, 'spec'],
      [{ spec: { serviceName: 'b' } }, 'spec'],
      [{ spec: { podManagementPolicy: 'Parallel' } }, 'spec'],
      [{ spec: { volumeClaimTemplates: [named('data', {}, { spec: claim })] } }, 'spec'],
    ],
    { spec: { podManagementPolicy: 'OrderedReady', volumeClaimTemplates: [], template: { spec: otherImage } } },
  ],
  [
    'batch/v1/jobs',
    { spec: job },
    [
      [inTemplate(otherImage), 'spec.template'],
      [inTemplate({ nodeSelector: labels }), 'spec.template'],
      [{ spec: { completions: 2 } }, 'spec.completions'],
    ],
    { spec: { parallelism: 0, completions: 1 } },
  ],
  [
    'batch/v1/jobs',
    { spec: { ...job, suspend: true } },
    [[inTemplate(otherImage), 'spec.template']],
    inTemplate({ nodeSelector: labels }),
  ],
  [
    'v1/pods',
    { spec: pod('a', { nodeName: 'one' }).spec },
    [
      [{ spec: { containers: [{ name: 'app', image: 'app:1', args: ['x'] }] } }, 'spec'],
      [{ spec: { nodeName: 'two' } }, 'spec'],
    ],
    { spec: { ...otherImage, activeDeadlineSeconds: 60 } },
  ],
  [
    'v1/services',
    { spec: { ports: [{ port: 80 }] } },
    [[{ spec: { clusterIP: 'None' } }, 'spec.clusterIPs[0]']],
    { spec: { ports: [{ port: 81 }] } },
  ],
  [
    'v1/persistentvolumeclaims',
    { spec: claim },
    [
      [{ spec: { storageClassName: 'other' } }, 'spec'],
      [{ spec: { accessModes: ['ReadWriteMany'] } }, 'spec'],
      [{ spec: { resources: { requests: { storage: '2000M' } } } }, 'spec'],
    ],
    { spec: { volumeName: 'one', volumeMode: 'Filesystem' } },
  ],
  ['v1/secrets', {}, [[{ type: 'example.com/other' }, 'type']], { type: 'Opaque', stringData: { a: 'b' } }],
  [
    'rbac.authorization.k8s.io/v1/rolebindings',
    { roleRef },
    [[{ roleRef: { name: 'other' } }, 'roleRef']],
    { subjects: [{ kind: 'User', name: 'ada' }] },
  ],
  [
    'discovery.k8s.io/v1/endpointslices',
    { addressType: 'IPv4', endpoints: [] },
    [[{ addressType: 'IPv6' }, 'addressType']],
    { ports: [{ port: 80 }] },
  ],
  [
    'storage.k8s.io/v1/storageclasses',
    { provisioner: 'example.com/a' },
    [
      [{ provisioner: 'example.com/b' }, 'provisioner'],
      [{ parameters: { a: 'b' } }, 'parameters'],
      [{ volumeBindingMode: 'WaitForFirstConsumer' }, 'volumeBindingMode'],
    ],
    { allowVolumeExpansion: true, reclaimPolicy: 'Delete' },
  ],
];

export function immutableContract(api: Wire): void {
  test.for(KINDS)('of %s (%#)', async ([kind, object, refused, allowed]) => {
    const { namespace } = await freshPaths(api);
    const scope = kind.startsWith('storage') ? '/' : `/namespaces/${namespace}/`;
    const collection = `${kind.startsWith('v1') ? '/api' : '/apis'}/${kind.replace(/\/(?=\w+$)/, scope)}`;
    const { name } = (await api.post(collection, named(uniqueName('a'), {}, object))).metadata;
    for (const [patch, field] of refused) {
      const { code, details } = await api.patch(`${collection}/${name}`, patch).catch((error) => error);
      expect([patch, code, details?.causes[0].field]).toEqual([patch, 422, field]);
    }
    await api.patch(`${collection}/${name}`, allowed);
  });
}
