// A function as it would be written for Crossplane, with Crossplane's SDK. It knows nothing of kube-informers.
import { promisify } from 'node:util';
import * as sdk from '@crossplane-org/function-sdk-typescript';

interface Ingress {
  metadata: { namespace: string };
  spec: { rules?: { http?: { paths: { backend: { service?: { name: string } } }[] } }[] };
}

async function RunFunction(request: sdk.RunFunctionRequest): Promise<sdk.RunFunctionResponse> {
  const response = sdk.to(request);
  const { metadata, spec } = sdk.getWatchedResource(request) as unknown as Ingress;
  const paths = (spec.rules ?? []).flatMap(({ http }) => http?.paths ?? []);
  const addresses: Record<string, unknown> = {};
  for (const name of new Set(paths.flatMap(({ backend }) => backend.service?.name ?? []))) {
    // Asked for in every call. The first call gets no answer yet, and only the last response counts.
    sdk.requireResource(response, name, {
      apiVersion: 'v1',
      kind: 'Service',
      matchName: name,
      namespace: metadata.namespace,
    });
    const [[service]] = sdk.getRequiredResource(request, name);
    if (service) addresses[name] = service.resource?.spec.externalName ?? service.resource?.spec.clusterIP;
    else sdk.warning(response, `The Service ${name} does not exist`);
  }
  return sdk.setOutput(response, addresses);
}

/** Serves the function on a free loopback port, without TLS. */
export async function serveFunction() {
  const silent = { debug() {}, error: console.error } as unknown as sdk.Logger;
  const server = sdk.newGrpcServer(new sdk.FunctionRunner({ RunFunction }), silent);
  const port = await promisify(server.bindAsync.bind(server))(
    '127.0.0.1:0',
    sdk.getServerCredentials({ address: '', insecure: true }),
  );
  return { address: `127.0.0.1:${port}`, [Symbol.dispose]: () => server.forceShutdown() };
}
