import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createSecureServer, type Http2ServerResponse } from 'node:http2';
import type { AddressInfo, Socket } from 'node:net';
import { join } from 'node:path';
import type { Writable } from 'node:stream';
import { kubeConfigText, uniqueName } from '../../test/support/access.js';
import type { CertificateFiles } from '../../test/support/certificates.js';
import { until } from '../../test/support/until.js';
import type { Pod } from '../data/pods.js';

const PODS_PER_WRITE = 16;
const END_OF_EVENT = Buffer.from('}\n');
const COMMA = Buffer.from(',');

/**
 * Serves pods that were serialized in advance, to one client, as fast as it reads them. Like kube-apiserver, it speaks
 * HTTP/2 and HTTP/1.1 over TLS, and both lists and streams. It neither pages nor compresses.
 */
export class ReplayServer implements AsyncDisposable {
  readonly kubeConfig: string;
  #pods: readonly Pod[];
  #version: number;
  readonly #server;
  readonly #sockets = new Set<Socket>();
  /** The watch that is waiting for events. */
  #watch: Writable | undefined;
  /** Runs when all of a list but its end has been sent. */
  #beforeEnd: (() => Promise<void>) | undefined;

  /** Its version starts at the number of pods, and each event takes the next. */
  static async start(pods: readonly Pod[], tls: CertificateFiles): Promise<ReplayServer> {
    const replay = new ReplayServer(pods, tls);
    await once(replay.#server.listen(0, '127.0.0.1'), 'listening');
    const url = `https://127.0.0.1:${(replay.#server.address() as AddressInfo).port}`;
    writeFileSync(replay.kubeConfig, kubeConfigText(url, tls.cert, { bench: { token: 'bench' } }));
    return replay;
  }

  private constructor(pods: readonly Pod[], { cert, key }: CertificateFiles) {
    this.#pods = pods;
    this.#version = pods.length;
    this.kubeConfig = join(cert, '..', uniqueName('kubeconfig'));
    this.#server = createSecureServer({ cert: readFileSync(cert), key: readFileSync(key), allowHTTP1: true })
      .on('secureConnection', (socket) => this.#sockets.add(socket))
      .on('request', (request, response) => void this.#answer(new URL(request.url, 'https://127.0.0.1'), response));
  }

  /** Sends an event for each pod on the client's watch. */
  async send(type: 'MODIFIED' | 'DELETED', pods: readonly Pod[]): Promise<void> {
    await writeEvents(await this.#openWatch(), type, pods);
    this.#version += pods.length;
  }

  /** Expires the client's watch, and resolves when it has been sent `pods` as a list and is watching. */
  async forceRelist(pods: readonly Pod[], beforeEnd?: () => Promise<void>): Promise<void> {
    const watch = await this.#openWatch();
    [this.#watch, this.#pods, this.#beforeEnd] = [undefined, pods, beforeEnd];
    const status = { kind: 'Status', apiVersion: 'v1', metadata: {}, status: 'Failure', reason: 'Expired', code: 410 };
    watch.end(`${JSON.stringify({ type: 'ERROR', object: { ...status, message: 'too old resource version' } })}\n`);
    await this.#openWatch();
  }

  async [Symbol.asyncDispose](): Promise<void> {
    for (const socket of this.#sockets) socket.destroy();
    await new Promise((resolve) => this.#server.close(resolve));
  }

  async #openWatch(): Promise<Writable> {
    await until('the contender to watch', () => this.#watch);
    return this.#watch!;
  }

  async #answer({ pathname, searchParams }: URL, response: Http2ServerResponse): Promise<void> {
    if (pathname !== '/api/v1/pods') return void response.writeHead(404).end();
    // An empty write sends the headers over either protocol.
    response.writeHead(200, { 'content-type': 'application/json' }).write('');
    if (!searchParams.has('watch')) return this.#list(response);
    if (searchParams.has('sendInitialEvents')) await this.#stream(response);
    this.#watch = response.on('close', () => this.#watch === response && (this.#watch = undefined));
  }

  async #list(response: Writable): Promise<void> {
    const pods = this.#pods;
    response.write(`{"kind":"PodList","apiVersion":"v1","metadata":{"resourceVersion":"${this.#version}"},"items":[`);
    await writeAll(response, pods, (pod) => (pod === pods[0] ? [pod.json] : [COMMA, pod.json]));
    await this.#beforeEnd?.();
    response.end(']}\n');
  }

  async #stream(response: Writable): Promise<void> {
    await writeEvents(response, 'ADDED', this.#pods);
    await this.#beforeEnd?.();
    const metadata = { resourceVersion: `${this.#version}`, annotations: { 'k8s.io/initial-events-end': 'true' } };
    response.write(`${JSON.stringify({ type: 'BOOKMARK', object: { kind: 'Pod', apiVersion: 'v1', metadata } })}\n`);
  }
}

function writeEvents(response: Writable, type: string, pods: readonly Pod[]): Promise<void> {
  const start = Buffer.from(`{"type":"${type}","object":`);
  return writeAll(response, pods, (pod) => [start, pod.json, END_OF_EVENT]);
}

async function writeAll(response: Writable, pods: readonly Pod[], partsOf: (pod: Pod) => Buffer[]): Promise<void> {
  for (let first = 0; first < pods.length; first += PODS_PER_WRITE) {
    const chunk = Buffer.concat(pods.slice(first, first + PODS_PER_WRITE).flatMap(partsOf));
    await new Promise((resolve) => response.write(chunk, resolve));
  }
}
