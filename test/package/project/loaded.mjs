// Prints the files that are loaded by `import` or `require` (the first argument) of a specifier (the second).
import { Session } from 'node:inspector';
import { createRequire } from 'node:module';

const [how, specifier] = process.argv.slice(2);
await (how === 'import' ? import(specifier) : createRequire(import.meta.url)(specifier));

const session = new Session();
session.connect();
session.on('Debugger.scriptParsed', ({ params }) => params.url.includes('/node_modules/') && console.log(params.url));
session.post('Debugger.enable');
