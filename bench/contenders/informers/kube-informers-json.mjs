import { sync as syncWith } from './kube-informers.mjs';

export const sync = (listeners) => syncWith(listeners, { wireFormat: 'json' });
