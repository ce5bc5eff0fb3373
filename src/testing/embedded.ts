// The API server that runs in the test's own process: its storage, its two ports and its kubeconfig.
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { handle, type Backend, type Interceptor } from './api/handler.js';
import { createBackend } from './backend.js';
import { Faults } from './faults.js';
import { embeddedEntrance, kubeConfigText } from './kubeconfig.js';
import { Listener, type TestTls } from './listener.js';
import { NeededRights } from './rbac.js';
import type { TestServerOptions } from './setup.js';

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
    this.backend = createBackend(options);
    this.rights = new NeededRights(this.backend.registry);
    const interceptor: Interceptor = {
      admit: (request, headers) => {
        this.rights.noteRequest(request, headers);
        // Caches ask for the version by themselves, which must not use up a fault that is meant for their watch.
        if (request.path !== '/version') this.faults.admit(request);
      },
      wrote: (write, headers) => this.rights.noteWrite(write, headers),
      garble: (request, frame) => this.faults.garble(request, frame),
    };
    this.listener = new Listener((...exchange) => void handle(this.backend, interceptor, ...exchange), options.tls);
    this.#directListener = new Listener((...exchange) => void handle(this.backend, {}, ...exchange));
    this.#tls = options.tls;
  }

  get kubeConfig(): string {
    return join(this.#directory, 'kubeconfig');
  }

  /** Opens both ports and writes the kubeconfig. */
  async start(): Promise<void> {
    this.url = await this.listener.listen();
    this.#directory = await mkdtemp(join(tmpdir(), 'kube-informers-'));
    const test = embeddedEntrance(this.url, this.#tls?.cert);
    const direct = embeddedEntrance(await this.#directListener.listen());
    await writeFile(this.kubeConfig, kubeConfigText({ test, direct }));
  }

  async close(): Promise<void> {
    await Promise.all([this.listener.close(), this.#directListener.close()]);
    if (this.#directory) await rm(this.#directory, { recursive: true, force: true });
  }
}
