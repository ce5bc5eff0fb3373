import { isObject } from '../../formats/index.js';
import type { OperationFunctions } from '../../operations/index.js';
import { wrongCall } from '../exit.js';
import { importDefault } from '../modules.js';

/** The default export of a functions file. */
export async function loadFunctions(path: string): Promise<OperationFunctions> {
  const functions = await importDefault(path);
  if (!isObject(functions) || Object.keys(functions).length === 0) {
    throw wrongCall(`The default export of ${path} must map names to functions: export default { 'my-function': ... }`);
  }
  return functions as OperationFunctions;
}
