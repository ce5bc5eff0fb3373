import * as root from 'kube-informers';
import runtime from './runtime.cjs';

console.log(await runtime(root, process.argv[2]));
