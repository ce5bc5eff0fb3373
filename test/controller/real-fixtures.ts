import {
  SharedInformerFactory,
  type ConnectOptions,
  type KubeError,
  type KubeObject,
  type Resource,
} from 'kube-informers';
import { Controller, type ControllerOptions } from 'kube-informers/controller';
import type { TestContext } from 'vitest';
import { connectReal, controlPlane, freshNamespace } from '../support/real.js';

/** A namespace for one test, an administrator in it, and a way to run programs there until the test ends. */
export async function setUp({ onTestFinished }: Pick<TestContext, 'onTestFinished'>) {
  const namespace = await freshNamespace();
  const kubeConfig = controlPlane.writeKubeConfig({ namespace });
  /** Connects as a program does, with no field manager unless it names one. */
  const connect = (options: ConnectOptions = {}) => connectReal({ kubeConfig, fieldManager: undefined, ...options });

  async function run<T extends KubeObject>(resource: Resource<T>, options: ControllerOptions<T>, as?: ConnectOptions) {
    const cluster = await connect(as);
    const errors: KubeError[] = [];
    const where = options.namespaceSelector ? {} : { namespace };
    const onError = (error: KubeError) => errors.push(error);
    const running = new Controller(new SharedInformerFactory(cluster), resource, {
      ...where,
      onError,
      ...options,
    }).run();
    const stop = () => cluster.close().then(() => running);
    onTestFinished(stop);
    return { cluster, errors, stop };
  }
  return { namespace, connect, run, person: await connect({ fieldManager: 'person' }) };
}

/** The managers that have applied to an object. */
export const appliers = ({ metadata }: KubeObject) =>
  metadata.managedFields?.flatMap(({ operation, manager }) => (operation === 'Apply' ? [manager] : [])).sort();
