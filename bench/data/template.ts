// A running pod as kube-apiserver serves it, with its defaults and managedFields. `<name>` is a slot for a string, and
// `<#name>` one for a number.

const probe = (path: string) => ({
  httpGet: { path, port: 'web', scheme: 'HTTP' },
  initialDelaySeconds: 10,
  timeoutSeconds: 1,
  periodSeconds: 15,
  successThreshold: 1,
  failureThreshold: 3,
});

const metadata = {
  labels: {
    app: '<app>',
    'app.kubernetes.io/part-of': '<namespace>',
    component: '<role>',
    'pod-template-hash': '<hash>',
  },
  annotations: {
    'checksum/settings': '<checksum>',
    'metrics.example.com/path': '/metrics',
    'metrics.example.com/port': '9102',
  },
  ownerReferences: [
    {
      apiVersion: 'apps/v1',
      kind: 'ReplicaSet',
      name: '<app>-<hash>',
      uid: '<owner>',
      controller: true,
      blockOwnerDeletion: true,
    },
  ],
};

const token = [
  { serviceAccountToken: { expirationSeconds: 3607, path: 'token' } },
  { configMap: { name: 'kube-root-ca.crt', items: [{ key: 'ca.crt', path: 'ca.crt' }] } },
];

const spec = {
  volumes: [
    { name: 'settings', configMap: { name: '<app>-settings', defaultMode: 420 } },
    { name: 'kube-api-access-<volume>', projected: { sources: token, defaultMode: 420 } },
  ],
  containers: [
    {
      name: 'server',
      image: 'images.example.com/<namespace>/<app>:<tag>',
      ports: [
        { name: 'web', containerPort: 8000, protocol: 'TCP' },
        { name: 'metrics', containerPort: 9102, protocol: 'TCP' },
      ],
      env: [
        { name: 'APP_NAME', value: '<app>' },
        { name: 'LOG_FORMAT', value: 'json' },
        { name: 'QUEUE_ADDRESS', value: 'queue-<queue>.infra.svc' },
        { name: 'NODE_NAME', valueFrom: { fieldRef: { apiVersion: 'v1', fieldPath: 'spec.nodeName' } } },
      ],
      resources: { limits: { memory: '768Mi' }, requests: { cpu: '<cpu>m', memory: '384Mi' } },
      volumeMounts: [
        { name: 'settings', mountPath: '/etc/server' },
        {
          name: 'kube-api-access-<volume>',
          readOnly: true,
          mountPath: '/var/run/secrets/kubernetes.io/serviceaccount',
        },
      ],
      livenessProbe: probe('/live'),
      readinessProbe: probe('/ready'),
      terminationMessagePath: '/dev/termination-log',
      terminationMessagePolicy: 'File',
      imagePullPolicy: 'IfNotPresent',
    },
  ],
  restartPolicy: 'Always',
  terminationGracePeriodSeconds: 30,
  dnsPolicy: 'ClusterFirst',
  serviceAccountName: 'default',
  serviceAccount: 'default',
  nodeName: 'worker-<node>',
  securityContext: {},
  schedulerName: 'default-scheduler',
  enableServiceLinks: true,
};

/** What admission adds, and so no manager owns. */
const admitted = {
  tolerations: ['not-ready', 'unreachable'].map((taint) => ({
    key: `node.kubernetes.io/${taint}`,
    operator: 'Exists',
    effect: 'NoExecute',
    tolerationSeconds: 300,
  })),
  priority: 0,
  preemptionPolicy: 'PreemptLowerPriority',
};

const status = {
  phase: 'Running',
  conditions: ['PodReadyToStartContainers', 'Initialized', 'Ready', 'ContainersReady', 'PodScheduled'].map((type) => ({
    type,
    status: 'True',
    lastProbeTime: null,
    lastTransitionTime: type.endsWith('Ready') ? '<started>' : '<created>',
  })),
  hostIP: '<hostIP>',
  podIP: '<podIP>',
  podIPs: [{ ip: '<podIP>' }],
  startTime: '<created>',
  containerStatuses: [
    {
      name: 'server',
      state: { running: { startedAt: '<started>' } },
      lastState: {},
      ready: true,
      restartCount: '<#restarts>',
      image: 'images.example.com/<namespace>/<app>:<tag>',
      imageID: 'images.example.com/<namespace>/<app>@sha256:<digest>',
      containerID: 'containerd://<container>',
      started: true,
    },
  ],
};

/** The lists that the schema merges item by item, with the fields that tell their items apart. */
const LIST_KEYS: Record<string, string[]> = {
  ownerReferences: ['uid'],
  volumes: ['name'],
  containers: ['name'],
  ports: ['containerPort', 'protocol'],
  env: ['name'],
  volumeMounts: ['mountPath'],
  conditions: ['type'],
  podIPs: ['ip'],
};

/** The set of a value's fields, in the form that managedFields holds. */
function fieldsOf(value: unknown, name = ''): object {
  if (typeof value !== 'object' || value === null) return {};
  const keys = LIST_KEYS[name];
  const fields = Array.isArray(value)
    ? (keys ? value : []).map((item) => [
        `k:${JSON.stringify(item, keys)}`,
        name === 'ownerReferences' ? {} : fieldsOf(item),
      ])
    : Object.entries(value).map(([key, part]) => [`f:${key}`, key === 'fieldRef' ? {} : fieldsOf(part, key)]);
  fields.sort(([a], [b]) => (a! < b! ? -1 : 1));
  const isAlwaysThere = ['metadata', 'spec', 'status', 'containers'].includes(name);
  return Object.fromEntries(fields.length === 0 || isAlwaysThere ? fields : [['.', {}], ...fields]);
}

const managed = (manager: string, time: string, parts: object) => ({
  manager,
  operation: 'Update',
  apiVersion: 'v1',
  time,
  fieldsType: 'FieldsV1',
  fieldsV1: Object.fromEntries(Object.entries(parts).map(([name, part]) => [`f:${name}`, fieldsOf(part, name)])),
});

/** The pod's JSON, with its slots still open. */
export const POD_TEMPLATE = JSON.stringify({
  kind: 'Pod',
  apiVersion: 'v1',
  metadata: {
    name: '<name>',
    namespace: '<namespace>',
    uid: '<uid>',
    resourceVersion: '<version>',
    generation: 1,
    creationTimestamp: '<created>',
    ...metadata,
    managedFields: [
      managed('kube-controller-manager', '<created>', { metadata, spec }),
      { ...managed('kubelet', '<started>', { status }), subresource: 'status' },
    ],
  },
  spec: { ...spec, ...admitted },
  status: { ...status, qosClass: 'Burstable' },
}).replace(/"<#(\w+)>"/g, '<$1>');
