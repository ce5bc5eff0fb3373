// Learns which parts of names are random, from the names in several runs. `job-x7k2p` and `job-b4m9q` are both `job-*`.
const WORD = /[a-z\d]+/gi;
/** A random word, with the random words and the numbers beside it: all of a UUID, or of a date. */
const RANDOM_PART = /(?:(?<![a-z\d])\d+[-_.:])*\*(?:[-_.:]*\*|[-_.:]\d+(?![a-z\d]))*/gi;

/** What all the sets have. */
function common(sets: readonly (readonly string[])[]): Set<string> {
  const [first = [], ...others] = sets;
  const lookUps = others.map((other) => new Set(other));
  return new Set(first.filter((item) => lookUps.every((other) => other.has(item))));
}

/** Returns the function that gives a name's pattern, or else the name itself. `runs` has the names in each run. */
export function learnNames(runs: readonly (readonly string[])[]): (name: string) => string {
  const fixed = common(runs);
  const fixedWords = common(runs.map((names) => names.flatMap((name) => name.match(WORD) ?? [])));
  const patternOf = (name: string): string =>
    name.replace(WORD, (word) => (fixedWords.has(word) ? word : '*')).replace(RANDOM_PART, '*');
  const texts = new Set(runs.flat().flatMap((name) => (fixed.has(name) ? [] : patternOf(name))));
  // The shortest goes first, since a random word that has come up twice by chance makes a pattern longer.
  const patterns = [...texts]
    .sort((a, b) => a.length - b.length || (a < b ? -1 : 1))
    .map((text) => {
      const escaped = text.replace(/[\\^$.+?()[\]{}|]/g, '\\$&');
      return { text, regExp: new RegExp(`^${escaped.replaceAll('*', '[\\w:-]+')}$`) };
    });
  return (name) => (fixed.has(name) ? name : (patterns.find(({ regExp }) => regExp.test(name))?.text ?? name));
}
