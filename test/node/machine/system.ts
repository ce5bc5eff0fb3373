// The software of the emulated machine: Debian's kernel, containerd and runc, and the control plane's own kubelet.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { cachePath } from '../../support/binaries.js';
import { Workspace } from '../../support/workspace.js';

const PACKAGES = ['busybox-static', 'containerd', 'containernetworking-plugins', 'libc6', 'libseccomp2', 'runc'];
/** The kernel's modules, each after those that it needs. */
export const MODULES = [
  ...['virtio_ring', 'virtio', 'virtio_pci_modern_dev', 'virtio_pci_legacy_dev', 'virtio_pci'],
  ...['failover', 'net_failover', 'virtio_net', 'llc', 'stp', 'bridge', 'veth', 'overlay'],
];
/** For each folder of the machine, the files of the packages that go there. */
const CONTENTS = {
  bin: ['busybox', 'containerd', 'containerd-shim-runc-v2', 'ctr', 'runc'],
  lib: ['libc.so.6', 'libdl.so.2', 'libpthread.so.0', 'libresolv.so.2', 'libseccomp.so.2'],
  lib64: ['ld-linux-x86-64.so.2'],
  'lib/modules': MODULES.map((name) => `${name}.ko`),
  'opt/cni/bin': ['bridge', 'host-local', 'loopback'],
};

/** Two names for one image, so that a rollout has something to change. */
export const IMAGES = ['busybox:1', 'busybox:2'] as const;

const run = (cwd: string, program: string, ...args: string[]): string =>
  execFileSync(program, args, { cwd, encoding: 'utf8' });

/** The paths of a kernel and of an archive of files for it. They are built once, and then kept in the user's cache. */
export async function installSystem(): Promise<{ kernel: string; files: string }> {
  const folder = cachePath('node-1');
  if (!existsSync(folder)) {
    mkdirSync(dirname(folder), { recursive: true });
    await using workspace = new Workspace(`${folder}.partial-`);
    renameSync(build(workspace.dir), folder);
  }
  return { kernel: join(folder, 'kernel'), files: join(folder, 'files.cpio') };
}

/** Writes files beneath a folder. What is not text is written as JSON. */
export function writeFiles(folder: string, files: Record<string, string | object>): void {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), typeof content === 'string' ? content : JSON.stringify(content));
  }
}

/** A folder as an archive that the kernel unpacks when it starts. Several of them may be joined. */
export function archive(folder: string): Buffer {
  const input = readdirSync(folder, { recursive: true }).join('\n');
  return execFileSync('cpio', ['--create', '--format=newc', '--quiet'], { cwd: folder, input, maxBuffer: Infinity });
}

function build(dir: string): string {
  const find = unpackPackages(dir);
  const [root, built] = [join(dir, 'root'), join(dir, 'built')];
  for (const [folder, names] of Object.entries(CONTENTS)) {
    for (const name of names) cpSync(find(name), join(root, folder, name), { dereference: true });
  }
  writeImage(join(dir, 'image'), find('busybox'), join(root, 'opt/busybox.tar'));
  cpSync(find('vmlinuz'), join(built, 'kernel'));
  writeFileSync(join(built, 'files.cpio'), archive(root));
  return built;
}

/** Downloads and unpacks the packages, without installing them. Returns a way to find a file of theirs by its name. */
function unpackPackages(dir: string): (name: string) => string {
  const kernel = /Depends: (linux-image-\S+)/.exec(run(dir, 'apt-cache', 'depends', 'linux-image-cloud-amd64'))![1]!;
  console.error(`Downloading ${kernel} ${PACKAGES.join(' ')} with apt-get`);
  run(dir, 'apt-get', 'download', '-qq', kernel, ...PACKAGES);
  for (const file of readdirSync(dir)) run(dir, 'dpkg-deb', '--extract', file, 'debian');
  const paths = run(dir, 'find', 'debian', '-xtype', 'f', '-not', '-path', '*/share/*').trim().split('\n');
  return (name) => {
    const path = paths.find((one) => basename(one).replace(/^vmlinuz-.*/, 'vmlinuz') === name);
    if (!path) throw new Error(`The packages have no ${name}. The node is built from those of Debian 12`);
    return join(dir, path);
  };
}

/** An image of one layer that holds BusyBox. It also serves as the pods' sandbox, and so sleeps by default. */
function writeImage(dir: string, busybox: string, target: string): void {
  cpSync(busybox, join(dir, 'layer/bin/busybox'));
  mkdirSync(join(dir, 'layer/tmp'));
  const commands = run(dir, busybox, '--list').trim().split('\n');
  for (const name of commands) if (name !== 'busybox') symlinkSync('busybox', join(dir, 'layer/bin', name));
  run(dir, 'tar', '--create', '--file=layer.tar', '--directory=layer', '.');
  const digest = createHash('sha256').update(readFileSync(join(dir, 'layer.tar')));
  writeFiles(dir, {
    'manifest.json': [{ RepoTags: IMAGES, Config: 'image.json', Layers: ['layer.tar'] }],
    'image.json': {
      os: 'linux',
      architecture: 'amd64',
      rootfs: { type: 'layers', diff_ids: [`sha256:${digest.digest('hex')}`] },
      config: { Cmd: ['sleep', '365d'], Env: ['PATH=/bin'] },
    },
  });
  run(dir, 'tar', '--create', `--file=${target}`, 'manifest.json', 'image.json', 'layer.tar');
}
