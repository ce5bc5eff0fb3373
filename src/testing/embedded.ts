// The API server that runs in the test's own process: its storage, its two ports and its kubeconfig.
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { stringifyWithBigInts } from '../formats/index.js';
import { CustomResourceDefinitions, Namespaces, type Resource } from '../resources/index.js';
import { systemClock } from '../time/index.js';
import { handle, type Backend, type Interceptor } from './api/handler.js';
import { builtIn } from './api/kinds.js';
import { Registry } from './api/registry.js';
import { decode } from './api/validate.js';
import { Watches } from './api/watches.js';
import { Faults } from './faults.js';
import { kubeConfigText } from './kubeconfig.js';
import { Listener, type TestTls } from './listener.js';
import { NeededRights } from './rbac.js';
import type { Seed, TestServerOptions } from './setup.js';

/** The parts of an embedded test server. */
export class EmbeddedServer {
  readonly backend: Backend;
  readonly faults = new Faults();
  readonly rights: NeededRights;
  readonly listener: Listener;
  /** A second port, which no fault reaches. */
  readonly #directListener: Listener;
  readonly #tls: TestTls | undefined;
  #directory = '';
  url = '';

  constructor(options: TestServerOptions) {
    const { clock = systemClock, streamingLists = true, bookmarks = true, schemas = true } = options;
    const registry = new Registry(clock, { schemas });
    this.backend = { clock, registry, watches: new Watches(registry.storage, clock, { streamingLists, bookmarks }) };
    this.rights = new NeededRights(registry);
    const interceptor: Interceptor = {
      admit: (request, headers) => {
        this.rights.noteRequest(request, headers);
        // Caches ask for the version by themselves, which must not use up a fault that is meant for their watch.
        if (request.path !== '/version') this.faults.admit(request);
      },
      wrote: (write, headers) => this.rights.noteWrite(write, headers),
      garble: (request, frame) => this.faults.garble(request, frame),
    };
    this.listener = new Listener((...exchange) => void handle(this.backend, interceptor, ...exchange), options);
    this.#directListener = new Listener((...exchange) => void handle(this.backend, undefined, ...exchange));
    this.#tls = options.tls;
  }

  get kubeConfig(): string {
    return join(this.#directory, 'kubeconfig');
  }

  /** Creates the first objects, opens both ports and writes the kubeconfig. */
  async start({ namespaces, crds }: Seed): Promise<void> {
    for (const name of namespaces) this.#create(Namespaces, { metadata: { name } });
    for (const crd of crds) this.#create(CustomResourceDefinitions, crd);
    this.url = await this.listener.listen();
    this.#directory = await mkdtemp(join(tmpdir(), 'kube-informers-'));

    // client-node refuses an `http:` server unless it is told to skip verification.
    const plain = { 'insecure-skip-tls-verify': true };
    const trust = this.#tls ? { 'certificate-authority-data': Buffer.from(this.#tls.cert).toString('base64') } : plain;
    // Without a token, kubectl asks for a user name and a password.
    const token = 'unchecked-by-the-test-server';
    const test = { cluster: { server: this.url, ...trust }, token };
    const direct = { cluster: { server: await this.#directListener.listen(), ...plain }, token };
    await writeFile(this.kubeConfig, kubeConfigText({ test, direct }));
  }

  async close(): Promise<void> {
    await Promise.all([this.listener.close(), this.#directListener.close()]);
    if (this.#directory) await rm(this.#directory, { recursive: true, force: true });
  }

  #create(resource: Resource, body: object): void {
    // The server holds only what JSON can, and `readManifests` gives the limit of an int64 as a bigint.
    const received: unknown = JSON.parse(stringifyWithBigInts(body));
    this.backend.registry.create(builtIn(resource), decode(resource, received), { manager: 'kube-apiserver' });
  }
}
