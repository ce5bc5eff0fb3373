// A random password differs from run to run, but its copies must match within each run.

/** The values in one run, by place: an object's label and a path. */
export type Values = ReadonlyMap<string, readonly string[]>;

/** The place of a random value in a Secret, and a place that repeats it, alone or within a text such as a URL. */
export type Copy = readonly [original: string, copy: string];

const IN_SECRET = /^Secret \S+ data\./;
const IN_TEMPLATE = /spec\.template\./;
/** A short value can match by chance, and two times match only because nothing came between them. */
const NO_SECRET = /^.{0,7}$|^\d+$|\d{4}-\d\d-\d\d|\d\d:\d\d/;

/** The text that a place holds, given its JSON. */
export function textAt(place: string, json: string): string {
  const text = json.startsWith('"') ? (JSON.parse(json) as string) : json;
  return IN_SECRET.test(place) ? Buffer.from(text, 'base64').toString('latin1') : text;
}

/** The places whose value differs in each run, and where a new one has consequences: Secrets and pod templates. */
export function randomPlaces(runs: readonly Values[]): string[] {
  return [...(runs[0]?.keys() ?? [])].filter((place) => {
    const values = runs.flatMap((run) => run.get(place) ?? []);
    const matters = IN_SECRET.test(place) ? !values.some((value) => NO_SECRET.test(value)) : IN_TEMPLATE.test(place);
    return matters && new Set(values).size === values.length;
  });
}

/** The copies that all these runs have. */
export function learnCopies(runs: readonly Values[]): Copy[] {
  const places = [...(runs[0]?.keys() ?? [])];
  const isCopy = (pair: Copy): boolean =>
    runs.every((run) => pair.every((place) => run.has(place)) && !isBroken(pair, run));
  const copies = randomPlaces(runs)
    .filter((place) => IN_SECRET.test(place))
    .flatMap((original) => places.filter((place) => place !== original).map((place): Copy => [original, place]))
    .filter(isCopy);
  // Of two equal values, each is a copy of the other.
  return copies.filter(([a, b]) => a < b || !copies.some(([c, d]) => c === b && d === a));
}

/** Whether both places have values, and they do not match. */
export function isBroken([original, copy]: Copy, run: Values): boolean {
  const [originals = [], copies] = [run.get(original), run.get(copy)];
  return copies !== undefined && !originals.every((value) => copies.some((text) => text.includes(value)));
}
