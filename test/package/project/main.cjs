/* eslint-disable @typescript-eslint/no-require-imports -- this is how a CommonJS project loads the package */
const entryPoints = require('./entry-points.cjs');
const lazy = require('./lazy.cjs');
const scenario = require('./scenario.cjs');

Promise.all([scenario(entryPoints), lazy(entryPoints)]).then((seen) => console.log(JSON.stringify(seen)));
