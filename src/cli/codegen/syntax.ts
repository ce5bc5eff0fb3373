// A CRD is somebody else's text. These functions are the only ways by which it enters generated code.
import { printable } from '../../base/formats/index.js';

/** A value that can be written as a literal type. */
type Scalar = string | number | boolean | null;

/** Whether `value` can be written as a literal type. */
export function isScalar(value: unknown): value is Scalar {
  return value === null || typeof value === 'string' || typeof value === 'boolean' || Number.isFinite(value);
}

/** A value as source code. */
export function literal(value: Scalar): string {
  return typeof value === 'string' ? `'${printable(value.replace(/['\\]/g, '\\$&'))}'` : String(value);
}

/** A field's name as the key of a member. */
export function memberName(name: string): string {
  return /^[a-z_$][\w$]*$/i.test(name) ? name : literal(name);
}

/** A kind or plural as the name of an export. It is neither a reserved word nor a name that generated code refers to. */
export function exportName(name: string): string {
  const pascal = name.replace(/(?:^|[^a-z\d]+)([a-z\d]?)/gi, (_match, first: string) => first.toUpperCase());
  return /^(\d|(KubeObject|ObjectMeta|Partial)$)/.test(pascal) ? `_${pascal}` : pascal;
}

/** A doc comment and its line break, or nothing. Only `tags` can hold a tag: in `text`, `@ts-ignore` is just words. */
export function docComment(text: unknown, ...tags: readonly (readonly [name: string, text: string])[]): string {
  const plain = (words: string): string => words.trim().replace(/(?<![a-z\d])@/gi, '\\@');
  const paragraphs = [
    typeof text === 'string' ? plain(text) : '',
    ...tags.map(([tag, words]) => `@${tag} ${plain(words)}`),
  ];
  const lines = paragraphs
    .filter(Boolean)
    .join('\n\n')
    .split(/\r\n|[\r\n]/)
    .map((line) => printable(line.replaceAll('\t', '  ').trimEnd()).replaceAll('*/', '*\\/'));
  if (lines.length > 1) return `/**\n${lines.map((line) => ` * ${line}`.trimEnd()).join('\n')}\n */\n`;
  return lines[0] ? `/** ${lines[0]} */\n` : '';
}

/** Members between braces, each on its own lines. */
export function block(members: readonly string[]): string {
  return `{\n${members.join('\n').replace(/^/gm, '  ')}\n}`;
}
