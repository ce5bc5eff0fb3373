/** One informer and one wait on the default cluster, for runtimes other than plain Node. Returns what they saw. */
module.exports = async function runtime({ ConfigMaps, connect, SharedInformerFactory, waitFor }, name) {
  const cluster = await connect();
  try {
    const api = cluster.api(ConfigMaps);
    await api.create({ metadata: { name }, data: { mode: 'off' } });
    const informer = new SharedInformerFactory(cluster).informer(ConfigMaps);
    await informer.synced({ timeoutMs: 60_000 });
    const mode = () => informer.get(name, { namespace: 'default' }).data.mode;
    const before = mode();

    const waiting = waitFor(cluster, ConfigMaps, name, ({ data }) => data.mode === 'on', { timeoutMs: 60_000 });
    await informer.caughtUp(await api.patch(name, { data: { mode: 'on' } }));
    return [before, mode(), (await waiting).data.mode, informer.status.state].join(' ');
  } finally {
    await cluster.close();
  }
};
