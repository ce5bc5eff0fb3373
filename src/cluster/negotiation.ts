// Chooses how caches read from a server: in which wire format, and with which kind of list. Both depend on its version.
import { abortable } from '../cancellation/index.js';
import { hasProtobuf, jsonDecoder, loadProtobufDecoder, type Decoder, type ServerVersion } from '../codec/index.js';
import { hasCode, KubeError } from '../errors/index.js';
import type { JsonObject } from '../formats/index.js';
import { resourceName } from '../resources/index.js';
import type { Clock } from '../time/index.js';
import type { Collection } from './collection.js';
import type { Logger } from './logger.js';
import type { ApiRequest } from './request.js';

/** `auto` is protobuf wherever it gives the same objects as JSON. */
export type WireFormat = 'auto' | 'json';

/** The formats that a request accepts. The first is always JSON, and the last is the one that it prefers. */
export type Decoders = readonly [Decoder, ...Decoder[]];

/** An answer could not be read, and its kind is read as JSON from now on. What was read of it so far was right. */
export class RetryAsJson extends KubeError {}

/** What a negotiation goes by. */
export interface NegotiationContext {
  readonly wireFormat: WireFormat;
  readonly maxFrameBytes: number;
  readonly clock: Clock;
  readonly logger: Logger;
}

type Get = (request: ApiRequest, signal: AbortSignal) => Promise<JsonObject>;

/** Servers get upgraded, so their version is asked for again. */
const VERSION_MAX_AGE_MS = { list: 30_000, watch: 300_000 };
const VERSION_REQUEST: ApiRequest = { verb: 'get', target: '/version', answerWithinMs: 5_000 };
/** Earlier servers encode all of a list in memory before they send any of it. */
const ENCODES_LISTS_AS_STREAM_SINCE = 33;

/** What one cluster has learnt of its server. A server that does not tell its version gets JSON and streaming lists. */
export class Negotiation {
  readonly #context: NegotiationContext;
  readonly #get: Get;
  readonly #json: Decoders;
  readonly #keptToJson = new Set<string>();
  #version: ServerVersion | undefined;
  #askedAt = -Infinity;
  #answered: Promise<unknown> = Promise.resolve();

  constructor(context: NegotiationContext, get: Get) {
    this.#context = context;
    this.#get = get;
    this.#json = [jsonDecoder(context.maxFrameBytes)];
  }

  /** The formats to accept. Protobuf pays only for many objects, and only if they may share their parts. */
  async decodersFor({ verb, target, query = {}, mayFreeze }: ApiRequest, signal: AbortSignal): Promise<Decoders> {
    if (!mayFreeze || typeof target === 'string' || query.limit === 1 || selectsOne(query.fieldSelector)) {
      return this.#json;
    }
    if (!hasProtobuf(target.resource) || this.#keptToJson.has(resourceName(target.resource))) return this.#json;
    const isList = verb === 'list' || query.sendInitialEvents;
    const version = isList ? await this.#versionForList(signal) : this.#versionForWatch(signal);
    const protobuf = version && (await loadProtobufDecoder(version, this.#context.maxFrameBytes));
    return protobuf ? [...this.#json, protobuf] : this.#json;
  }

  /**
   * What to throw for an answer that broke off with `error`. If protobuf may be to blame, as when the server sends a field
   * that the table lacks or a proxy mangles it, then the resource is read as JSON from now on.
   */
  afterFailure({ target }: ApiRequest, accepted: Decoders, error: unknown): unknown {
    const isUnreadable = hasCode(error, 'PROTOCOL', 'FRAME_TOO_LARGE');
    if (!isUnreadable || accepted === this.#json || typeof target === 'string') return error;
    const name = resourceName(target.resource);
    const message = `Reading ${name} as JSON instead of protobuf from now on. ${error.message}`;
    if (!this.#keptToJson.has(name)) this.#context.logger.info({ resource: name }, message);
    this.#keptToJson.add(name);
    return new RetryAsJson('PROTOCOL', message);
  }

  /**
   * Whether one response is the cheapest consistent list. It comes from the server's cache and is compressed, whereas a
   * streaming list is flushed object by object. But Events have no cache, and would be read from etcd all at once.
   */
  async prefersWholeList({ resource, fieldSelector }: Collection, signal: AbortSignal): Promise<boolean> {
    if (resource.kind === 'Event' || selectsOne(fieldSelector)) return false;
    const version = await this.#versionForList(signal).catch(() => undefined);
    return version !== undefined && version.minor >= ENCODES_LISTS_AS_STREAM_SINCE;
  }

  /** A list often follows an upgrade and fills a whole cache, so it waits for a recent answer. */
  async #versionForList(signal: AbortSignal): Promise<ServerVersion | undefined> {
    this.#askUnlessWithin(VERSION_MAX_AGE_MS.list, signal);
    await abortable(this.#answered, signal);
    return this.#version;
  }

  /** Between two watches a cache hears nothing, so a watch never waits for a newer answer. */
  #versionForWatch(signal: AbortSignal): ServerVersion | undefined {
    this.#askUnlessWithin(VERSION_MAX_AGE_MS.watch, signal);
    return this.#version;
  }

  /** The question ends with whoever asked it. Any failure leaves the version unknown, and the next request reports it. */
  #askUnlessWithin(maxAgeMs: number, signal: AbortSignal): void {
    const now = this.#context.clock.now();
    if (this.#context.wireFormat === 'json' || now - this.#askedAt <= maxAgeMs) return;
    this.#askedAt = now;
    this.#answered = this.#get(VERSION_REQUEST, signal)
      .then(parseVersion, () => undefined)
      .then((version) => (this.#version = version));
  }
}

function selectsOne(fieldSelector: unknown): boolean {
  return typeof fieldSelector === 'string' && /(^|,)metadata\.name=/.test(fieldSelector);
}

/** `gitVersion` is that of the program, and so of its types, even while it emulates an older one. */
function parseVersion({ gitVersion }: JsonObject): ServerVersion | undefined {
  // The types of an alpha or a beta are still changing. The embedded test server only borrows its number.
  const [, minor, patch] = /^v1\.(\d+)\.(\d+)\b(?!-alpha|-beta|\+kube-informers)/.exec(String(gitVersion)) ?? [];
  return minor ? { minor: Number(minor), patch: Number(patch) } : undefined;
}
