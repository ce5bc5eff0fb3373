/** Uses each entry point on the cluster that `options` lead to, in the namespace `default`, and returns what it saw. */
module.exports = async function scenario({ root, controller, manifests, rxjs, metrics }, options) {
  const { ConfigMaps, connect, SharedInformerFactory, waitForDeletion } = root;
  const cluster = await connect(options);
  const informers = new SharedInformerFactory(cluster);
  const { registry } = new metrics.Metrics(informers);
  const api = cluster.api(ConfigMaps);

  const events = [];
  const informer = informers.informer(ConfigMaps);
  for (const type of ['add', 'update', 'delete']) informer.on(type, ({ data }) => events.push(`${type} ${data.mode}`));
  await informer.synced();
  const flags = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'flags' }, data: { mode: 'off' } };
  await informer.caughtUp((await manifests.applyAll(cluster, [flags], { fieldManager: 'test' }))[0]);

  const done = new AbortController();
  const reconcile = async ({ metadata }) => {
    await informer.caughtUp(await api.patch(metadata.name, { data: { mode: 'on' } }));
    done.abort();
  };
  await new controller.Controller(informers, ConfigMaps, { reconcile }).run({ signal: done.signal });

  const observed = await new Promise((resolve) => rxjs.observeList(informers, ConfigMaps).subscribe(resolve));
  await informer.caughtUp(await api.delete('flags'));
  await waitForDeletion(cluster, ConfigMaps, 'flags');
  const refusal = await api.get('flags').catch((error) => error instanceof root.ApiError && error.code);
  const measured = (await registry.metrics()).includes('configmaps');

  await cluster.close();
  return { events, observed: observed.map(({ data }) => data.mode), refusal, measured };
};
