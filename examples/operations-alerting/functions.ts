import type { ObjectOf, Pods } from 'kube-informers';
import type { OperationFunction } from 'kube-informers/operations';

const describe: OperationFunction<ObjectOf<typeof Pods>> = ({ watched: { metadata, status } }) => ({
  // A step can run twice, so the receiver gets an id by which to drop a repeat.
  context: {
    id: metadata.uid,
    text: `The pod ${metadata.name} has failed: ${status?.message ?? 'no reason is given'}`,
  },
});

/** Posts the context to ALERT_URL. If that fails, so does the attempt, and it is retried. */
const notify: OperationFunction = async ({ context, signal }) => {
  const url = process.env.ALERT_URL;
  if (!url) throw new Error('Set ALERT_URL to the address of a webhook');
  const headers = { 'content-type': 'application/json' };
  const response = await fetch(url, { method: 'POST', headers, body: JSON.stringify(context), signal });
  await response.body?.cancel();
  if (!response.ok) throw new Error(`The webhook answered ${response.status}`);
};

export default { 'function-describe-failure': describe, 'function-notify': notify };
