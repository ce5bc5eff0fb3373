// Measures `explore`: npm run bench:explore [-- --messages] [PART OF A NAME]
// It times a scenario of 3 steps and 10 writes, and then searches each controller of the tests' two sets in full.
import { parseArgs } from 'node:util';
import { ConfigMaps, Deployments, SharedInformerFactory } from 'kube-informers';
import { Controller, ownedBy, runAsLeader } from 'kube-informers/controller';
import { explore, type Scenario } from 'kube-informers/testing';
import { change, create, remove, scenario, Sites, workloadSpec, type Cloud } from '../test/testing/explore/fixtures.js';
import { planted } from '../test/testing/explore/planted.js';
import { sound } from '../test/testing/explore/sound.js';

const { positionals, values } = parseArgs({ allowPositionals: true, options: { messages: { type: 'boolean' } } });
const [filter = ''] = positionals;

/** It makes 5 writes for a new site, 3 for a change and 2 for a deletion. */
function sites(informers: SharedInformerFactory) {
  const { cluster } = informers;
  return new Controller(informers, Sites, {
    owns: [ConfigMaps, Deployments],
    finalizer: {
      name: 'example.com/dns',
      cleanup: () => cluster.api(ConfigMaps).apply({ metadata: { name: 'dns' }, data: { shop: 'gone' } }),
    },
    async reconcile(site) {
      const { image } = site.spec;
      await cluster.api(ConfigMaps).apply({ metadata: { name: 'dns' }, data: { shop: 'web' } });
      await cluster.api(ConfigMaps).apply({ metadata: ownedBy(site, { name: 'settings' }), data: { image } });
      await cluster
        .api(Deployments)
        .apply({ metadata: ownedBy(site, { name: 'web' }), spec: workloadSpec('a', image) });
      await cluster.api(Sites).patchStatus('shop', { image });
    },
  });
}

const plain = scenario((informers) => [sites(informers)], [create({ image: 'a:1' }), change({ image: 'a:2' }), remove]);
const timed: Record<string, Scenario<Cloud>> = {
  '3 steps and 10 writes': plain,
  '3 steps and 10 writes, under a Lease': {
    ...plain,
    program: ({ cluster, signal }) =>
      runAsLeader(cluster, { name: 'sites', signal }, (signal) =>
        sites(new SharedInformerFactory(cluster)).run({ signal }),
      ),
  },
};

/** Searches each scenario, and says how many have a finding. */
async function measure(heading: string, scenarios: Record<string, Scenario<Cloud>>): Promise<void> {
  const chosen = Object.entries(scenarios).filter(([name]) => name.includes(filter));
  let withFindings = 0;
  for (const [name, one] of chosen) {
    const [began, cpuBefore] = [performance.now(), process.cpuUsage()];
    const { findings, runs } = await explore({ ...one, onProgress: () => undefined });
    const { user, system } = process.cpuUsage(cpuBefore);
    const time = `${((performance.now() - began) / 1e3).toFixed(1)} s, ${((user + system) / 1e6).toFixed(1)} s of CPU`;
    if (findings.some(({ kind }) => kind !== 'incomplete')) withFindings++;
    console.log(`  ${name}: ${runs} runs in ${time}. [${findings.map(({ replay }) => replay).join('; ')}]`);
    if (values.messages) for (const { message } of findings) console.log(message.replace(/^/gm, '      '));
  }
  if (chosen.length > 0) console.log(`${heading}: ${withFindings} of ${chosen.length} have a finding\n`);
}

await measure('Timed', timed);
await measure('Planted bugs', planted);
await measure('Sound controllers', sound);
