import { grpcFunction } from 'kube-informers/operations';

const call = grpcFunction({ address: '127.0.0.1:1', tlsCertsDir: 'no-such-folder' });
call({}).catch((error) => console.log(error.code, error.message));
