import { checkArgument } from '../../base/arguments/index.js';
import { isPermanent } from '../../base/errors/index.js';
import { SharedInformerFactory, type Informer } from '../../caches/informer/index.js';
import type { WatchEvent } from '../../caches/cache/index.js';
import { isName, resourceName, type AnyObject } from '../../objects/resources/index.js';
import { fieldSelectorText } from '../../objects/selectors/index.js';
import { wrongCall } from '../exit.js';
import { FirstAnswer } from '../first-answer.js';
import { connectWith, type ConnectionFlags, type RequestTimeoutFlag, type SelectionFlags } from '../flags.js';
import { loadRules } from '../modules.js';
import type { Output } from '../output.js';
import type { Session } from '../session.js';
import { TroubleLog } from '../trouble.js';
import { diffPrinter, tablePrinter } from './printers.js';

/** The flags of `kube-informers watch`. */
export interface WatchFlags extends ConnectionFlags, RequestTimeoutFlag, SelectionFlags {
  readonly rules?: string;
  readonly output: 'table' | 'json' | 'diff';
}

/** Prints the events of `target`, which is `KIND` or `KIND/NAME`, until the session is interrupted. */
export async function watchObjects(target: string, flags: WatchFlags, session: Session): Promise<void> {
  const { out, err } = session;
  const [kind = '', ...rest] = target.split('/');
  const name = rest.length > 0 ? rest.join('/') : undefined;
  if (kind.includes(',')) throw wrongCall('A watch has one kind. Run the command once for each');
  if (name !== undefined) checkArgument('The name', name, isName);
  const rules = await loadRules(flags.rules);

  await using cluster = await connectWith(flags, session);
  using work = new FirstAnswer(cluster, flags.requestTimeout, session.signal);
  const { signal } = work;
  const resource = await cluster.resolve(kind, { signal });
  const namespace = flags.allNamespaces || !resource.namespaced ? undefined : (flags.namespace ?? cluster.namespace);
  const byName = name && fieldSelectorText({ 'metadata.name': name });
  const informer = new SharedInformerFactory(cluster).informer(resource, {
    namespace,
    labelSelector: flags.selector,
    fieldSelector: [flags.fieldSelector, byName].filter(Boolean).join(','),
    dropManagedFields: true,
    signal,
  });
  reportTrouble(informer, err);
  await informer.synced({ signal });
  work.answered();
  if (informer.size === 0) {
    err.line(['dim', `No matching ${resourceName(resource)}${namespace ? ` in ${namespace}` : ''} yet. Watching.`]);
  }

  const printers = {
    table: () => tablePrinter(session, informer.list(), resource.namespaced && namespace === undefined, rules),
    diff: () => diffPrinter(session),
    json: () => (event: WatchEvent<AnyObject>) =>
      out.json({
        type: event.type,
        object: event.object,
        ...(event.type === 'DELETED' && { inferred: event.inferred }),
      }),
  };
  const print = printers[flags.output]();
  for await (const event of informer.events()) {
    print(event);
    // Behind a slow reader, the informer merges events; the stream would keep them all.
    await out.drained(signal);
  }
}

function reportTrouble(informer: Informer<AnyObject>, err: Output): void {
  const trouble = new TroubleLog(err);
  informer.on('error', (error) => {
    const { state } = informer.status;
    if (state === 'live') err.warning(error.message);
    // A refusal before the first sync ends the command, which prints it.
    else if (state !== 'syncing' || !isPermanent(error)) trouble.failed(error);
  });
  informer.on('status', ({ state }) => {
    if (state === 'live') trouble.recovered();
  });
}
