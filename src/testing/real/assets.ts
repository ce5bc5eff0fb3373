import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { show } from '../../base/arguments/index.js';
import { KubeError } from '../../base/errors/index.js';
import type { RealServerOptions } from './options.js';

const HOW_TO_GET = `Get them in one of these ways (only the second includes kube-controller-manager):
  export KUBEBUILDER_ASSETS=$(go run sigs.k8s.io/controller-runtime/tools/setup-envtest@latest use -p path)
  micromamba create -p ~/kubernetes -c conda-forge kubernetes-server etcd && export KUBEBUILDER_ASSETS=~/kubernetes/bin`;

/** The folder of a control plane's binaries. Throws, and says how to get them, if any is missing. */
export function findAssets({ assets = process.env.KUBEBUILDER_ASSETS, controllers = [] }: RealServerOptions): string {
  const needed = ['etcd', 'kube-apiserver', ...(controllers.length > 0 ? ['kube-controller-manager'] : [])];
  const refuse = (problem: string): KubeError =>
    new KubeError('INVALID_CONFIG', `A real test server needs ${needed.join(', ')}, but ${problem}. ${HOW_TO_GET}`);
  if (!assets) throw refuse('KUBEBUILDER_ASSETS names no folder');

  const suffix = process.platform === 'win32' ? '.exe' : '';
  const missing = needed.filter((program) => !existsSync(join(assets, program + suffix)));
  if (missing.length > 0) throw refuse(`the folder ${show(assets)} has no ${missing.join(', ')}`);
  return resolve(assets);
}
