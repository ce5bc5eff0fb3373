// Chooses how caches read from a server: in which wire format, and with which kind of list. Both depend on its version.
import { isDeepStrictEqual } from 'node:util';
import type { SharedAnswers } from '../../base/cancellation/index.js';
import { hasProtobuf, jsonDecoder, lazyProtobufDecoder, type Decoder, type ServerVersion } from '../codec/index.js';
import { hasCode, KubeError } from '../../base/errors/index.js';
import type { JsonObject } from '../../base/formats/index.js';
import { resourceName } from '../../objects/resources/index.js';
import type { Clock } from '../../base/time/index.js';
import type { Collection } from './collection.js';
import type { Logger } from './logger.js';
import type { ApiRequest } from './request.js';

/** `auto` is protobuf wherever it gives the same objects as JSON. */
export type WireFormat = 'auto' | 'json';

/** The formats that a request accepts. The first is always JSON, and the last is the one that it prefers. */
export type Decoders = readonly [Decoder, ...Decoder[]];

/** An answer could not be read, and is to be asked for again, as JSON. What was read of it so far was right. */
export class RetryAsJson extends KubeError {}

/** What a negotiation goes by. */
export interface NegotiationContext {
  readonly wireFormat: WireFormat;
  readonly maxFrameBytes: number;
  readonly clock: Clock;
  readonly logger: Logger;
  readonly answers: SharedAnswers;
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
  /** What a request accepts, unless it is a cache's. */
  readonly json: Decoders;
  /** The resources whose protobuf could not be read, until the server's version changes. */
  readonly #keptToJson = new Set<string>();
  #version: ServerVersion | undefined;
  /** Unlike `#version`, it outlasts a failure to ask. */
  #lastKnownVersion: ServerVersion | undefined;

  constructor(context: NegotiationContext, get: Get) {
    this.#context = context;
    this.#get = get;
    this.json = [jsonDecoder(context.maxFrameBytes)];
  }

  /** The formats for a cache whose objects may share their parts. Protobuf pays only then, and only for many objects. */
  async decodersFor({ verb, target, query = {} }: ApiRequest, signal: AbortSignal): Promise<Decoders> {
    if (this.#context.wireFormat === 'json') return this.json;
    if (typeof target === 'string' || query.limit === 1 || selectsOne(query.fieldSelector)) return this.json;
    if (!hasProtobuf(target.resource)) return this.json;
    const isList = verb === 'list' || query.sendInitialEvents;
    const version = isList ? await this.#versionForList(signal) : this.#versionForWatch(signal);
    if (this.#keptToJson.has(resourceName(target.resource))) return this.json;
    const protobuf = version && lazyProtobufDecoder(version, this.#context.maxFrameBytes);
    return protobuf ? [...this.json, protobuf] : this.json;
  }

  /**
   * What to throw for protobuf that broke off with `error`. If the format may be to blame, as when the server sends a field
   * that the table lacks or a proxy mangles it, then the resource is read as JSON from this version of the server.
   */
  afterFailure({ target }: ApiRequest, error: unknown): unknown {
    if (!hasCode(error, 'PROTOCOL', 'FRAME_TOO_LARGE') || typeof target === 'string') return error;
    const name = resourceName(target.resource);
    const message = `Reading ${name} as JSON instead of protobuf, until the server's version changes. ${error.message}`;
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
  #versionForList(signal: AbortSignal): Promise<ServerVersion | undefined> {
    return this.#askUnlessWithin(VERSION_MAX_AGE_MS.list, signal);
  }

  /** Between two watches a cache hears nothing, so a watch never waits for a newer answer. */
  #versionForWatch(signal: AbortSignal): ServerVersion | undefined {
    this.#askUnlessWithin(VERSION_MAX_AGE_MS.watch, signal).catch(() => undefined);
    return this.#version;
  }

  /** A failure is an answer too: the version is then unknown, and the request that follows reports what is wrong. */
  async #askUnlessWithin(maxAgeMs: number, signal: AbortSignal): Promise<ServerVersion | undefined> {
    const ask = (): Promise<ServerVersion | undefined> =>
      this.#get(VERSION_REQUEST, signal).then(parseVersion, () => {
        signal.throwIfAborted();
        return undefined;
      });
    this.#learn(await this.#context.answers.get('version of the server', maxAgeMs, signal, ask));
    return this.#version;
  }

  /** In the middle of an upgrade, an answer may come from another server than the version did. */
  #learn(version: ServerVersion | undefined): void {
    this.#version = version;
    if (!version || isDeepStrictEqual(version, this.#lastKnownVersion)) return;
    this.#lastKnownVersion = version;
    this.#keptToJson.clear();
  }
}

function selectsOne(fieldSelector: unknown): boolean {
  return typeof fieldSelector === 'string' && /(^|,)metadata\.name=/.test(fieldSelector);
}

/** `gitVersion` is that of the program, and so of its types, even while it emulates an older one. */
function parseVersion({ gitVersion }: JsonObject): ServerVersion | undefined {
  // The types of an alpha or a beta are still changing.
  const [, minor, patch] = /^v1\.(\d+)\.(\d+)\b(?!-alpha|-beta)/.exec(String(gitVersion)) ?? [];
  return minor ? { minor: Number(minor), patch: Number(patch) } : undefined;
}
