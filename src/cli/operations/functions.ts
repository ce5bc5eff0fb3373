import { stat } from 'node:fs/promises';
import { pathToFileURL } from 'node:url';
import { messageOf } from '../../errors/index.js';
import { isObject } from '../../formats/index.js';
import type { OperationFunctions } from '../../operations/index.js';
import { wrongCall } from '../exit.js';

const TYPESCRIPT_ADVICE = 'This Node does not load it. Compile it, or set NODE_OPTIONS="--import tsx"';

/** The default export of a functions file. */
export async function loadFunctions(path: string): Promise<OperationFunctions> {
  if (!(await stat(path).catch(() => undefined))?.isFile())
    throw wrongCall(`Cannot load ${path}: there is no such file`);
  let exported: unknown;
  try {
    exported = ((await import(pathToFileURL(path).href)) as { default?: unknown }).default;
  } catch (error) {
    const isTypeScript =
      /\.[cm]?ts$/.test(path) && (Object(error) as { code?: unknown }).code === 'ERR_UNKNOWN_FILE_EXTENSION';
    throw wrongCall(`Cannot load ${path}: ${isTypeScript ? TYPESCRIPT_ADVICE : messageOf(error)}`);
  }
  // `export default` that was compiled to CommonJS arrives one level down.
  const functions = isObject(exported) && exported.__esModule ? exported.default : exported;
  if (!isObject(functions) || Object.keys(functions).length === 0) {
    throw wrongCall(`The default export of ${path} must map names to functions: export default { 'my-function': ... }`);
  }
  return functions as OperationFunctions;
}
