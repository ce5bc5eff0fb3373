import { Deployments, Pods } from 'kube-informers';
import { chromium, type Browser, type Page } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { deploy, startOutage } from '../../examples/service/demo.js';
import { which } from '../support/binaries.js';
import { serve, testServer } from './service-fixture.js';

const executablePath = ['chromium', 'chromium-browser', 'google-chrome'].map(which).find(Boolean);
const skipped = !executablePath && process.env.CI !== 'true';

describe.skipIf(skipped)('the live page, in the Chromium on PATH', () => {
  let browser: Browser;
  beforeAll(async () => {
    if (!executablePath) throw new Error('There is no chromium on PATH');
    browser = await chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
  });
  afterAll(() => browser?.close());

  /** A script error or a breach of the content security policy fails the test. */
  async function newPage(): Promise<Page> {
    const page = await browser.newPage();
    const errors: string[] = [];
    page.on('pageerror', (error) => errors.push(error.message));
    page.on('console', (message) => /Content.Security.Policy/i.test(message.text()) && errors.push(message.text()));
    onTestFinished(async () => {
      await page.close();
      expect(errors).toEqual([]);
    });
    return page;
  }

  /** What a reader sees: hidden elements count for nothing. */
  const seen = (page: Page, selector: string) =>
    expect.poll(() => page.locator(selector).filter({ visible: true }).allInnerTexts());

  test('shows a rollout as it progresses, fails and goes away', async () => {
    const server = await testServer();
    const page = await newPage();
    await page.goto((await serve(server)).url);
    await seen(page, '#no-rollouts').toEqual(['There are no Deployments here.']);
    await seen(page, '#state').toEqual(['Live']);

    await deploy(server.direct, 'web', 'web:1', 3);
    await server.playRollout('web');
    await seen(page, '.rollout :is(.badge, .count)').toEqual(['Rolled out', '3 of 3 updated']);
    await seen(page, '.pod').toHaveLength(3);
    await seen(page, '#no-rollouts').toEqual([]);
    await page.getByRole('link', { name: 'web' }).focus();

    await deploy(server.direct, 'web', 'web:2', 3);
    await seen(page, '.rollout :is(.badge, .count)').toEqual(['Rolling out', '0 of 3 updated']);
    await server.playRollout('web', { outcome: 'hang' });
    await seen(page, '.rollout :is(.badge, .count)').toEqual(['Rolling out', '1 of 3 updated']);
    await seen(page, '.pod:not(.old) .detail').toEqual(['ImagePullBackOff']);
    await seen(page, '.pod.old').toHaveLength(3);

    await server.playRollout('web', { outcome: 'stall' });
    await seen(page, '.rollout :is(.badge, .message)').toEqual(['Failed', expect.stringContaining('deadline')]);
    await seen(page, 'a:focus').toEqual(['web']);

    await server.direct.api(Deployments).delete('web');
    await seen(page, '.rollout').toEqual([]);
  });

  test('says that its data is stale during an outage, and catches up afterwards', async () => {
    const server = await testServer();
    await deploy(server.direct, 'web', 'web:1', 1);
    const page = await newPage();
    await page.goto((await serve(server)).url);
    await seen(page, '.image').toEqual(['web:1']);
    await seen(page, '[role=alert]').toEqual([]);

    startOutage(server);
    await deploy(server.direct, 'web', 'web:2', 1);
    await seen(page, '[role=alert]').toEqual([expect.stringMatching(/^This data is stale.*API server is restarting/s)]);
    await seen(page, '#state, .image').toEqual(['Stale', 'web:1']);
    expect(await page.title()).toBe('Rollouts (stale)');

    server.heal();
    await seen(page, '#state, [role=alert], .image').toEqual(['Live', 'web:2']);
  });

  test('shows two clusters, and fades only the one that is stale', async () => {
    const [east, west] = [await testServer(), await testServer()];
    for (const server of [east, west]) await deploy(server.direct, 'web', 'web:1', 1);
    await east.playRollout('web');
    const page = await newPage();
    await page.goto((await serve(east, 0, west)).url);
    await seen(page, '.rollout .namespace').toEqual(['east · default', 'west · default']);
    await seen(page, '.pod').toHaveLength(1);

    startOutage(west);
    await deploy(east.direct, 'web', 'web:2', 1);
    await seen(page, '.image, .stale .namespace').toEqual(['web:2', 'west · default', 'web:1']);
    await seen(page, '#reason').toEqual([expect.stringContaining('cluster "west"')]);
  });

  test('says so too when the service itself is gone, and reconnects', async () => {
    const server = await testServer();
    const service = await serve(server);
    const page = await newPage();
    await page.goto(service.url);
    await seen(page, '#state').toEqual(['Live']);

    await service.stop();
    await seen(page, '#state, #headline').toEqual(['Disconnected', expect.stringContaining('This data is stale')]);
    await serve(server, Number(new URL(service.url).port));
    await seen(page, '#state, [role=alert]').toEqual(['Live']);
  });

  test('takes silence for a lost connection', async () => {
    const page = await newPage();
    await page.clock.install();
    await page.goto((await serve(await testServer())).url);
    await seen(page, '#state').toEqual(['Live']);

    await page.route('**/events', () => undefined);
    await page.clock.fastForward(15_000);
    await seen(page, '#state').toEqual(['Disconnected']);
    await page.unrouteAll();
    await page.clock.fastForward(15_000);
    await seen(page, '#state').toEqual(['Live']);
  });

  test('shows no empty list before the first sync', async () => {
    const server = await testServer();
    server.failNext(403, { resource: Pods, times: Infinity, message: 'no role grants this' });
    const page = await newPage();
    await page.goto((await serve(server)).url);
    await seen(page, '[role=alert]').toEqual([expect.stringMatching(/no data yet.*no role grants this/s)]);
    await seen(page, 'main').toEqual([]);
  });

  test("keeps the cluster's text as text", async () => {
    const markup = '"><b>bold</b>&amp;#?&x=';
    const server = await testServer();
    await deploy(server.direct, 'web', `${markup}\n\ndata: {}`, 1);
    const spec = { nodeName: markup, containers: [{ name: 'main', image: 'busybox' }] };
    await server.direct.api(Pods).create({ metadata: { name: 'lone' }, spec });
    const page = await newPage();
    await page.goto((await serve(server)).url);
    await seen(page, '.image, .node .name').toEqual([`${markup} data: {}`, markup]);

    server.failNext(503, { times: Infinity, message: markup });
    server.dropConnections();
    await seen(page, '#reason').toEqual([expect.stringContaining(markup)]);
    expect(await page.locator('b').count()).toBe(0);

    await page.locator('.node a').click();
    await seen(page, 'pre').toEqual([expect.stringContaining('"name": "lone"')]);
  });
});
