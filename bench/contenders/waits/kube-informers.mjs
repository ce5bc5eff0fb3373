import { connect, waitForDeploymentReady } from 'kube-informers';

const deployment = await waitForDeploymentReady(await connect(), 'web', { namespace: 'default' });
console.log(deployment.metadata.uid);
