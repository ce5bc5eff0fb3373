import { isObject, stringifyJson, type JsonObject } from '../../base/formats/index.js';
import type { KubeObject } from '../../objects/resources/index.js';

/** Shorter values, such as "true" or a port, occur in any text by chance. */
const SHORTEST = 6;
const MASK = '[redacted]';

/** Whether an object is a Secret. */
export const isSecret = ({ apiVersion, kind }: Pick<KubeObject, 'apiVersion' | 'kind'>): boolean =>
  apiVersion === 'v1' && kind === 'Secret';

const textsIn = (map: unknown): string[] => (isObject(map) ? Object.values(map).map(String) : []);

/** The data of the Secrets that one attempt has touched, which is kept out of all that the attempt stores. */
export class Redactor {
  readonly #values = new Set<string>();

  /** Whether the attempt has touched any. */
  get hasSecrets(): boolean {
    return this.#values.size > 0;
  }

  /** Takes note of an object's data, if it is a Secret. */
  learn(
    object: Pick<KubeObject, 'apiVersion' | 'kind'> & { readonly data?: unknown; readonly stringData?: unknown },
  ): void {
    if (!isSecret(object)) return;
    const encoded = textsIn(object.data);
    const plain = [...encoded.map((text) => Buffer.from(text, 'base64').toString()), ...textsIn(object.stringData)];
    for (const text of plain.filter((value) => value.length >= SHORTEST)) {
      const forms = [text, text.trim(), JSON.stringify(text).slice(1, -1), Buffer.from(text).toString('base64')];
      for (const form of forms) if (form.length >= SHORTEST) this.#values.add(form);
    }
    for (const text of encoded) {
      // Credentials are Buffers, which JSON writes as a list of their bytes.
      const bytes = Buffer.from(text, 'base64');
      if (bytes.length >= SHORTEST) this.#values.add(text).add(bytes.join());
    }
  }

  /** `text` without any of the values. */
  text(text: string): string {
    const longestFirst = [...this.#values].filter((value) => text.includes(value)).sort((a, b) => b.length - a.length);
    return longestFirst.reduce((result, value) => result.replaceAll(value, MASK), text);
  }

  /** `object` without any of the values in its keys, its strings and its lists of bytes. */
  object(object: JsonObject): JsonObject {
    if (!this.hasSecrets) return object;
    const mask = (literal: string): string => {
      if (literal.startsWith('"')) return JSON.stringify(this.text(JSON.parse(literal) as string));
      return this.text(literal) === literal ? literal : `"${MASK}"`;
    };
    return JSON.parse(stringifyJson(object).replace(/"[^"\\]*(?:\\.[^"\\]*)*"|\[[\d,]+\]/g, mask)) as JsonObject;
  }
}
