import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createSecureServer, type Http2ServerRequest, type Http2ServerResponse } from 'node:http2';
import type { AddressInfo, Socket } from 'node:net';
import { join } from 'node:path';
import type { Writable } from 'node:stream';
import { kubeConfigText, uniqueName } from '../../test/support/access.js';
import type { CertificateFiles } from '../../test/support/certificates.js';
import { encodeEvent, encodeList, encodeObject, PROTOBUF } from '../../test/support/protobuf.js';
import { until } from '../../test/support/until.js';
import type { Pod } from '../data/pods.js';

const ITEMS_PER_WRITE = 16;
const END_OF_EVENT = Buffer.from('}\n');
const COMMA = Buffer.from(',');
const POD = { kind: 'Pod', apiVersion: 'v1' };

/** How a response is written. */
interface Format {
  readonly contentType: string;
  /** The parts of a list, of which the last is its end. */
  list(pods: readonly Pod[], resourceVersion: string): Buffer[];
  podEvent(type: string, pod: Pod): Buffer[];
  event(type: string, object: object): Buffer;
}

const AS_JSON: Format = {
  contentType: 'application/json',
  list: (pods, version) => [
    Buffer.from(`{"kind":"PodList","apiVersion":"v1","metadata":{"resourceVersion":"${version}"},"items":[`),
    ...pods.flatMap((pod) => [COMMA, pod.json]).slice(1),
    Buffer.from(']}\n'),
  ],
  podEvent: (type, pod) => [Buffer.from(`{"type":"${type}","object":`), pod.json, END_OF_EVENT],
  event: (type, object) => Buffer.from(`${JSON.stringify({ type, object })}\n`),
};

const encoded = new WeakMap<Pod, Buffer>();
function protobufOf(pod: Pod): Buffer {
  if (!encoded.has(pod)) encoded.set(pod, encodeObject(JSON.parse(pod.json.toString())));
  return encoded.get(pod)!;
}

const AS_PROTOBUF: Format = {
  contentType: PROTOBUF,
  list: (pods, resourceVersion) => encodeList(POD, { resourceVersion }, pods.map(protobufOf)),
  podEvent: (type, pod) => [encodeEvent(type, POD, protobufOf(pod))],
  event: encodeEvent,
};

/** A response, and the format that its request asked for. */
interface Answer {
  readonly response: Writable;
  readonly format: Format;
}

/**
 * Serves pods that were serialized in advance, to one client, as fast as it reads them. Like kube-apiserver, it speaks
 * HTTP/2 and HTTP/1.1 over TLS, in JSON and protobuf, and both lists and streams. It neither pages nor compresses.
 */
export class ReplayServer implements AsyncDisposable {
  readonly kubeConfig: string;
  #pods: readonly Pod[];
  #version: number;
  readonly #server;
  readonly #sockets = new Set<Socket>();
  /** The watch that is waiting for events. */
  #watch: Answer | undefined;
  /** Runs when all of a list but its end has been sent. */
  #beforeEnd: (() => Promise<void>) | undefined;

  /** Encodes pods that are to be sent, so that no contender waits for that. */
  static prepare(pods: readonly Pod[]): void {
    pods.forEach(protobufOf);
  }

  /** Its version starts at the number of pods, and each event takes the next. */
  static async start(pods: readonly Pod[], tls: CertificateFiles): Promise<ReplayServer> {
    ReplayServer.prepare(pods);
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
      .on('request', (request, response) => void this.#answer(request, response));
  }

  /** Sends an event for each pod on the client's watch. */
  async send(type: 'MODIFIED' | 'DELETED', pods: readonly Pod[]): Promise<void> {
    await writeEvents(await this.#openWatch(), type, pods);
    this.#version += pods.length;
  }

  /** Expires the client's watch, and resolves when it has been sent `pods` as a list and is watching. */
  async forceRelist(pods: readonly Pod[], beforeEnd?: () => Promise<void>): Promise<void> {
    const { response, format } = await this.#openWatch();
    [this.#watch, this.#pods, this.#beforeEnd] = [undefined, pods, beforeEnd];
    const status = { kind: 'Status', apiVersion: 'v1', metadata: {}, status: 'Failure', reason: 'Expired', code: 410 };
    response.end(format.event('ERROR', { ...status, message: 'too old resource version' }));
    await this.#openWatch();
  }

  async [Symbol.asyncDispose](): Promise<void> {
    for (const socket of this.#sockets) socket.destroy();
    await new Promise((resolve) => this.#server.close(resolve));
  }

  async #openWatch(): Promise<Answer> {
    await until('the contender to watch', () => this.#watch);
    return this.#watch!;
  }

  async #answer({ url, headers }: Http2ServerRequest, response: Http2ServerResponse): Promise<void> {
    const { pathname, searchParams } = new URL(url, 'https://127.0.0.1');
    if (pathname === '/version') return void response.end(JSON.stringify({ gitVersion: 'v1.34.3' }));
    if (pathname !== '/api/v1/pods') return void response.writeHead(404).end();
    const answer = { response, format: headers.accept?.startsWith(PROTOBUF) ? AS_PROTOBUF : AS_JSON };
    // An empty write sends the headers over either protocol.
    response.writeHead(200, { 'content-type': answer.format.contentType }).write('');
    if (!searchParams.has('watch')) return this.#list(answer);
    if (searchParams.has('sendInitialEvents')) await this.#stream(answer);
    this.#watch = answer;
    response.on('close', () => this.#watch === answer && (this.#watch = undefined));
  }

  async #list({ response, format }: Answer): Promise<void> {
    const parts = format.list(this.#pods, `${this.#version}`);
    const end = parts.pop();
    await writeAll(response, parts, (part) => [part]);
    await this.#beforeEnd?.();
    response.end(end);
  }

  async #stream(answer: Answer): Promise<void> {
    await writeEvents(answer, 'ADDED', this.#pods);
    await this.#beforeEnd?.();
    const metadata = { resourceVersion: `${this.#version}`, annotations: { 'k8s.io/initial-events-end': 'true' } };
    answer.response.write(answer.format.event('BOOKMARK', { ...POD, metadata }));
  }
}

function writeEvents({ response, format }: Answer, type: string, pods: readonly Pod[]): Promise<void> {
  return writeAll(response, pods, (pod) => format.podEvent(type, pod));
}

async function writeAll<T>(response: Writable, items: readonly T[], partsOf: (item: T) => Buffer[]): Promise<void> {
  for (let first = 0; first < items.length; first += ITEMS_PER_WRITE) {
    const chunk = Buffer.concat(items.slice(first, first + ITEMS_PER_WRITE).flatMap(partsOf));
    await new Promise((resolve) => response.write(chunk, resolve));
  }
}
