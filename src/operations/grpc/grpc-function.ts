import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type * as Grpc from '@grpc/grpc-js';
import { checkArgument, checkOptions, is } from '../../base/arguments/index.js';
import { KubeError, messageOf } from '../../base/errors/index.js';
import { abortable, onAbort, Scope } from '../../base/cancellation/index.js';
import type { OperationFunction } from '../pipeline/index.js';
import { Messages, PROTO } from './messages.js';

/** Where a function is served, and how to trust it. Give either `tlsCertsDir` or `insecure`. */
export interface GrpcFunctionOptions {
  /** `host:port`, or any gRPC target. Crossplane's functions listen on port 9443. */
  readonly address: string;
  /** A folder with `ca.crt`, `tls.crt` and `tls.key`, for mutual TLS. It is read for each call, so it may be rotated. */
  readonly tlsCertsDir?: string | undefined;
  /** The name in the function's certificate, if it is not the host in `address`. */
  readonly serverName?: string | undefined;
  /** Sends everything, credentials included, in the clear: for a function that runs with `--insecure`. */
  readonly insecure?: boolean | undefined;
  /** How long a call waits for the function to accept a connection. Default: 20 s. */
  readonly connectTimeoutMs?: number | undefined;
}

const RULES = {
  address: is.text,
  tlsCertsDir: is.text,
  serverName: is.text,
  insecure: is.boolean,
  connectTimeoutMs: is.duration,
};

const CHANNEL: Grpc.ChannelOptions = {
  // Each call has a connection of its own, so nothing is left to close, and a random replica spreads the load.
  'grpc.use_local_subchannel_pool': 1,
  'grpc.service_config': JSON.stringify({ loadBalancingConfig: [{ pick_first: { shuffleAddressList: true } }] }),
  'grpc.max_reconnect_backoff_ms': 2000,
  'grpc.max_receive_message_length': 32 * 1024 * 1024,
  'grpc.enable_http_proxy': 0,
};

let libraries: Promise<{ grpc: typeof Grpc; messages: Messages }> | undefined;

async function loadLibraries(): NonNullable<typeof libraries> {
  const [grpc, protobuf] = await Promise.all([import('@grpc/grpc-js'), import('protobufjs')]).catch(
    (cause: unknown) => {
      const problem = 'grpcFunction needs two optional packages, which could not be loaded';
      throw new KubeError('INVALID_CONFIG', `${problem}. Run: npm install @grpc/grpc-js protobufjs`, { cause });
    },
  );
  return { grpc, messages: new Messages(protobuf.default.parse(PROTO).root) };
}

/**
 * A function that is served over Crossplane's `RunFunction` protocol, in any language. It needs the optional peer
 * dependencies `@grpc/grpc-js` and `protobufjs`.
 *
 * @example
 * ```ts
 * const functions = { 'function-python': grpcFunction({ address: 'localhost:9443', tlsCertsDir: '/tls' }) };
 * ```
 */
export function grpcFunction(options: GrpcFunctionOptions): OperationFunction {
  checkOptions(options, RULES);
  const { address, tlsCertsDir, serverName, insecure = false, connectTimeoutMs = 20_000 } = options;
  checkArgument('address', address, is.text);
  if (insecure === (tlsCertsDir !== undefined)) {
    throw new KubeError('INVALID_ARGUMENT', 'grpcFunction needs either tlsCertsDir or insecure: true, and not both');
  }

  return async (request) => {
    const { grpc, messages } = await (libraries ??= loadLibraries());
    const body = messages.encodeRequest(request);
    const credentials = tlsCertsDir ? await mutualTls(grpc, tlsCertsDir) : grpc.credentials.createInsecure();
    const client = new grpc.Client(address, credentials, {
      ...CHANNEL,
      ...(serverName && { 'grpc.ssl_target_name_override': serverName }),
    });
    using scope = new Scope(request.signal);
    scope.defer(() => client.close());

    // If this wait is in vain, the call fails at once and says why, which gRPC's own wait-for-ready would not.
    await abortable(new Promise((done) => client.waitForReady(Date.now() + connectTimeoutMs, done)), scope.signal);
    const response = await call(client, 'v1', body, scope.signal)
      .catch((error: unknown) => {
        if ((error as Partial<Grpc.ServiceError>).code !== grpc.status.UNIMPLEMENTED) throw error;
        return call(client, 'v1beta1', body, scope.signal);
      })
      .catch((cause: unknown) => {
        scope.signal.throwIfAborted();
        throw new KubeError('FUNCTION_FAILED', `Cannot call ${address}: ${messageOf(cause)}`, { cause });
      });
    return messages.decodeResponse(response);
  };
}

async function mutualTls(grpc: typeof Grpc, folder: string): Promise<Grpc.ChannelCredentials> {
  try {
    const [ca, key, cert] = await Promise.all(
      ['ca.crt', 'tls.key', 'tls.crt'].map((name) => readFile(join(folder, name))),
    );
    return grpc.credentials.createSsl(ca, key, cert);
  } catch (cause) {
    throw new KubeError('CREDENTIALS', `Cannot use the certificates in ${folder}: ${messageOf(cause)}`, { cause });
  }
}

function call(client: Grpc.Client, version: string, body: Buffer, signal: AbortSignal): Promise<Buffer> {
  const method = `/apiextensions.fn.proto.${version}.FunctionRunnerService/RunFunction`;
  const asIs = (bytes: Buffer): Buffer => bytes;
  return new Promise((resolve, reject) => {
    const pending = client.makeUnaryRequest(method, asIs, asIs, body, (error, response) => {
      if (error) reject(error);
      else resolve(response ?? Buffer.alloc(0));
    });
    onAbort(signal, () => pending.cancel());
  });
}
