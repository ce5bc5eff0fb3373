// Deploys a folder to the cluster that kubectl would use, and removes what was dropped from it: node deploy.mjs k8s/
import { connect } from 'kube-informers';
import { deploy, readManifests } from 'kube-informers/manifests';

const manifests = await readManifests(process.argv.slice(2));
const onProgress = ({ message }) => console.log(message);
await deploy(await connect(), manifests, { name: 'example', replace: ['Job'], failOn: true, onProgress });
