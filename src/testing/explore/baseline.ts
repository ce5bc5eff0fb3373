// What the runs without faults have in common, and how another run differs from that.
import type { Stored } from '../api/storage.js';
import { isBroken, learnCopies, randomPlaces, textAt, type Copy, type Values } from './copies.js';
import { leavesOf } from './fields.js';
import { labelOf, type Journal } from './journal.js';
import { learnNames } from './names.js';
import type { Symptom } from './symptom.js';

/** The values at each path. Objects and keys with random names share a path, so it can have several. */
type Fields = Map<string, string[]>;

/** What is known of the objects with one name, or one pattern of names, in one run. */
interface Tally {
  /** How many there are at the end. */
  left: number;
  /** How often the program created or deleted one. */
  created: number;
  deleted: number;
  readonly fields: Fields;
}

/** A kind, a name and a path. */
const PLACE = /^(\S+) (\S+) (.*)/;
const newTally = (): Tally => ({ left: 0, created: 0, deleted: 0, fields: new Map() });

/** Compares runs with those that it has learnt from. */
export class Baseline {
  /** Gives an object's label with its random parts as `*`. */
  readonly generalize: (label: string) => string;
  readonly #generalizePath: (path: string) => string;
  readonly #runs: Map<string, Tally>[];
  readonly #copies: Copy[];
  /** When each random value that matters was written, if all runs agree on that. */
  readonly #ages: [place: string, when: string][];

  constructor(journals: readonly Journal[]) {
    this.generalize = learnNames(journals.map(({ labels }) => [...labels]));
    const pathsIn = ({ objects }: Journal): string[] => [...objects.values()].flatMap(leavesOf).map(([path]) => path);
    this.#generalizePath = learnNames(journals.map(pathsIn));
    this.#runs = journals.map((journal) => this.#tally(journal));
    const values = this.#runs.map(valuesIn);
    this.#copies = learnCopies(values);
    const [places, ages] = [randomPlaces(values), journals.map((journal) => this.#agesIn(journal))];
    this.#ages = [...(ages[0] ?? [])].filter(
      ([place, when]) => places.includes(place) && ages.every((other) => other.get(place) === when),
    );
  }

  /** How the end state of a run differs. */
  differences(journal: Journal): Symptom[] {
    const run = this.#tally(journal);
    const values = valuesIn(run);
    return [...this.#unusual(run), ...this.#copies.filter((copy) => isBroken(copy, values)).map(mismatch)];
  }

  /** The objects and fields that are not as in the runs without faults. */
  #unusual(run: Map<string, Tally>): Symptom[] {
    return keysOf(run, ...this.#runs).flatMap((label) => {
      const [actual, expected] = [run.get(label) ?? newTally(), this.#expected(label)];
      const counts = expected.map(({ left }) => left);
      if (!isAmong(actual.left, counts)) {
        const isOmission = actual.left === 0 && !run.has(label);
        return { ...symptom('end-state', label, '', describeCount(actual, counts, isOmission)), isOmission };
      }
      if (!counts.every((count) => count === actual.left)) return [];
      return keysOf(actual.fields, ...expected.map(({ fields }) => fields)).flatMap((path) => {
        const values = actual.fields.get(path) ?? [];
        const usual = expected.map(({ fields }) => fields.get(path) ?? []);
        if (fits(values, usual)) return [];
        const text = describeField(label, path, values, usual);
        return { ...symptom('end-state', label, path, text), isOmission: values.length === 0 };
      });
    });
  }

  /**
   * The objects that the program created or deleted more often. With `isViewMixed`, it saw a mixture of old and new
   * states, which explains a passing object that it otherwise never makes.
   */
  extraWrites(journal: Journal, isViewMixed: boolean): Symptom[] {
    return [...this.#tally(journal)].flatMap(([label, actual]) => {
      if (isViewMixed && !this.#runs.some((run) => run.has(label))) return [];
      return (['created', 'deleted'] as const).flatMap((verb) => {
        const most = Math.max(...this.#expected(label).map((tally) => tally[verb]));
        const text = `is ${verb} ${times(actual[verb])}${most > 0 ? `, not ${times(most)}` : ', and otherwise never'}`;
        return actual[verb] > most ? symptom('extra-writes', label, verb, text) : [];
      });
    });
  }

  /** The random values that were not renewed when they should have been, or were when they should not. */
  renewals(journal: Journal): Symptom[] {
    const [ages, values] = [this.#agesIn(journal), valuesIn(this.#tally(journal))];
    return this.#ages.flatMap(([key, usual]) => {
      if (!values.has(key) || ages.get(key) === usual) return [];
      const field = key.replace(PLACE, '$1 `$2` last got a new $3');
      return { kind: 'end-state', key, text: `${field} ${ages.get(key)}, not ${usual}` };
    });
  }

  #agesIn({ edits }: Journal): Map<string, string> {
    const written = edits.filter(({ after }) => after !== undefined);
    return new Map(
      written.map(({ label, path, when }) => [`${this.generalize(label)} ${this.#generalizePath(path)}`, when]),
    );
  }

