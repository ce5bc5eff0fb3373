import { startTestServer } from 'kube-informers/testing';
import { afterAll } from 'vitest';
import { describeContract } from './contract/index.js';
import { Wire } from './wire.js';

const shared = await startTestServer();
afterAll(() => shared.close());

await describeContract({
  api: new Wire(shared),
  async startOwn({ streamingLists }) {
    const server = await startTestServer({ streamingLists });
    return {
      api: new Wire(server),
      expireHistory: async () => server.expireHistory(),
      [Symbol.asyncDispose]: () => server.close(),
    };
  },
});
