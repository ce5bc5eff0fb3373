import { request as http, type IncomingMessage } from 'node:http';
import { request as https } from 'node:https';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';

// eslint-disable-next-line @typescript-eslint/no-explicit-any -- whatever the server answers
export type Json = any;

export const MERGE = 'application/merge-patch+json';
export const JSON_PATCH = 'application/json-patch+json';
export const STRATEGIC = 'application/strategic-merge-patch+json';
export const APPLY = 'application/apply-patch+yaml';

/** A bare HTTP client. It shares no code with the library, so a mistake made on both sides cannot hide. */
export class Wire {
  readonly #server: { url: string; token?: string; ca?: Buffer };

  constructor(server: { url: string; token?: string; ca?: Buffer }) {
    this.#server = server;
  }

  /** Resolves when the headers have come. A string is sent as it is, and any other body as JSON. */
  open(method: string, path: string, body?: unknown, extra: Record<string, string> = {}): Promise<IncomingMessage> {
    const { url, token = 'none', ca } = this.#server;
    const payload = Buffer.from(typeof body === 'string' ? body : (JSON.stringify(body) ?? ''));
    const headers = {
      authorization: `Bearer ${token}`,
      'user-agent': 'wire/1',
      'content-type': 'application/json',
      'content-length': payload.length,
      ...extra,
    };
    return new Promise((resolve, reject) => {
      (ca ? https : http)(url + path, { method, headers, ca }, resolve)
        .on('error', reject)
        .end(payload);
    });
  }

  /** Resolves to the answer's JSON. A refusal rejects, with the fields of its Status and the HTTP status as `code`. */
  async send(...args: Parameters<Wire['open']>): Promise<Json> {
    return (await this.exchange(...args)).body;
  }

  /** Like `send`, for a test that needs the HTTP status or the warnings of a success. */
  async exchange(...args: Parameters<Wire['open']>): Promise<{ code: number; body: Json; warnings: string[] }> {
    const response = await this.open(...args);
    if (response.statusCode! >= 300) throw await refusal(response);
    const warnings = (response.headersDistinct.warning ?? []).map((header) =>
      JSON.parse(Buffer.from(header, 'latin1').toString().replace('299 - ', '')),
    );
    return { code: response.statusCode!, body: JSON.parse(await text(response)), warnings };
  }

  get = (path: string, headers?: Record<string, string>) => this.send('GET', path, undefined, headers);
  post = (path: string, body: unknown) => this.send('POST', path, body);
  put = (path: string, body: unknown) => this.send('PUT', path, body);
  delete = (path: string, body?: unknown) => this.send('DELETE', path, body);
  patch = (path: string, body: unknown, type = MERGE) => this.send('PATCH', path, body, { 'content-type': type });

  /** Opens a watch on a collection. */
  async watch(path: string, query = '', headers?: Record<string, string>) {
    const response = await this.open('GET', `${path}?watch=true&${query}`, undefined, headers);
    if (response.statusCode !== 200) throw await refusal(response);
    const lines = createInterface({ input: response })[Symbol.asyncIterator]();
    /** The next `count` lines, or fewer if the server ends the watch. */
    const takeLines = async (count: number): Promise<string[]> => {
      const taken: string[] = [];
      while (taken.length < count) {
        const { done, value } = await lines.next();
        if (done) break;
        taken.push(value);
      }
      return taken;
    };
    return {
      takeLines,
      take: async (count = Infinity): Promise<Json[]> => (await takeLines(count)).map((line) => JSON.parse(line)),
      [Symbol.dispose]: () => void response.destroy(),
    };
  }
}

async function refusal(response: IncomingMessage): Promise<Error> {
  const body = await text(response);
  const { statusCode: code, headers } = response;
  return Object.assign(new Error(body), body.startsWith('{') && JSON.parse(body), { code, headers });
}

/** Events as `TYPE name`. */
export const brief = (events: Json[]): string[] => events.map(({ type, object }) => `${type} ${object.metadata.name}`);

/** The names in a list. */
export const namesIn = (list: Json): string[] => list.items.map((item: Json) => item.metadata.name);
