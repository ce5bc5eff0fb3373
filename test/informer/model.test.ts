// Random writes, faults, consumers and handles, checked against a model of the server.
// For a longer search: MODEL_RUNS=2000 MODEL_SEED=7 npx vitest run --project unit test/informer/model
import fc from 'fast-check';
import { test } from 'vitest';
import { selfSigned } from '../testing/certificate.js';
import { RARE_SCRIPTS, scripts, type Script } from './model-steps.js';
import { play } from './model-world.js';

function setting(name: string, fallback: number): number {
  const text = process.env[name] || String(fallback);
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new Error(`${name} must be a whole number from 1 to 999999999, not ${text}`);
  return Number(text);
}

const numRuns = setting('MODEL_RUNS', 20);
const seed = setting('MODEL_SEED', 1);
// Enough to shrink a failure, too.
const timeout = Math.min(300_000 + numRuns * 5_000, 2 ** 31 - 1);

test(
  'whatever happens, a live cache equals the server, and every consumer hears a true history',
  { timeout },
  async () => {
    const tls = await selfSigned();
    await fc.assert(
      fc.asyncProperty(scripts, (script) => play(script, tls)),
      { numRuns, seed, examples: RARE_SCRIPTS.map((script): [Script] => [script]) },
    );
  },
);
