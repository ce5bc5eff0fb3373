import { ConfigMaps, watchStream } from 'kube-informers';
import { describe, expect, it } from 'vitest';
import { bookmark, configMap, hold, line, reply, send, startRig, status } from '../support/rig.js';

async function readAll(events) {
  const all = [];
  for await (const event of events) all.push(event);
  return all;
}

describe('watchStream()', () => {
  it('sends one request, and gives its raw events until the server ends it', async () => {
    const rig = await startRig();
    rig.answer('watch', send(line('ADDED', configMap('a', 8)), bookmark(9), line('ERROR', status(410))));
    const options = { namespace: 'shop', labelSelector: 'a in (b,c)', resourceVersion: '7', timeoutMs: 30_000 };
    expect(await readAll(watchStream(rig.cluster, ConfigMaps, options))).toMatchObject([
      { type: 'ADDED', object: configMap('a', 8) },
      { type: 'BOOKMARK', object: { metadata: { resourceVersion: '9' } } },
      { type: 'ERROR', object: status(410), error: { code: 'EXPIRED', statusCode: 410 } },
    ]);
    expect(rig.requests).toMatchObject([
      {
        path: '/api/v1/namespaces/shop/configmaps',
        query: { watch: 'true', labelSelector: 'a in (b,c)', resourceVersion: '7', timeoutSeconds: '30' },
      },
    ]);
  });

  it.each([
    ['is refused', reply(403), 'FORBIDDEN'],
    ['is cut in the middle of a line', send('{"type":"ADD'), 'PROTOCOL'],
    ['stays silent past its timeout', hold(), 'STALLED'],
  ])('throws, and does not retry, when the watch %s', async (_, answer, code) => {
    const rig = await startRig();
    rig.answer('watch', answer);
    const failure = readAll(watchStream(rig.cluster, ConfigMaps, { timeoutMs: 10_000 })).catch((error) => error);
    await rig.clock.advance(20_000);
    expect([(await failure).code, rig.requests.length]).toEqual([code, 1]);
  });

  it('closes a quiet watch when it is returned', async () => {
    const rig = await startRig();
    const events = watchStream(rig.cluster, ConfigMaps);
    const waiting = events.next();
    await expect.poll(() => rig.watches.size).toBe(1);
    await events.return();
    expect((await waiting).done).toBe(true);
    await expect.poll(() => rig.watches.size).toBe(0);
  });
});
