// The pieces that messages are made of.

const LONGEST_QUOTE = 300;
/** Control characters, halves of characters, line separators, and the marks that make a terminal or an editor reorder text. */
const UNPRINTABLE = /[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;

/** Text from the cluster, made fit for a message: one short line, with nothing that a terminal would act on. */
export function oneLine(text: string): string {
  return shortened(text.replace(/[\s\p{Cc}\p{Bidi_Control}]+/gu, ' ').trim(), LONGEST_QUOTE);
}

/** The start of a text that is too long, without half a character at its end. */
export function shortened(text: string, longest: number): string {
  return text.length > longest ? `${text.slice(0, longest).replace(/\p{Cs}$/u, '')}…` : text;
}

/** `text` with whatever a terminal would obey written as a `\u` escape. JSON stays valid, and keeps its meaning. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/** `1 pod`, `2 pods`. */
export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

/** `1 of 3 pods`. */
export function outOf(count: number, total: number, noun: string): string {
  return `${count} of ${counted(total, noun)}`;
}