  #expected(label: string): Tally[] {
    return this.#runs.map((run) => run.get(label) ?? newTally());
  }

  #tally({ labels, objects, writes }: Journal): Map<string, Tally> {
    const tallies = new Map([...labels].map((label) => [this.generalize(label), newTally()]));
    const tallyOf = (label: string): Tally => tallies.get(this.generalize(label)) ?? newTally();
    for (const [label, object] of objects) {
      const tally = tallyOf(label);
      tally.left++;
      for (const [literal, value] of leavesOf(object)) {
        const path = this.#generalizePath(literal);
        tally.fields.set(path, [...(tally.fields.get(path) ?? []), value].sort());
      }
    }
    for (const { request, changes } of writes.filter(({ isByProgram }) => isByProgram)) {
      for (const { resource, before, after } of changes.filter(
        ({ resource }) => resource.plural === request.resource,
      )) {
        const tally = tallyOf(labelOf(resource, (after ?? before) as Stored));
        // The child of an owner that has just gone is collected at once, and no program can rule that out.
        if (!before && changes.length === 1) tally.created++;
        if (request.verb.startsWith('delete') && !before?.metadata.deletionTimestamp) tally.deleted++;
      }
    }
    return tallies;
  }
}

function valuesIn(run: Map<string, Tally>): Values {
  const places = [...run].flatMap(([label, { fields }]) =>
    [...fields].map(([path, values]) => ({ place: `${label} ${path}`, values })),
  );
  return new Map(places.map(({ place, values }) => [place, values.map((json) => textAt(place, json))]));
}

function mismatch(copy: Copy): Symptom {
  const [one, other] = copy.map((place) => place.replace(PLACE, '$3 of $1 `$2`'));
  return { kind: 'end-state', key: copy.join(), text: `${one} does not match ${other}, as it otherwise does` };
}

/** Whether there are as many values as usual, and among them all those that never vary. */
function fits(values: readonly string[], usual: readonly string[][]): boolean {
  const countIn = (list: readonly string[], value: string): number => list.filter((other) => other === value).length;
  const isKept = (value: string): boolean => usual.some((list) => countIn(list, value) <= countIn(values, value));
  const lengths = usual.map(({ length }) => length);
  return isAmong(values.length, lengths) && usual.flat().every(isKept);
}

const isAmong = (count: number, counts: number[]): boolean =>
  Math.min(...counts) <= count && count <= Math.max(...counts);
const keysOf = (...maps: Map<string, unknown>[]): string[] =>
  [...new Set(maps.flatMap((map) => [...map.keys()]))].sort();
const times = (count: number): string => ['never', 'once', 'twice'][count] ?? `${count} times`;

function symptom(kind: Symptom['kind'], label: string, aspect: string, predicate: string): Symptom {
  return { kind, key: `${label} ${aspect}`, text: `${label.replace(/ (.*)/, ' `$1`')} ${predicate}` };
}

function describeCount({ left }: Tally, [usual = 0]: number[], isOmission: boolean): string {
  if (left === 0) return isOmission ? 'is never created' : 'is gone';
  return left === 1 && usual === 0 ? 'is left over' : `exists ${times(left)}, not ${times(usual)}`;
}

function describeField(label: string, path: string, values: string[], usual: string[][]): string {
  const [expected = []] = usual;
  if (values.length === 0) return `lacks ${path}`;
  const varies = usual.some((other) => other.join() !== expected.join());
  const isSecret = label.startsWith('Secret ') && !path.startsWith('metadata.');
  if (expected.length === 0) return `has ${path}, which it otherwise lacks`;
  if (varies || isSecret) return `has another ${path}`;
  const [actual, wanted] = [values.join(', '), expected.join(', ')];
  const alike = actual.split('').findIndex((char, index) => char !== wanted[index]);
  // A long value is shown from shortly before the difference.
  const from = (alike < 0 ? actual.length : alike) - 30;
  const show = (text: string): string => (from > 30 ? `…${text.slice(from)}` : text).replace(/(?<=^.{80}).+/, '…');
  return `has ${path} ${show(actual)}, not ${show(wanted)}`;
}
