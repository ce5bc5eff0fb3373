import { stripVTControlCharacters } from 'node:util';
import { ManualClock } from 'kube-informers/testing';
import { expect, test } from 'vitest';
import { RAW_CONTROL, UNRULY_TEXT } from './command.js';
import { serve } from './server.js';

/** What a terminal shows after this output. It knows the sequences that the display may use, and prints any other. */
function screen(output: string): string[] {
  const lines = [''];
  let row = 0;
  for (const [index, piece] of output.split('\x1b').entries()) {
    const [sequence = '', count, verb] = (index > 0 && /^\[\??(\d*)([AKJmlh])/.exec(piece)) || [];
    if (verb === 'A') row -= Number(count);
    if (verb === 'K') lines[row] = '';
    if (verb === 'J') lines.splice(row, Infinity, '');
    const text = (index > 0 && !verb ? '\x1b' : '') + piece.slice(sequence.length).replace(/\r$/, '');
    for (const [at, part] of text.split('\n').entries()) {
      if (at > 0) row++;
      lines[row] = (lines[row] ?? '') + part;
    }
  }
  return lines.slice(0, -1);
}

async function onTerminal(args: string, { columns = 80, rows = 24, env = {} } = {}) {
  const clock = new ManualClock();
  const served = await serve({ clock });
  const waiting = served.call(args, { terminal: { columns, rows }, env });
  const nextFrame = () => clock.advance(100).then(() => screen(waiting.stdout));
  return { ...served, waiting, nextFrame };
}

test('redraws a row for each object in place, and leaves the outcome on the screen', async () => {
  const { waiting, nextFrame, setCondition } = await onTerminal('wait widget/a widget/second --timeout 2m');
  await setCondition('a', { status: 'True' });
  await expect
    .poll(nextFrame)
    .toEqual([
      expect.stringMatching(/^✓ Widget default\/a {7}\S/),
      expect.stringMatching(/^[⠀-⣿] Widget default\/second {2}it does not exist$/),
      expect.stringMatching(/^1 of 2 done, \d+s of 2m$/),
    ]);
  await setCondition('second', { status: 'True' });
  const { code, stdout } = await waiting.ended;
  expect([code, screen(stdout).map((line) => line.slice(0, 10))]).toEqual([
    0,
    ['✓ Widget d', '✓ Widget d', 'Done after'],
  ]);
});

test.each([
  ['1h30m', '1h30m'],
  ['-1s', '168h'],
])('--timeout %s counts towards %s', async (flag, shown) => {
  const { nextFrame } = await onTerminal(`wait widget/a --timeout ${flag}`);
  await expect.poll(nextFrame).toContainEqual(expect.stringMatching(`^0 of 1 done, \\d+s of ${shown}$`));
});

test('fits a small terminal, with the objects that hold the wait up first', async () => {
  const { waiting, nextFrame, setCondition } = await onTerminal('wait widgets a b c d', { columns: 30, rows: 5 });
  for (const name of ['a', 'b']) await setCondition(name, { status: 'True' });
  await expect
    .poll(nextFrame)
    .toEqual([
      expect.stringMatching(/^. Widget default\/c {2}it does n…$/),
      expect.stringMatching(/^. Widget default\/d {2}it does n…$/),
      '  and 2 more',
      expect.stringMatching(/^2 of 4 done/),
    ]);
  waiting.interrupt();
  expect(await waiting.ended).toMatchObject({ code: 130, stderr: '' });
});

test('shows that the server cannot be watched', async () => {
  const { server, nextFrame } = await onTerminal('wait widget/a', { columns: 0, rows: 0 });
  await expect.poll(nextFrame).toContainEqual(expect.stringContaining('does not exist'));
  server.failNext(503, { times: Infinity });
  server.dropConnections();
  await expect.poll(nextFrame).toContainEqual(expect.stringMatching(/^Retrying: /));
});

test('text from the cluster stays in its row, and NO_COLOR leaves only the redrawing', async () => {
  const { waiting, nextFrame, setCondition } = await onTerminal('wait widget/a', {
    columns: 200,
    env: { NO_COLOR: '1' },
  });
  await setCondition('a', { status: 'False', message: UNRULY_TEXT });
  await expect.poll(nextFrame).toEqual([expect.stringMatching(/Widget.*forged/), expect.stringContaining('0 of 1')]);
  expect(screen(waiting.stdout).join('\n')).not.toMatch(RAW_CONTROL);
  expect(waiting.stdout).not.toMatch(/\[\d+m/);
});

test.each([{ CI: 'true' }, { TERM: 'dumb' }])('with %j a terminal gets plain lines', async (env) => {
  const { waiting } = await onTerminal('wait widget/a --timeout 0', { env });
  expect(stripVTControlCharacters((await waiting.ended).stdout)).toBe(
    '   0s  waiting  Widget default/a: it does not exist\n',
  );
});
