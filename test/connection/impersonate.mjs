// Asks the server, through client-node, whom it takes an impersonated user for.
import { AuthenticationV1Api, KubeConfig } from '@kubernetes/client-node';
import { connect } from 'kube-informers';

const cluster = await connect();
const jane = cluster.as('jane', { groups: ['a', 'b,c', 'd'], extra: { scopes: ['x', 'y'] } });
const api = (await jane.toKubeConfig(KubeConfig)).makeApiClient(AuthenticationV1Api);
const { username, groups, extra } = (await api.createSelfSubjectReview({ body: {} })).status.userInfo;
console.log(JSON.stringify([username, groups, extra.scopes]));
await cluster.close();
