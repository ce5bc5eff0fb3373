import type { EventEmitter } from 'eventemitter3';
import type { Status } from '../errors/index.js';
import type { KubeObject, Resource } from '../resources/index.js';

/** A write that has been sent. */
export interface Write {
  readonly resource: Resource;
  /** Undefined for a cluster-scoped resource. */
  readonly namespace: string | undefined;
  /** Undefined where the server makes up the name. */
  readonly name: string | undefined;
  /** The server's answer. Without one, the write may have happened all the same. */
  readonly answer: Promise<KubeObject | Status>;
}

/** The end of the wait for a response. */
export interface ResponseRecord {
  readonly method: string;
  /** Undefined if no response came. */
  readonly statusCode: number | undefined;
  readonly durationMs: number;
}

/** What a cluster is doing, for the layers above it. A write is announced in the writer's async context. */
export type Activity = EventEmitter<{ write: [write: Write]; response: [response: ResponseRecord] }>;
