// A real node for a control plane: the kubelet, containerd and runc, in a machine that QEMU emulates. The machine has its
// own kernel, so it needs no privilege and changes nothing here. It reaches the API server, and nothing else.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { freePort } from '../../../src/testing/real/control-plane.js';
import { kubeConfigText } from '../../support/access.js';
import { which } from '../../support/binaries.js';
import { startControlPlane, type ControlPlane } from '../../support/control-plane.js';
import { until } from '../../support/until.js';
import { Workspace } from '../../support/workspace.js';
import { archive, IMAGES, installSystem, MODULES, writeFiles } from './system.js';

export { IMAGES };

/** Images that cannot be pulled, each for another reason. Their registries are on the machine's own loopback. */
export const BAD_IMAGES = {
  notFound: 'localhost:5000/web:1',
  denied: 'localhost:5001/web:1',
  unreachable: 'localhost:5002/web:1',
  slow: 'localhost:5003/web:1',
};

/** An emulated machine is slow. With more pods at once than this, probes time out and statuses come late. */
export const MOST_PODS = 3;

/** The API server finds a kubelet by the name of its node, and this one's port is forwarded from loopback. */
export const NODE_NAME = 'localhost';
const NODE_PATH = `/api/v1/nodes/${NODE_NAME}`;
/** The machine's network is the start of the range of Services, so that pods find the API server where they expect it. */
const NETWORK = '10.96.0.0/24';
const API_SERVER_IP = '10.96.0.1';
const NODE_IP = '10.96.0.20';
const QEMU = 'qemu-system-x86_64';
const KERNEL_FLAGS = [
  'console=ttyS0 loglevel=3 panic=-1',
  // For speed. The emulator translates a program anew for each address that it is loaded at, and timers cost it dearly.
  'norandmaps highres=off tsc=reliable mitigations=off',
];

/** A control plane with its controllers, a scheduler and one node. */
export interface RealNode {
  readonly controlPlane: ControlPlane;
  /** Kills every process of the node, containers included, and starts it again with its disk, as a reboot does. */
  reboot(): Promise<void>;
  /** Ends the node and the control plane. They also end with this process. */
  stop(): Promise<void>;
}

/**
 * Starts a control plane and a node, and resolves once pods can run. The node has the {@link IMAGES}, and
 * serves logs. No Service is routed but the API server's, and there is no DNS.
 */
export async function startNode(): Promise<RealNode> {
  const missing = [QEMU, 'socat', 'cpio', 'apt-get'].filter((program) => !which(program));
  if (missing.length > 0) {
    throw new Error(`Not on PATH: ${missing.join(', ')}. On Debian 12: apt-get install qemu-system-x86 socat cpio`);
  }
  const system = await installSystem();
  const controlPlane = await startControlPlane({ controllers: true });
  const workspace = new Workspace(join(tmpdir(), 'kube-informers-node-'));
  const ports = { kubelet: await freePort(), reset: await freePort() };

  const [own, initrd] = [join(workspace.dir, 'files'), join(workspace.dir, 'initrd')];
  writeFiles(join(own, 'etc'), settings(controlPlane, ports));
  cpSync(join(import.meta.dirname, 'init'), join(own, 'init'));
  cpSync(join(controlPlane.bin, 'kubelet'), join(own, 'bin/kubelet'));
  writeFileSync(initrd, Buffer.concat([readFileSync(system.files), archive(own)]));

  const network = [
    `user,model=virtio-net-pci,restrict=on,ipv6=off,net=${NETWORK}`,
    `guestfwd=tcp:${API_SERVER_IP}:443-cmd:socat STDIO TCP:${new URL(controlPlane.url).host}`,
    ...Object.values(ports).map((port) => `hostfwd=tcp:127.0.0.1:${port}-${NODE_IP}:${port}`),
  ];
  const machine = workspace.start(QEMU, [
    ...['-accel', 'tcg', '-m', '3G', '-nodefaults', '-no-reboot', '-display', 'none', '-serial', 'stdio'],
    ...['-kernel', system.kernel, '-initrd', initrd, '-append', KERNEL_FLAGS.join(' ')],
    ...['-nic', network.join(), '-global', 'virtio-net-pci.romfile='],
  ]);
  const schedulerFlags = [`--kubeconfig=${controlPlane.kubeConfig}`, '--secure-port=0', '--leader-elect=false'];
  workspace.start(join(controlPlane.bin, 'kube-scheduler'), schedulerFlags);

  await until('the node to be ready', async () => {
    if (!machine.isRunning()) throw new Error(`The machine has stopped:\n${machine.tail()}`);
    const node = await controlPlane.request('GET', NODE_PATH).catch(() => undefined);
    return node?.status.conditions.some(({ reason }: { reason: string }) => reason === 'KubeletReady');
  });
  // A new node is tainted as not ready, and the controller that would lift that does not run.
  await controlPlane.request('PATCH', NODE_PATH, { spec: { taints: null } });

  return {
    controlPlane,
    reboot: async () => void (await once(connect(ports.reset, '127.0.0.1').resume(), 'close')),
    stop: () => workspace.close().then(() => controlPlane.stop()),
  };
}

/** The files of the machine's /etc. */
function settings({ caFile, token }: ControlPlane, ports: { kubelet: number; reset: number }) {
  const addresses = { subnet: NETWORK, gateway: NODE_IP, rangeStart: '10.96.0.32', rangeEnd: '10.96.0.254' };
  return {
    'node.env': `NODE_IP=${NODE_IP}\nRESET_PORT=${ports.reset}\n`,
    modules: MODULES.join('\n'),
    hosts: '127.0.0.1 localhost\n',
    passwd: 'root:x:0:0:root:/:/bin/sh\n',
    'resolv.conf': '',
    'os-release': 'PRETTY_NAME="Test node"\n',
    'machine-id': randomBytes(16).toString('hex'),
    'private-registry.conf': `/:somebody:${randomBytes(8).toString('hex')}\n`,
    'apiserver.crt': readFileSync(caFile, 'utf8'),
    kubeconfig: kubeConfigText(`https://${API_SERVER_IP}`, '/etc/apiserver.crt', { kubelet: { token } }),
    'containerd.toml': [
      'version = 2',
      '[plugins."io.containerd.grpc.v1.cri"]',
      'disable_apparmor = true',
      `sandbox_image = "${IMAGES[0]}"`,
    ].join('\n'),
    'cni/net.d/bridge.conf': {
      cniVersion: '1.0.0',
      name: 'pods',
      type: 'bridge',
      bridge: 'pods',
      ipam: { type: 'host-local', ranges: [[addresses]] },
    },
    'kubelet.json': {
      apiVersion: 'kubelet.config.k8s.io/v1beta1',
      kind: 'KubeletConfiguration',
      containerRuntimeEndpoint: 'unix:///run/containerd/containerd.sock',
      port: ports.kubelet,
      // The API server has no certificate to show.
      authentication: { anonymous: { enabled: true }, webhook: { enabled: false } },
      authorization: { mode: 'AlwaysAllow' },
      // A registry that never answers must not hold up the other pulls.
      serializeImagePulls: false,
      // The machine has neither a real disk nor iptables.
      evictionHard: { 'memory.available': '0%' },
      localStorageCapacityIsolation: false,
      makeIPTablesUtilChains: false,
    },
  };
}
