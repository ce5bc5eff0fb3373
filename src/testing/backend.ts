import { KubeError } from '../base/errors/index.js';
import { stringifyWithBigInts } from '../base/formats/index.js';
import { systemClock } from '../base/time/index.js';
import { CustomResourceDefinitions, Namespaces, type Resource } from '../objects/resources/index.js';
import type { Backend } from './api/handler.js';
import { builtIn } from './api/kinds.js';
import { PodLogs } from './api/pod-logs.js';
import { Registry } from './api/registry.js';
import { Failure } from './api/status.js';
import { decode } from './api/validate.js';
import { Watches } from './api/watches.js';
import { seedOf, type TestServerOptions } from './setup.js';

/** An embedded server without its ports, holding the namespaces and CRDs that the options ask for. */
export function createBackend(options: TestServerOptions): Backend {
  const { clock = systemClock, streamingLists = true, bookmarks = true, schemas = true } = options;
  const { minorVersion = streamingLists ? 34 : 29 } = options;
  const registry = new Registry(clock, { schemas });
  const create = (resource: Resource, body: object): void => {
    // The server holds only what JSON can, and `readManifests` gives the limit of an int64 as a bigint.
    const received: unknown = JSON.parse(stringifyWithBigInts(body));
    try {
      registry.create(builtIn(resource), decode(resource, received), { manager: 'kube-apiserver' });
    } catch (error) {
      throw error instanceof Failure ? new KubeError('INVALID', error.message) : error;
    }
  };
  const { namespaces, crds } = seedOf(options);
  for (const name of namespaces) create(Namespaces, { metadata: { name } });
  for (const crd of crds) create(CustomResourceDefinitions, crd);
  return {
    clock,
    minorVersion,
    registry,
    logs: new PodLogs(registry.storage, clock),
    watches: new Watches(registry.storage, clock, { streamingLists, bookmarks }),
  };
}
