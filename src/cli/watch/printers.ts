// The formats of `watch`. Each makes the function that prints one event.
import { printable } from '../../base/formats/index.js';
import type { Clock } from '../../base/time/index.js';
import type { WatchEvent } from '../../caches/cache/index.js';
import { changedFields } from '../../objects/diff/index.js';
import { readiness, type ReadinessRule } from '../../objects/readiness/index.js';
import { isTerminating, keyOf, type AnyObject } from '../../objects/resources/index.js';
import { describeFieldChange } from '../field-change.js';
import type { Span } from '../output.js';
import type { Session } from '../session.js';

type Printer = (event: WatchEvent<AnyObject>) => void;

const STYLES = { ADDED: 'green', MODIFIED: 'yellow', DELETED: 'red' } as const;
const STATUS_WIDTH = 'Terminating'.length;
/** The states of `readiness` in the words that kstatus has made familiar. */
const STATUS_WORDS = { ready: 'Current', waiting: 'InProgress', failed: 'Failed', unknown: 'Unknown' } as const;

/** Prints a row for each event. The columns fit the `existing` objects, and widen for a longer name. */
export function tablePrinter(
  { out, clock }: Session,
  existing: readonly AnyObject[],
  withNamespace: boolean,
  rules: readonly ReadinessRule[],
): Printer {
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
      out.line(['bold', `TIME      EVENT     ${nameCells(names)}${'STATUS'.padEnd(STATUS_WIDTH)}  MESSAGE`]);
      heading = false;
    }
    const { status, message } = verdict(event, rules);
    const cells = `${nameCells(event.object.metadata)}${status.padEnd(STATUS_WIDTH)}  ${message}`;
    out.line(...eventLabel(event, clock), cells.trimEnd());
  };
}

function verdict(event: WatchEvent<AnyObject>, rules: readonly ReadinessRule[]): { status: string; message: string } {
  if (event.type === 'DELETED') return { status: 'Gone', message: event.inferred ? 'left while disconnected' : '' };
  const { state, message } = readiness(event.object, { rules });
  return { status: state === 'waiting' && isTerminating(event.object) ? 'Terminating' : STATUS_WORDS[state], message };
}

/** Prints a line for each event, and beneath a modification one for each field that changed. */
export function diffPrinter({ out, clock }: Session): Printer {
  return (event) => {
    const changes = event.type === 'MODIFIED' ? changedFields(event.previous, event.object) : undefined;
    if (changes?.length === 0) return;
    out.line(...eventLabel(event, clock), ['bold', keyOf(event.object.metadata)]);
    for (const change of changes ?? []) out.line(describeFieldChange(change));
  };
}

/** The start of an event's line: the local time at which it arrived, and its type. */
function eventLabel({ type }: WatchEvent<unknown>, clock: Clock): Span[] {
  return [['dim', clock.date().toTimeString().slice(0, 8)], '  ', [STYLES[type], type], ' '.repeat(10 - type.length)];
}
