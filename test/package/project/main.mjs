import * as entryPoints from './entry-points.mjs';
import lazy from './lazy.cjs';
import scenario from './scenario.cjs';

// No top-level await, since this is also bundled as CommonJS.
Promise.all([scenario(entryPoints), lazy(entryPoints)]).then((seen) => console.log(JSON.stringify(seen)));
