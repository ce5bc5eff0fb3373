// What a real kubelet does and the embedded server does not. A script answers for the logs, and all else is passed on.
import { once } from 'node:events';
import { createServer, request, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { connect, followLogs, Pods } from 'kube-informers';
import { expect, onTestFinished, test } from 'vitest';
import { folderWith } from '../cli/command.js';
import { read, stage } from './stage.js';

type Script = (response: ServerResponse, query: URLSearchParams) => unknown;

async function scripted(script: Script) {
  const { server, clock, running } = await stage();
  const proxy = createServer((incoming, response) => {
    const url = new URL(incoming.url!, server.url);
    if (url.pathname.endsWith('/log')) return void script(response, url.searchParams);
    const passed = request(url, { headers: incoming.headers }, (answer) => {
      response.writeHead(answer.statusCode!, answer.headers).flushHeaders();
      answer.on('error', () => undefined).pipe(response);
    });
    passed.on('error', () => undefined).end();
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  const config = readFileSync(server.kubeConfig, 'utf8').replace(
    server.url,
    `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`,
  );
  const cluster = await connect({ kubeConfig: join(folderWith({ config }), 'config'), context: 'test', clock });
  onTestFinished(async () => {
    await cluster.close();
    proxy.close().closeAllConnections();
  });
  const startedAt = clock.date().getTime();
  /** A line that was written so long after the container's start. */
  const line = (ms: number, text: string) =>
    `${new Date(startedAt + ms).toISOString().replace('Z', '000000Z')} ${text}\n`;
  return { clock, line, web: await running(), open: () => followLogs(cluster, Pods, 'web') };
}

test.each([1, 2, 3, 4, 5])(
  'timestamps that repeat and step back, in answers that are cut anywhere (seed %i)',
  async (seed) => {
    const random = (below: number) => Math.floor(((seed = (seed * 48271 + 11) % 2147483647) / 7) % below);
    let cuts = 25;
    const { clock, line, web, open } = await scripted((response, query) => {
      const since = query.get('sinceTime')?.replace('Z', '') ?? '';
      const body = log.filter((one) => one >= since).join('');
      if (cuts-- <= 0) return response.end(body);
      response.write(body.slice(0, random(Math.min(body.length, 4000))), () => response.destroy());
    });
    let ms = 1000;
    const texts = Array.from({ length: 300 }, () => `line ${random(3)}`);
    const log = texts.map((text) => line((ms += random(2) * 400) - random(2) * 400, text));
    await web.succeed();
    const logs = read(open());
    await expect.poll(() => clock.advance(10_000).then(() => cuts), { interval: 1, timeout: 20_000 }).toBeLessThan(0);
    expect(await logs.ended).toEqual(texts);
  },
);

test('an answer that ends cleanly too soon is asked for again, whatever zone the node is in', async () => {
  const lines = ['one', 'two', 'three'];
  let asked = 0;
  const { web, open, clock } = await scripted((response) => {
    const local = new Date(clock.date().getTime() + 8 * 3600_000).toISOString().slice(0, 19);
    const body = lines.map((text, index) => `${local}.${index + 1}+08:00 ${text}\n`).join('');
    response.end(asked++ === 0 ? body.slice(0, -4) : body);
  });
  await web.succeed();
  expect(await read(open()).ended).toEqual(lines);
});

test('an error in the body is no line: it is waited out, or else it is a gap', async () => {
  let asked = 0;
  const { clock, line, web, open } = await scripted((response) => {
    if (++asked === 1) return response.end(`${line(0, 'one')}failed to create fsnotify watcher: too many open files`);
    response.end(
      asked === 2 ? line(0, 'one') + line(1, 'two') : 'unable to retrieve container logs for containerd://1',
    );
  });
  const logs = read(open());
  await logs.has('one');
  await clock.advance(1000);
  await logs.has('one', 'two');
  await clock.advance(20_000);
  await web.succeed();
  await clock.advance(20_000);
  expect(await logs.ended).toEqual(['one', 'two', 'GAP']);
  expect(logs.entries[2]).toMatchObject({ message: expect.stringContaining('unable to retrieve container logs') });
});

test.for([['c1', 'c2'], ['c1']])(
  'a stream that skips a file and sends the next one twice gives a gap, and no line twice: %j',
  async (texts) => {
    const { line, open } = await scripted((response, query) => {
      const newest = texts.map((text, index) => line(20_000 + index * 1000, text)).join('');
      if (query.has('limitBytes')) response.end(newest.slice(0, Number(query.get('limitBytes'))));
      else response.write(line(0, 'a') + newest + newest + line(22_000, 'c3'));
    });
    await read(open()).has('a', 'GAP', ...texts, 'c3');
  },
);

test('lines after a gap that share a timestamp are not taken for a file that is sent twice', async () => {
  const texts = ['==', 'title', '==', 'text'];
  const { line, open } = await scripted((response, query) => {
    const body = texts.map((text) => line(20_000, text)).join('');
    if (query.has('limitBytes')) response.end(body.slice(0, Number(query.get('limitBytes'))));
    else response.write(body);
  });
  await read(open()).has('GAP', ...texts);
});

test('a reader that pauses holds up the stream, for however long, and then gets every line', async () => {
  const TOTAL = 64_000;
  let [sent, requests] = [0, 0];
  const { clock, line, open } = await scripted(async (response) => {
    requests++;
    while (sent < TOTAL) if (!response.write(line(0, String(sent++).padEnd(1000)))) await once(response, 'drain');
  });
  await using entries = open();
  await entries.next();
  await clock.advance(200_000);
  expect(sent).toBeLessThan(TOTAL / 2);
  let count = 1;
  for await (const entry of entries)
    if (entry.type !== 'line' || Number(entry.text) !== count || ++count === TOTAL) break;
  expect([count, requests]).toEqual([TOTAL, 1]);
});
