// Loads the user's own code: readiness rules, and the functions of operations.
import { stat } from 'node:fs/promises';
import { pathToFileURL } from 'node:url';
import { messageOf } from '../base/errors/index.js';
import { isObject } from '../base/formats/index.js';
import { checkRules, type ReadinessRule } from '../objects/readiness/index.js';
import { wrongCall } from './exit.js';

const TYPESCRIPT_ADVICE = 'This Node does not load it. Compile it, or set NODE_OPTIONS="--import tsx"';

/** The default export of a module. */
export async function importDefault(path: string): Promise<unknown> {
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
  return isObject(exported) && exported.__esModule ? exported.default : exported;
}

/** The rules in the module of `--rules`, or none without that flag. */
export async function loadRules(path: string | undefined): Promise<readonly ReadinessRule[]> {
  if (path === undefined) return [];
  const rules = (await importDefault(path)) as readonly ReadinessRule[];
  try {
    checkRules(rules);
  } catch (error) {
    throw wrongCall(`${path}: ${messageOf(error)}. Write: export default [{ group, kind, judge }]`);
  }
  return rules;
}
