// Prints the exports that `import` lacks, or gives another copy of than `require` does.
import required from './entry-points.cjs';
import * as imported from './entry-points.mjs';

const differing = Object.entries(required).flatMap(([entry, exports]) =>
  Object.keys(exports).filter((name) => imported[entry][name] !== exports[name]),
);
console.log(`differ: ${differing.join(' ') || 'none'}`);
