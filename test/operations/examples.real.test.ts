import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { controlPlane, freshNamespace } from '../support/real.js';

const OUTPUTS = {
  validation: [
    'Creating a ConfigMap without a log level',
    '  Warning: Step "validate" gave a fatal result: example-settings lacks log_level',
    '  The Operation failed',
    'Adding it',
    '  The Operation succeeded',
    '  Output: {"checked":["database_url","log_level"]}',
  ],
  backup: [
    'example-orders is held by hold-deletion.ops.example.com/back-up-before-deletion',
    'Deleting it',
    '  Normal: Step "back-up": Copying example-orders to example-orders-backup',
    '  The Operation succeeded',
    'It is gone, and its backup holds {"orders":"42"}',
  ],
  alerting: [
    'Failing a pod',
    '  Warning: Step "notify" (function "function-notify") failed: The webhook answered 503',
    '  Alert: The pod example-importer has failed: out of memory',
    '  The Operation succeeded',
  ],
  ingress: [
    'Creating an Ingress with two backends, of which one exists',
    '  Warning: Step "check-backends": The Service example-cart does not exist',
    '  The Operation succeeded',
    '  Output: {"example-shop":"shop.example.com"}',
  ],
};

test.each(Object.entries(OUTPUTS))('the %s example runs to its end', async (name, lines) => {
  const kubeConfig = controlPlane.writeKubeConfig({ namespace: await freshNamespace() });
  const args = ['--import', 'tsx', `examples/operations-${name}/main.ts`, '--kubeconfig', kubeConfig];
  const { stdout, stderr } = await promisify(execFile)(process.execPath, args, { timeout: 170_000 });
  expect({ lines: stdout.trimEnd().split('\n'), stderr }).toEqual({ lines, stderr: '' });
});
