import { messageOf } from '../../errors/index.js';
import {
  groupOf,
  hasKstatusRule,
  printable,
  readiness,
  resourceStatus,
  type ReadinessRule,
} from '../../readiness/index.js';
import type { WatchEvent } from '../../reflector/index.js';
import type { AnyObject } from '../../resources/index.js';
import type { Session } from '../session.js';
import { EVENT_HEADING, eventLabel } from './event-label.js';

const STATUS_WIDTH = 'Terminating'.length;
/** The states of `readiness` in kstatus's words, so that the column reads the same for every kind. */
const STATUS_WORDS = { ready: 'Current', waiting: 'InProgress', failed: 'Failed', unknown: 'Unknown' } as const;

/** Prints a row for each event. The columns fit the `existing` objects, and widen for a longer name. */
export function tablePrinter(
  { out, clock }: Session,
  existing: readonly AnyObject[],
  withNamespace: boolean,
  rules: readonly ReadinessRule[],
): (event: WatchEvent<AnyObject>) => void {
  const widths = { namespace: 0, name: 0 };
  const nameCells = ({ namespace = '', name }: AnyObject['metadata']): string => {
    widths.namespace = Math.max(widths.namespace, namespace.length);
    widths.name = Math.max(widths.name, printable(name).length);
    return (withNamespace ? namespace.padEnd(widths.namespace + 2) : '') + printable(name).padEnd(widths.name + 2);
  };
  for (const { metadata } of existing) nameCells(metadata);
  let heading = true;

  return (event) => {
    const names = { namespace: 'NAMESPACE', name: 'NAME' };
    if (heading) {
      nameCells(event.object.metadata);
      out.line(['bold', `${EVENT_HEADING}${nameCells(names)}${'STATUS'.padEnd(STATUS_WIDTH)}  MESSAGE`]);
      heading = false;
    }
    const { status, message } = verdict(event, rules);
    const cells = `${nameCells(event.object.metadata)}${status.padEnd(STATUS_WIDTH)}  ${message}`;
    out.line(...eventLabel(event, clock), cells.trimEnd());
  };
}

/** kstatus calls almost any object of a kind that it does not know `Current`, so `readiness` judges those. */
function verdict(event: WatchEvent<AnyObject>, rules: readonly ReadinessRule[]): { status: string; message: string } {
  if (event.type === 'DELETED') return { status: 'Gone', message: event.inferred ? 'left while disconnected' : '' };
  const { object } = event;
  const hasOwnRule = rules.some(({ group, kind }) => kind === object.kind && group === groupOf(object));
  try {
    if (object.metadata.deletionTimestamp || (hasKstatusRule(object) && !hasOwnRule)) return resourceStatus(object);
    const { state, message } = readiness(object, { rules });
    return { status: STATUS_WORDS[state], message };
  } catch (error) {
    return { status: 'Unknown', message: messageOf(error) };
  }
}
