import type { EventEmitter } from 'eventemitter3';
import type { Status } from '../errors/index.js';
import type { KubeObject, Resource } from '../resources/index.js';

/** A write that the server has accepted. */
export interface Write {
  readonly resource: Resource;
  /** The server's answer. */
  readonly result: KubeObject | Status;
  readonly deleted: boolean;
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
