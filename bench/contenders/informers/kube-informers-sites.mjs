import { Sites } from '../sites.mjs';
import { sync as syncWith } from './kube-informers.mjs';

export const sync = (listeners) => syncWith(listeners, {}, Sites);
