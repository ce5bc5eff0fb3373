/** Reaches the dependencies that are loaded only on first use, where a build or a bundle is most likely to break. */
module.exports = async function lazy({ root, operations }) {
  const cluster = await root.connect();
  const kubeConfig = await cluster.toKubeConfig();
  await cluster.close();

  // This gets as far as the certificates only if gRPC and protobuf have loaded.
  const call = operations.grpcFunction({ address: '127.0.0.1:1', tlsCertsDir: 'no-such-folder' });
  const request = {
    required: {},
    schemas: {},
    desired: {},
    context: {},
    credentials: {},
    signal: new AbortController().signal,
  };
  const grpc = await call(request).catch((error) => error.code ?? error.message);
  return { clientNode: kubeConfig.getCurrentCluster().server === cluster.server, grpc };
};
