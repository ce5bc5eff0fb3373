import { connect } from 'kube-informers';
import { runReplica } from './replica.js';

await runReplica(await connect({ kubeConfig: process.argv[2] }), (at) => console.log(String(at)));
