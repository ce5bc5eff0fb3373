import { setTimeout as sleep } from 'node:timers/promises';
import type { Access } from '../support/access.js';
import type { Choices } from './random.js';

export const NAMESPACES = ['left', 'right'];
export const COLOURS = ['red', 'green', 'blue'];
/** Enough for a list to take several pages, and few enough for names to come back with a new uid. */
const NAMES = 750;
const PARALLEL = 4;
const WRITES_PER_SECOND = 160;

const configMaps = (namespace: string) => `/api/v1/namespaces/${namespace}/configmaps`;

/** Creates, changes and deletes ConfigMaps at random. It reaches the server directly, so faults do not hold it up. */
export class Writer {
  /** The writes that the server has confirmed. */
  writes = 0;
  readonly #access: Access;
  readonly #choices: Choices;
  readonly #existing = new Set<string>();
  #serial = 0;

  constructor(access: Access, choices: Choices) {
    this.#access = access;
    this.#choices = choices;
  }

  /** Creates the namespaces, each with the marker that every view holds. */
  async prepare(): Promise<void> {
    for (const name of NAMESPACES) {
      await this.#access.request('POST', '/api/v1/namespaces', { metadata: { name } });
      const metadata = { name: 'marker', labels: { soak: 'true', colour: 'red' } };
      await this.#access.request('POST', configMaps(name), { metadata });
    }
  }

  /** Writes for as long as `work` takes. */
  async during(work: () => Promise<void>): Promise<void> {
    let done = false;
    const loop = async () => {
      while (!done) await Promise.all([this.#write(), sleep((1000 * PARALLEL) / WRITES_PER_SECOND)]);
    };
    await Promise.all([work().finally(() => (done = true)), ...Array.from({ length: PARALLEL }, loop)]);
  }

  /** Changes the markers, and resolves to their new value. A cache that has it must have every earlier write. */
  async mark(): Promise<string> {
    const serial = String(this.#serial++);
    for (const namespace of NAMESPACES) {
      await this.#access.request('PATCH', `${configMaps(namespace)}/marker`, { metadata: { labels: { serial } } });
    }
    return serial;
  }

  async #write(): Promise<void> {
    const choices = this.#choices;
    const collection = configMaps(choices.pick(NAMESPACES));
    const name = `object-${choices.below(NAMES)}`;
    const path = `${collection}/${name}`;
    const object = {
      metadata: { name, labels: { soak: 'true', colour: choices.pick(COLOURS) } },
      data: { serial: String(this.#serial++), text: 'é€😀"\n'.repeat(choices.below(40)) },
    };
    const method = this.#existing.has(path) ? choices.pick(['PATCH', 'PATCH', 'PATCH', 'DELETE']) : 'POST';
    try {
      await this.#access.request(method, method === 'POST' ? collection : path, method === 'DELETE' ? {} : object);
      this.writes++;
      this.#existing[method === 'DELETE' ? 'delete' : 'add'](path);
    } catch (error) {
      // The server may be down, or may have died between a write and its answer.
      const { statusCode } = error as { statusCode?: number };
      if (statusCode === 404) this.#existing.delete(path);
      else if (statusCode === 409) this.#existing.add(path);
      else if (statusCode === 400 || statusCode === 422) throw error;
    }
  }
}
