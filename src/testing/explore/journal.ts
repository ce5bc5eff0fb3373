// What happened in one run: who wrote what, and what that changed.
import type { ServerResponse } from 'node:http';
import { Events, Leases, type Resource } from '../../objects/resources/index.js';
import type { TestRequest } from '../api/request.js';
import type { Storage, StorageChange, Stored } from '../api/storage.js';
import { editsOf, type Edit } from './fields.js';

/** One request to write. */
export interface JournalWrite {
  readonly step: number;
  readonly isByProgram: boolean;
  readonly request: TestRequest;
  /** Finds it again in another run's step, whatever its object is called there: `patch sites/status #2`. */
  readonly id: string;
  /** What it changed, followed by what the garbage collector then did. */
  readonly changes: StorageChange[];
  readonly response: Pick<ServerResponse, 'statusCode'>;
}

/** Events and Leases tell how a run went, and not where it ended. They change for ever, and differ after any fault. */
function isBookkeeping(plural: string | undefined): boolean {
  return plural === Events.plural || plural === Leases.plural;
}

/** What findings call an object: `ConfigMap settings`, with its namespace unless that is `default`. */
export function labelOf({ kind }: Resource, { metadata: { namespace = 'default', name } }: Stored): string {
  return `${kind} ${namespace === 'default' ? '' : `${namespace}/`}${name}`;
}

/** The record of one run. */
export class Journal {
  readonly writes: JournalWrite[] = [];
  /** Each change to a field, in order. */
  readonly edits: (Edit & { label: string; step: number; when: string; isByProgram: boolean })[] = [];
  /** By step, the plural of each watch that was open as it began. */
  readonly watches: string[][] = [];
  /** The plurals of the resources that the program has watched. */
  readonly watched = new Set<string>();
  /** The objects that exist now, by their labels. */
  readonly objects = new Map<string, Stored>();
  /** The labels of all that have ever existed. */
  readonly labels = new Set<string>();
  /** The step that is under way. */
  step = 0;
  /** The same in words, which also tell a restart that comes after the step has settled. */
  when = 'at the start';
  hasSeenProgram = false;
  /** How far the fault `recreate` has come. */
  recreated: 'nothing' | 'deleting' | 'done' | undefined;
  readonly #counts = new Map<string, number>();
  /** The write that is being served. */
  #current: JournalWrite | undefined;

  /** `counts` hears each change, and tells whether it is more than a heartbeat. */
  constructor(storage: Storage, counts: (label: string, edits: Edit[]) => boolean) {
    storage.subscribe((change) => {
      const { resource, before, after } = change;
      if (isBookkeeping(resource.plural)) return;
      const label = labelOf(resource, (after ?? before) as Stored);
      this.labels.add(label);
      if (after) this.objects.set(label, after);
      else this.objects.delete(label);
      const [edits, isByProgram] = [editsOf(before, after), this.#current?.isByProgram === true];
      if (!counts(label, edits) && isByProgram) return;
      this.#current?.changes.push(change);
      for (const edit of edits) this.edits.push({ ...edit, label, step: this.step, when: this.when, isByProgram });
    });
  }

  /** Notes a request that is about to be served. Returns its entry, if it is a write that counts. */
  note(request: TestRequest, response: ServerResponse, isByProgram: boolean): JournalWrite | undefined {
    const { verb, resource, subresource } = request;
    this.hasSeenProgram ||= isByProgram;
    if (resource === undefined || isBookkeeping(resource)) return undefined;
    if (verb === 'watch' && isByProgram) this.watched.add(resource);
    if (['get', 'list', 'watch'].includes(verb)) return undefined;

    const action = `${verb} ${subresource ? `${resource}/${subresource}` : resource}`;
    const key = `${this.step} ${String(isByProgram)} ${action}`;
    const count = (this.#counts.get(key) ?? 0) + 1;
    this.#counts.set(key, count);
    this.#current = { step: this.step, isByProgram, request, id: `${action} #${count}`, changes: [], response };
    this.writes.push(this.#current);
    return this.#current;
  }

  /** Runs a fault's own writes, which are neither the program's nor a step's. */
  aside(work: () => void): void {
    const current = this.#current;
    this.#current = undefined;
    work();
    this.#current = current;
  }

  /** Whether these steps have made an object, and removed it again. */
  hasPassingObject(steps: readonly number[]): boolean {
    const writes = this.writes.filter(({ step, isByProgram }) => !isByProgram && steps.includes(step));
    const changes = writes.flatMap((write) => write.changes);
    const made = new Set(changes.flatMap(({ before, after }) => (before ? [] : after?.metadata.uid)));
    return changes.some(({ before, after }) => !after && made.has(before?.metadata.uid));
  }

  /** Whether the field at `place` counts the steps' edits to one object, and `other` has only missed one of them. */
  isCountOneShort(place: string, steps: readonly number[], other: Journal): boolean {
    const numberOf = (json = '0'): number => Number(json.replaceAll('"', ''));
    const at = ({ edits }: Journal): Journal['edits'] =>
      edits.filter(({ label, path }) => `${label} ${path}` === place);
    const isInEach = (edits: Journal['edits']): boolean => steps.every((one) => edits.some(({ step }) => step === one));
    const byUser = this.edits.filter(({ isByProgram }) => !isByProgram);
    return (
      numberOf(at(other).at(-1)?.after) === numberOf(at(this).at(-1)?.after) - 1 &&
      isInEach(at(this).filter(({ before, after }) => numberOf(after) === numberOf(before) + 1)) &&
      [...this.labels].some((one) => isInEach(byUser.filter(({ label }) => label === one)))
    );
  }

  /** Whether a step writes to one of the program's own objects, which that has written in the step before. */
  buildsOnAnswer(step: number): boolean {
    const uidsOf = (test: (write: JournalWrite, change: StorageChange) => boolean): unknown[] =>
      this.writes.flatMap((write) =>
        write.changes.flatMap((change) => (test(write, change) ? (change.after ?? change.before)?.metadata.uid : [])),
      );
    const own = uidsOf(({ isByProgram }, { before }) => isByProgram && !before);
    const answered = uidsOf((write) => write.isByProgram && write.step === step - 1);
    // Only a write's first change is its own doing. The others are the garbage collector's.
    const touched = uidsOf((write, change) => !write.isByProgram && write.step === step && change === write.changes[0]);
    return touched.some((uid) => own.includes(uid) && answered.includes(uid));
  }

  /** What a step wrote, in a form that can be compared between runs. Empty if it wrote nothing. */
  actionsOf(step: number): string {
    const writes = this.writes.filter((write) => write.step === step && !write.isByProgram);
    return writes.map(({ id, response }) => `${id} ${response.statusCode < 400 ? 'done' : 'refused'}`).join();
  }
}
