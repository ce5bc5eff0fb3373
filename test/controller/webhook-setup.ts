import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';
import { readFileSync, renameSync } from 'node:fs';
import { createServerCertificate } from '../support/certificates.js';
import { join } from 'node:path';

/**
 * What an operator's process needs to serve webhooks on loopback: its environment, and a way to point the webhook
 * configurations among its manifests there. No Service works without a kubelet.
 */
export async function prepareWebhooks(certDir: string) {
  const { cert, key } = await createServerCertificate(certDir);
  const caBundle = readFileSync(cert, 'base64');
  renameSync(cert, join(certDir, 'tls.crt'));
  renameSync(key, join(certDir, 'tls.key'));
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), 'close');

  const toLoopback = ({ clientConfig, ...webhook }) => ({
    ...webhook,
    clientConfig: { url: `https://127.0.0.1:${port}${clientConfig.service.path}`, caBundle },
  });
  return {
    environment: [`CERT_DIR=${certDir}`, `WEBHOOK_PORT=${port}`, 'BIND_ADDRESS=127.0.0.1'],
    redirect: (object) => (object.webhooks ? { ...object, webhooks: object.webhooks.map(toLoopback) } : object),
  };
}
